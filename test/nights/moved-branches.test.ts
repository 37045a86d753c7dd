// A proposal's branch may move without a person's having committed to it, or merged it.
import { expect, test } from 'vitest';
import { repository, task } from '../rig/night.ts';

const chore = (spec: string) => ({ id: 'a', kind: 'chore', spec });

test("once an edit of the spec is undone, the agent's work on that edit is not taken for a person's", async () => {
  const agent = 'if grep -q "Say two"; then echo two > a.txt; else echo one > a.txt; fi';
  const repo = repository({ agent, tasks: [chore('Say one in a.txt.')] });
  await repo.night();
  repo.tasks(chore('Say two in a.txt.'));
  await repo.night();
  repo.tasks(chore('Say one in a.txt.'));
  await repo.night();

  expect(repo.read('logs/journal.jsonl')).not.toContain('"adopted"');
  expect([await repo.states(), repo.git('show', 'nightjar/a:a.txt'), repo.log.at(-1).rounds]).toEqual([
    { a: 'proposed' },
    'one',
    0,
  ]);
});

test('a branch that is reset to the target has not been merged', async () => {
  const repo = repository({ tasks: [chore('Create a.txt.')] });
  await repo.night();
  const offered = repo.git('rev-parse', 'nightjar/a');
  repo.commit({ 'other.txt': 'unrelated\n' });
  repo.git('branch', '--force', 'nightjar/a', 'main');

  expect(await repo.states()).toEqual({ a: 'proposed' });
  expect(repo.git('for-each-ref', '--format=%(objectname)', 'refs/nightjar/kept/a/')).toContain(offered);
});

test('an approved branch above one that still waits is rebuilt once, and lands after it', async () => {
  const repo = repository({ tasks: ['a', task('b', { needs: 'a' })], settings: { land: 'branch' } });
  await repo.night();
  await repo.nightjar('approve', 'b');
  repo.commit({ 'other.txt': 'unrelated\n' });
  await repo.night();
  expect(repo.log.slice(2).map((line) => line.task)).toEqual(['a', 'b']);
  expect(await repo.states()).toEqual({ a: 'proposed', b: 'proposed' });

  await repo.nightjar('approve', 'a');
  expect(await repo.states()).toEqual({ a: 'merged', b: 'merged' });
});
