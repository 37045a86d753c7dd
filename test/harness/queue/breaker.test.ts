import { expect, test } from 'vitest';
import { trippedStreaks } from '../../../harness/queue/breaker.ts';

/** A letter is a task on which the agent did no work, a capital if it was silent too, and `+` one that merged. Returns the letters that are not blamed. */
function notBlamed(story: string, agentOf = (_at: number) => 'x') {
  const log = [...story].map((task, at) => ({
    task,
    agent: agentOf(at),
    rounds: 1,
    reason: 'no_changes',
    report: /[A-Z]/.test(task) ? null : 'Done.',
    phases: { agent: 1 },
    ...(task === '+' ? { outcome: 'merged' } : { outcome: 'failed', facts: { no_work: true } }),
  }));
  return trippedStreaks(log).map((streak) => streak.map(({ task }) => task).join(''));
}

test.each([
  ['abab', []],
  ['AA', []],
  ['AAB', ['AAB']],
  ['AbAb', []],
  ['AB+ABAB', ['AB']],
  ['aabbc', ['aabbc']],
  ['ab+cd+e', []],
  ['abc+abcabc', ['abc']],
  ['abc+adef', ['abc', 'adef']],
  ['abcdef+abcdef', ['abcdef', 'abcdef']],
])('%s: %j', (story, streaks) => {
  expect(notBlamed(story)).toEqual(streaks);
});

test("another agent's success does not clear an agent", () => {
  expect(notBlamed('a+b+c', (at) => 'xy'[at % 2])).toEqual(['abc']);
});
