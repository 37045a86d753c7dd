import { brokenInSuite, type CheckRun, ownCredit } from '../../checks/reports/credit.ts';
import type { Credit } from '../../protocol/credit.ts';
import type { Reason } from '../../protocol/outcomes.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import { verify } from '../verify.ts';
import type { AttemptContext, FirstRun } from './context.ts';

/** Any other failure means that the tests were not run, or cannot be believed. */
const scored: (Reason | undefined)[] = [undefined, 'test_failed', 'suite_failed', 'lint_failed', 'ratchet', 'review'];

/** How far the work got, by its last first run. */
export async function score(
  context: AttemptContext,
  testBefore: TestReport | undefined,
  last: FirstRun | undefined,
): Promise<{ credit?: Credit }> {
  const { job, checkout, signal } = context;
  const reason = last?.failure?.reason;
  const isScored = last?.failure?.cleanRun?.firstSuiteRun ? reason !== 'tampered' : scored.includes(reason);
  if (!last?.reports || !isScored) return {};
  const test = { passed: reason !== 'test_failed', report: last.reports.test };
  const from = test.passed ? undefined : job.buildsOn;
  const own = ownCredit(from ? await testOn(context, from.commit) : testBefore, test);
  if (!job.scoreSuite || own.fixed <= own.broken || job.suite === job.task.test) return { credit: own };

  let suite: CheckRun = { passed: reason !== 'suite_failed', report: last.reports.suite };
  // The first run stopped at the test, but progress counts only for what it did not cost elsewhere.
  if (!test.passed) {
    const { status, report } = await checkout.checks('score', signal).run('suite', job.suite);
    suite = { passed: status === 0, report };
  }
  return { credit: { ...own, broken: own.broken + brokenInSuite(suite, test, job.baseTests) } };
}

/** The work that the job builds on may have broken its tests, or fixed some. */
async function testOn({ worker, job, signal }: AttemptContext, commit: string): Promise<TestReport | undefined> {
  const { test } = job.task;
  const verifyJob = { ...job, id: `${job.id}-score`, label: 'score', commit, test, suite: test ?? job.suite };
  return (await verify(worker, { ...verifyJob, does: 'test', lint: undefined }, { signal })).reports.test;
}
