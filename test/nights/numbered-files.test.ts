// Tasks that each add "the next migration".
import { expect, test } from 'vitest';
import { repository, task } from '../rig/night.ts';
import { doubling, draftFor, specOnly, withWriter, writing } from '../rig/writer.ts';

const files = { 'db/001_start.sql': '-- start\n' };
const migration = (id: string, more = {}) => task(id, { test: `ls db/*_${id}.sql`, ...more });
/** Takes 002 whatever else waits, and moves on only when it is told that the number is taken. */
const hasty = (meanwhile = ':') => `
  if grep -q "002_$NIGHTJAR_TASK.sql has the same number as db/002_"
  then mv db/002_$NIGHTJAR_TASK.sql db/003_$NIGHTJAR_TASK.sql
  else echo "-- $NIGHTJAR_TASK" > db/002_$NIGHTJAR_TASK.sql; ${meanwhile}; fi`;
const bothAtWork = 'cue "$NIGHTJAR_TASK"; await a; await b';
const numbers = (repo): string[] => repo.git('ls-tree', '--name-only', 'main:db').match(/^\d+/gm);

test('of two tasks that take one number at once, the second goes back to its agent', async () => {
  const repo = repository({
    files,
    tasks: [migration('a'), migration('b')],
    agent: hasty(bothAtWork),
    settings: { workers: 2 },
  });
  await repo.night();
  expect(numbers(repo)).toEqual(['001', '002', '003']);
  expect(repo.log.map(({ reason }) => reason).sort()).toEqual(['conflict', 'passed', 'passed']);
});

test('of two proposals that take one number at once, the second has a warning, and cannot land after the first', async () => {
  const repo = repository({
    files,
    tasks: [migration('a'), migration('b')],
    agent: hasty('test $NIGHTJAR_TASK = a || await first'),
    settings: { workers: 2, land: 'branch', suite: 'if test -e db/002_a.sql; then cue first; fi' },
  });
  const { stdout } = await repo.night();
  expect(repo.story.sort()).toEqual(['a proposed/branch', 'b proposed/suspicious']);
  expect(stdout).toContain('db/002_b.sql has the same number as db/002_a.sql, which a adds');

  repo.configure({}, hasty());
  await repo.nightjar('approve', 'a', 'b');
  expect(numbers(repo)).toEqual(['001', '002']);
  await repo.night();
  expect(numbers(repo)).toEqual(['001', '002', '003']);
});

test('a change that takes a number of the target is held', async () => {
  const repo = repository({ files: { ...files, 'db/002_old.sql': '' }, tasks: [migration('a')], agent: hasty() });
  await repo.night();
  expect(repo.log).toMatchObject([{ reason: 'suspicious', detail: expect.stringContaining('db/002_old.sql') }]);
});

test("the writer and the agent are told of a waiting proposal's new files, but not of its hidden tests", async () => {
  const hidden = { files: [{ from: 'tasks/secret.txt', to: 'secret.txt' }], test: 'test -e secret.txt' };
  const agent = `if [ $NIGHTJAR_TASK = a ]; then mkdir db; echo > db/002_a.sql; else cat > "$STAGE/agent"; ${doubling}; fi`;
  const repo = withWriter(`cat > "$STAGE/writer"; ${writing(draftFor('twice'))}`, { agent, tasks: [] });
  repo.write({ 'tasks/secret.txt': 'x\n' });
  repo.tasks(migration('a', { hidden, land: 'branch' }));
  await repo.night();
  expect(repo.git('ls-tree', '--name-only', 'nightjar/a')).toContain('secret.txt');

  repo.tasks(specOnly('twice'));
  await repo.night();
  for (const reader of ['writer', 'agent']) {
    expect(repo.cues(reader)).toContain('- a: db/002_a.sql');
    expect(repo.cues(reader).join()).not.toContain('secret.txt');
  }
});
