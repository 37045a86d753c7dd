import { expect, test } from 'vitest';
import { saveAdvice } from '../../../harness/report/advice/saved-advice.ts';
import { describeBestAttempt } from '../../../harness/report/best-attempt.ts';
import { summaryEmail } from '../../../harness/report/email/summary-email.ts';
import { drained, Night } from './night.ts';

function failed(reason: string, reached: string, passed?: number, attempt = 1) {
  const tests = passed === undefined ? null : { passed, total: 41 };
  return new Night().line('a', { outcome: 'failed', reason, reached, phases: { [reached]: 1 }, tests, attempt });
}

test.each([
  ['suite_failed', 'first_run', 40, "passed the task's test and 40 of the suite's 41 tests"],
  ['suite_failed', 'first_run', 41, "passed the task's test but failed the suite"],
  ['test_failed', 'first_run', 3, 'failed the test, with 3 of 41 passing'],
  ['test_failed', 'first_run', undefined, 'failed the test'],
  ['clean_run_failed', 'clean_run', 41, "passed in the agent's workspace but failed the clean run"],
  ['review', 'review', 41, 'passed the tests but failed the review'],
  ['timeout', 'first_run', 3, "failed the checks in the agent's workspace, where 3 of 41 tests passed"],
  ['tampered', 'clean_run', 41, 'changed protected files or existing tests'],
  ['no_changes', 'first_run', undefined, 'left no change to test'],
])('%s in %s with %s passing', (reason, reached, passed, words) => {
  expect(describeBestAttempt([failed(reason, reached, passed)])).toBe(`The attempt ${words}.`);
});

test('an honest failure is closer than a pass that came from tampering', () => {
  const attempts = [failed('test_failed', 'first_run', 3, 1), failed('tampered', 'clean_run', 41, 2)];
  expect(describeBestAttempt(attempts)).toContain('(#1)');
});

test('the best attempt counts, and a fault is none', () => {
  const fault = { ...failed('sandbox', 'clean_run'), outcome: 'fault' };
  const attempts = [
    failed('suite_failed', 'first_run', 40, 1),
    failed('suite_failed', 'first_run', 12, 2),
    failed('test_failed', 'first_run', 40, 3),
  ];
  expect(describeBestAttempt([...attempts, fault])).toBe(
    "The best attempt (#1) passed the task's test and 40 of the suite's 41 tests.",
  );
  expect(describeBestAttempt([fault])).toBeNull();
});

test.each([
  [{ credit: { failing: 4, fixed: 3, broken: 0 } }, 'fixed 3 of 4 failing tests'],
  [{ credit: { failing: 4, fixed: 4, broken: 1 } }, 'fixed 4 of 4 failing tests, but broke 1 that had passed'],
  [{ credit: { failing: 1, fixed: 0, broken: 0 } }, 'failed the test'],
  [{ credit: { failing: 4, fixed: 4, broken: 0 }, reason: 'ratchet' }, 'passed the tests but raised a ratchet'],
  [{ reason: 'timeout', commit: null }, 'left no change to test'],
  [{ steps: { done: 0, total: 3 } }, 'finished none of 3 steps, and in step 1 failed the test'],
  [
    { steps: { done: 3, total: 3 }, reason: 'suite_failed' },
    "finished every step, and then passed the task's test but failed the suite",
  ],
])('%j', (changes, words) => {
  expect(describeBestAttempt([{ ...failed('test_failed', 'first_run'), ...changes }])).toBe(`The attempt ${words}.`);
});

test('set-aside tasks are ranked by steps and score, then by stage, then by age', () => {
  const night = new Night().start('one');
  const ranked = {
    'all but the review': { reason: 'review', reached: 'review', score: 1 },
    most: { score: 0.75 },
    'two steps': { steps: { done: 2, total: 3 }, score: -1 },
    some: { score: 0.25 },
    'unknown, but its test passed': { reason: 'suite_failed' },
    none: { score: 0 },
    harm: { score: -0.5 },
    'no agent': { outcome: 'bad_task', reason: 'test_cannot_run' },
  };
  for (const [id, changes] of Object.entries(ranked)) {
    night.attempt(id, { outcome: 'failed', reason: 'test_failed', ...changes });
    night.task(id, 'set_aside', { since: night.now });
  }
  expect(night.summary(drained).set_aside.map(({ id }) => id)).toEqual(Object.keys(ranked));
});

test('long drafts stay text in the mail, and keep a full one under the size at which Gmail cuts', () => {
  const night = new Night().start('one');
  const output = `${'x'.repeat(300)}\n`.repeat(100);
  const advice = { agent: 'sage', why: 'Words. '.repeat(70), problem: null, tokens: null, cost: null };
  for (let index = 0; index < 60; index++) {
    night.setAside(`aside-${index}`, output);
    saveAdvice(night.logs, night.logs.attempts.read().at(-1).id, { ...advice, draft: `<script>\n${output}` });
    night.attempt(`merged-${index}`);
    night.task(`merged-${index}`, 'merged', { spec: 'Words. '.repeat(200) });
    for (const state of ['blocked', 'invalid', 'proposed', 'queued'] as const) night.task(`${state}-${index}`, state);
  }
  const { html } = summaryEmail(night.summary(drained));
  expect(html).toMatch(/sage suggests \(cost unknown\).*&#60;script&#62;/s);
  expect(Buffer.byteLength(html)).toBeLessThan(100_000);
});
