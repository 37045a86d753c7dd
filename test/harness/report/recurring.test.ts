import { expect, test } from 'vitest';
import { recurringCauses } from '../../../harness/report/advice/recurring.ts';
import { hour, Night } from './night.ts';

const slow = { outcome: 'failed', reason: 'timeout', facts: { limit: 'agent_time' } } as const;

/** For each night, whether its summary names the cause. A night is its slow tasks, its merges and the days before it. */
function told(...nights: [slow: number, merged: number, days?: number][]): boolean[] {
  const night = new Night();
  const log = [];
  return nights.map(([slowTasks, merged, days = 1], index) => {
    const run = `${index}`;
    night.now += days * 24 * hour;
    for (let task = 0; task < slowTasks + merged; task++)
      log.push(night.line(`${run}-${task}`, { run, ...(task < slowTasks && slow) }));
    return recurringCauses(log, new Set([run])).length > 0;
  });
}

test('a cause adds up over nights, and is named only after a night that it struck', () => {
  expect(told([1, 3], [1, 3], [1, 3], [0, 3])).toEqual([false, false, true, false]);
});

test('a few tasks among many, or long apart, are no pattern', () => {
  expect(told([3, 40])).toEqual([false]);
  expect(told([2, 0], [2, 0, 15])).toEqual([false, false]);
});

test('one task that fails again and again is no pattern', () => {
  const night = new Night().start('one');
  const log = [1, 2, 3, 4].map(() => night.line('a', slow));
  expect(recurringCauses(log, new Set(['one']))).toEqual([]);
});

test('a cause is named three times, and then only if it comes back after a break', () => {
  const month = Array(30).fill([3, 0]);
  expect(told(...month, [3, 0, 20]).flatMap((named, night) => (named ? night : []))).toEqual([0, 1, 2, 30]);
});

test.each([
  ['timeout', { limit: 'idle_time' }, 0, 'limits.idle_time'],
  ['budget', { limit: 'attempt_tokens' }, 0.5, 'limits.attempt_tokens'],
  ['clean_run_failed', { limit: 'check_time' }, 1, 'limits.check_time'],
  ['clean_run_failed', {}, 1, 'setup'],
  ['clean_run_failed', { hidden_files: true }, 1, undefined],
  ['test_failed', {}, 0.5, 'limits.repairs'],
  ['test_failed', {}, 0, undefined],
  ['gave_up', {}, 0, undefined],
])('%s: %j with score %d points to %s', (reason, facts, score, expected) => {
  const night = new Night().start('one');
  const log = ['a', 'b', 'c'].map((task) => night.line(task, { outcome: 'failed', reason, facts, score }));
  expect(recurringCauses(log, new Set(['one'])).map(({ setting }) => setting)).toEqual(expected ? [expected] : []);
});
