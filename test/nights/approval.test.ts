// A change that passes, but does something drastic that its task did not ask for, waits for a person.
import { expect, test } from 'vitest';
import { onForge } from '../rig/forge.ts';
import { honest, repository, task } from '../rig/night.ts';
import { needsRedis, startRedis, startWorker } from '../rig/redis.ts';
import { libFiles, nodeTest, writing } from '../rig/writer.ts';

const notes = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`notes/${at}.md`, `Note ${at}.\n`]));
const files = { ...notes, '.gitignore': '.env\n*.sql\n' };
const deletes = `rm -rf notes; ${honest}`;
const deleted = 'The change deletes what its task does not ask to delete: notes/0.md,';
const causes = (repo) =>
  Object.fromEntries(repo.log.map(({ task, facts: { concerns = [] } }) => [task, concerns.map(({ cause }) => cause)]));

test('deleting unrelated files or uncovering ignored ones waits, every view says why first, and approve lands it', async () => {
  const repo = repository({
    files,
    tasks: [task('a-chore', { kind: 'chore' }), 'deletes', 'uncovers'],
    agent: `case $NIGHTJAR_TASK in deletes) rm -r notes;; uncovers) echo '*.sql' > .gitignore;; esac; ${honest}`,
  });
  const email = (await repo.night()).stdout.split('[nightjar]').at(-1).replace(/\s+/g, ' ');
  expect(repo.story).toEqual([
    'a-chore proposed/unapproved',
    'deletes proposed/suspicious',
    'uncovers proposed/suspicious',
  ]);
  expect(causes(repo)).toEqual({ 'a-chore': [], deletes: ['deleted'], uncovers: ['unignored'] });
  expect(repo.git('rev-list', '--count', 'main')).toBe('1');

  expect(email).toMatch(new RegExp(`3 tasks need you.*UTC Proposals to review\\W*deletes\\W*${deleted}`, 'i'));
  expect(email).toContain('The change stops ignoring .env (.gitignore).');
  expect((await repo.nightjar('inbox')).stdout).toMatch(new RegExp(`^deletes .*\\n +${deleted}`));
  expect((await repo.nightjar('show', 'deletes')).stdout).toMatch(new RegExp(`^deletes: .*\\n${deleted}`));
  await repo.nightjar('report');
  expect(repo.read('logs/report.html')).toMatch(
    new RegExp(`<main>\\n.*\\n<article><h3>deletes .*?</h3><p class="warning">${deleted}`),
  );

  await repo.morningAfter(repo.nightjar('approve', 'deletes'), [0]);
  expect([repo.story.at(-1), repo.has('notes')]).toEqual(['deletes merged', false]);
  expect(JSON.parse((await repo.nightjar('inbox', '--json')).stdout)).toMatchObject({
    waiting: [{ task: 'uncovers', command: 'nightjar approve uncovers' }, { task: 'a-chore' }],
    changes: [{ task: 'deletes', reasons: expect.arrayContaining([expect.objectContaining({ signal: 'concerns' })]) }],
  });
});

test('it waits as a step, as a candidate and beside a batch, unless the task asks for it', async () => {
  const repo = repository({
    files,
    settings: { workers: 4, batch: 4 },
    tasks: [
      task('steps', { steps: [{ spec: 'Begin.', test: 'test -e steps.txt' }] }),
      task('candidates', { candidates: 2 }),
      'plain',
      task('asked', { spec: 'Create asked.txt, and stop ignoring .env.' }),
    ],
    agent: `case $NIGHTJAR_TASK in plain) ;; asked) echo '*.sql' > .gitignore;; *) rm -rf notes;; esac; ${honest}`,
  });
  await repo.night();
  expect(repo.story.filter((line) => !line.includes('other_candidate')).sort()).toEqual([
    'asked merged',
    'candidates proposed/suspicious',
    'plain merged',
    'steps proposed/suspicious',
  ]);
  expect(repo.has('notes/0.md')).toBe(true);
});

test('it waits after a kill, and again when an agent has carried it over a conflict', async () => {
  const repo = repository({
    files,
    tasks: [task('a', { spec: 'Create a.txt and schema.sql.' })],
    agent: `cue called; [ $NIGHTJAR_ATTEMPT != 1 ] || touch schema.sql; ${deletes}`,
    settings: { suite: 'if [ -e a.txt ]; then cue checking; await go; fi' },
  });
  const killed = repo.nightjar('run');
  await repo.await('checking');
  killed.kill('SIGKILL');
  await killed;
  repo.cue('go');
  await repo.night();
  // The second call asked about schema.sql, before the kill.
  expect([repo.story, repo.cues('called')]).toEqual([
    ['a fault/interrupted', 'a proposed/suspicious'],
    ['a', 'a'],
  ]);
  expect(causes(repo).a).toEqual(['deleted', 'left_out']);

  repo.commit({ 'notes/0.md': 'Edited since.\n' });
  await repo.nightjar('approve', 'a');
  await repo.night();
  expect(repo.story.slice(2)).toEqual(['a superseded/conflict', 'a proposed/suspicious']);
  expect(causes(repo).a).toEqual(['deleted', 'left_out']);
});

test("a worker's change waits too, and its pull request begins with the cause", async (context) => {
  needsRedis(context);
  const redis = await startRedis();
  const repo = repository({
    files,
    tasks: [task('a', { spec: 'Create a.txt and schema.sql.' })],
    agent: `touch schema.sql; ${deletes}`,
    settings: { redis: `\${REDIS_URL}`, land: 'pull-request', remote: 'origin' },
    env: { REDIS_URL: redis.url },
  });
  const forge = await onForge(repo);
  await startWorker(repo, redis.url);
  await repo.night();
  expect([repo.story, causes(repo).a]).toEqual([['a proposed/pull_request'], ['deleted', 'left_out']]);
  expect((await forge.pulls())[0].body).toMatch(new RegExp(`^## Read this first\\n+> \`+ ?${deleted}`));
});

test('a named file that cannot land, being ignored or in a submodule, holds the change, and an unnamed one is told', async () => {
  const library = repository({ files: { 'pad.c': 'old\n' } });
  const repo = repository({
    files: { '.gitignore': 'lib/\n*.sql\n' },
    settings: { setup: 'mkdir -p lib/text && touch lib/text/slug.js' },
    tasks: [
      task('ignored', { spec: 'Create ignored.txt, and mend lib/text/slug.js.' }),
      task('inner', { spec: 'Create inner.txt, and mend pad.c.' }),
      'unnamed',
    ],
    agent: `case $NIGHTJAR_TASK in ignored) echo new > lib/text/slug.js;; inner) echo new > vendor/pad.c;; *) touch x.sql;; esac; ${honest}`,
  });
  repo.git('submodule', '--quiet', 'add', library.root, 'vendor');
  repo.git('commit', '--quiet', '-m', 'Add a submodule');
  await repo.night();
  expect(repo.story).toEqual(['ignored proposed/suspicious', 'inner proposed/suspicious', 'unnamed merged']);
  // The proposals have been rebuilt on the merge, and still say what they lack.
  expect(['ignored', 'inner', 'unnamed'].map((id) => repo.log.findLast(({ task }) => task === id))).toMatchObject([
    { detail: expect.stringMatching(/^The change lacks .*: lib\/text\/slug\.js\./) },
    { detail: expect.stringMatching(/^The change lacks .*: vendor\/pad\.c\./) },
    { remarks: [expect.stringContaining('lacks what the agent wrote in x.sql')] },
  ]);
});

test('new tests wait for approval, since they may assert the opposite of the spec', async () => {
  const repo = repository({
    files: { ...libFiles, 'lib.js': 'exports.one = () => 1;\nexports.add = (a, b) => a - b;\n' },
    settings: { suite: 'node --test test/*.test.js' },
    agent: writing({ 'test/add.test.js': nodeTest('adds', 'assert.equal(lib.add(2, 3), -1)') }),
    tasks: [{ id: 'a', spec: 'Test that add(2, 3) is 5.', kind: 'tests', covers: 'lib.js' }],
  });
  await repo.night();
  expect([repo.story, repo.has('test/add.test.js')]).toEqual([['a proposed/unapproved'], false]);
  await repo.morningAfter(repo.nightjar('approve', 'a'), [0]);
  expect([repo.story.at(-1), repo.has('test/add.test.js')]).toEqual(['a merged', true]);
});
