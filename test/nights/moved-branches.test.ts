// A proposal's branch may move without a person's having committed to it, or merged it.
import { expect, test } from 'vitest';
import { repository } from '../rig/night.ts';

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
