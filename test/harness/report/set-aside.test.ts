import { expect, test } from 'vitest';
import { howClose } from '../../../harness/report/advice/how-close.ts';
import { saveAdvice } from '../../../harness/report/advice/saved.ts';
import { renderSummary } from '../../../harness/report/render-summary.ts';
import { drained, Night } from './night.ts';

function failed(reason: string, reached: string, passed?: number, attempt = 1) {
  const tests = passed === undefined ? null : { passed, total: 41 };
  return new Night().line('a', { outcome: 'failed', reason, reached, phases: { [reached]: 1 }, tests, attempt });
}

test.each([
  ['suite_failed', 'first_run', 40, "its test passed, and 40 of the suite's 41"],
  ['suite_failed', 'first_run', 41, 'its test passed, but not the suite'],
  ['test_failed', 'first_run', 3, 'its test still failed, with 3 of 41 passing'],
  ['test_failed', 'first_run', undefined, 'its test still failed'],
  ['clean_run_failed', 'clean_run', 41, 'it passed in its workspace but not in the clean run'],
  ['review', 'review', 41, 'it passed in its workspace but not the review'],
  ['timeout', 'first_run', 3, 'it did not get past the checks in its workspace, where 3 of 41 tests passed'],
  ['no_changes', 'first_run', undefined, 'the agent left no change that was tested'],
])('%s in %s with %s passing', (reason, reached, passed, words) => {
  expect(howClose([failed(reason, reached, passed)])).toBe(`At its closest, ${words}.`);
});

test('the best attempt counts, and a fault is none', () => {
  const fault = { ...failed('sandbox', 'clean_run'), outcome: 'fault' };
  const attempts = [
    failed('suite_failed', 'first_run', 40, 1),
    failed('suite_failed', 'first_run', 12, 2),
    failed('test_failed', 'first_run', 40, 3),
  ];
  expect(howClose([...attempts, fault])).toBe("At its closest (attempt 1), its test passed, and 40 of the suite's 41.");
  expect(howClose([fault])).toBeNull();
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
  const { html } = renderSummary(night.summary(drained));
  expect(html).toMatch(/sage suggests \(cost unknown\).*&#60;script&#62;/s);
  expect(Buffer.byteLength(html)).toBeLessThan(100_000);
});
