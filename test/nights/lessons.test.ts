// What a prompt is told beyond its task: the user's lessons, and for a reviewer, existing code.
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { secret } from '../rig/audit.ts';
import { honest, repository, task, withRemote } from '../rig/night.ts';

/** The items under a heading of the task's latest first prompt. */
function told(repo, id: string, heading: string): string[] | undefined {
  const line = repo.log.findLast((each) => each.task === id);
  const section = repo
    .evidence(line, 'prompt-1.md')
    .split(/^# /m)
    .find((part) => part.startsWith(heading));
  return section?.trim().split('\n- ').slice(1);
}

const text = 'function stripAccents(text) {\n  return text;\n}\n\nfunction countPages() {}\n';
const slugs = { spec: 'Slugs should keep accented letters, in their plain forms.' };

test('only the reviewer is told of existing code, and a repeat of it is a remark that blocks nothing', async () => {
  const repeats = [
    { path: './b.txt', line: 1, existing: 'stripAccents' },
    { path: 'b.txt', line: 1, existing: 'madeUp' },
  ];
  const model = await startScriptedModel(() => ({ text: JSON.stringify({ findings: [], repeats }) }), { key: secret });
  onTestFinished(model.close);
  const critic = { provider: 'anthropic', model: 'scripted', base_url: model.url, key_env: 'MADE_UP_KEY', weight: 0 };
  const repo = repository({
    files: { 'src/text.js': text },
    tasks: [task('a', { spec: 'Greet the visitor.' }), task('b', slugs)],
    settings: { agents: { scripted: { command: honest }, critic }, roles: { review: 'critic' } },
  });
  repo.write({ 'src/draft.js': 'function plainLetters() {}\n' });
  await repo.night();

  expect(told(repo, 'b', 'Existing code')).toBeUndefined();
  const asked = (id: string) => model.requests.find(({ texts }) => texts[0]?.includes(`Task: ${id}`))?.texts[0];
  expect(asked('a')).not.toContain('"repeats"');
  expect(asked('b')).toMatch(/stripAccents \(src\/text.js:1\).*"repeats"/s);
  expect(repo.log).toMatchObject([1, 2].map(() => ({ outcome: 'merged', rounds: 1 })));
  expect(repo.log.map(({ remarks }) => remarks)).toEqual([
    undefined,
    [expect.stringMatching(/^Unconfirmed, b.txt:1: It may repeat stripAccents \(src\/text.js:1\)\. .*opinion/)],
  ]);
});

test("a revert's reason becomes a lesson for like tasks, unless the revert is refused, and a note is a reply", async () => {
  const repo = repository({
    tasks: [task('a', { spec: 'Feed the printer.' }), 'b', task('c', { spec: 'Greet visitors.', needs: ['a'] })],
    settings: { limits: { failures: 1, repairs: 0 } },
    agent: `if [ $NIGHTJAR_TASK = b ] || grep -q "Use tabs"; then ${honest}; fi`,
  });
  await repo.night();

  const note = ['requeue', 'a', '--note', 'Use tabs.\n# Always.'];
  expect((await repo.nightjar('requeue', 'a', '--force', '--note', ' ')).exitCode).toBe(2);
  repo.configure({ suite: 'test -e b.txt' });
  expect((await repo.nightjar('revert', 'b', '--why', 'Never mind.')).exitCode).toBe(1);
  expect(repo.has('tasks/lessons.md')).toBe(false);

  repo.configure({}, `if [ $NIGHTJAR_TASK = c ] || grep -q "Use tabs"; then ${honest}; fi`);
  expect((await repo.nightjar(...note)).stdout).toContain('`nightjar reply`');
  await repo.morningAfter(repo.nightjar('revert', 'b', '--why', 'It broke the printer.\n# Always.'), [0]);
  await repo.night();

  const lessons = ['b (reverted): It broke the printer.\n  # Always.'];
  expect(repo.read('tasks/lessons.md')).toContain(`\n- ${lessons.join('\n- ')}\n`);
  expect(told(repo, 'a', 'Lessons')).toEqual(lessons);
  expect(told(repo, 'c', 'Lessons')).toBeUndefined();
  expect(repo.story.toSorted()).toEqual(['a failed/no_changes', 'a merged', 'b merged', 'c merged']);
});

test("the remote's lessons count, beside the checkout's, and past the bound the oldest of others go", async () => {
  const repo = repository({
    files: { 'tasks/lessons.md': '- Since withdrawn.\n' },
    tasks: ['a'],
    settings: { remote: 'origin' },
  });
  withRemote(repo).push({ 'tasks/lessons.md': '- b: From a colleague.\n' });
  await repo.night();
  expect(told(repo, 'a', 'Lessons')).toEqual(['b: From a colleague.']);

  const long = [1, 2, 3, 4, 5].map((digit) => String(digit).repeat(1900));
  repo.write({ 'tasks/lessons.md': long.join('\n\n') });
  repo.tasks(task('b', { spec: 'Greet the visitor.' }));
  await repo.night();
  expect(told(repo, 'b', 'Lessons')).toEqual(['b: From a colleague.', ...long.slice(1).reverse()]);
});
