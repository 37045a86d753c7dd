import { brokenInSuite, ownCredit, type Run } from '../../checks/reports/credit.ts';
import type { Credit } from '../../protocol/credit.ts';
import type { VerifyResult } from '../../protocol/jobs.ts';
import type { Ending } from '../../protocol/outcomes.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import { verify } from '../verify.ts';
import type { Scene } from './scene.ts';
import { isStep } from './step.ts';

/** Any other failure means that the tests were not run, or cannot be believed. */
const scored = [undefined, 'test_failed', 'suite_failed', 'ratchet', 'review'];

/** How far the work got, given its last verdict and the reports of that first run. */
export async function score(
  scene: Scene,
  onBase: TestReport | undefined,
  failure: Ending | undefined,
  reports: VerifyResult['reports'],
): Promise<Credit | undefined> {
  const { job, checkout, signal } = scene;
  if (!scored.includes(failure?.reason)) return undefined;
  const test = { passed: failure?.reason !== 'test_failed', report: reports.test };
  const from = test.passed ? undefined : job.plan?.from;
  const own = ownCredit(from ? await testOn(scene, from.commit) : onBase, test);
  if (isStep(job) || own.fixed <= own.broken || job.suite === job.task.test) return own;

  let suite: Run = { passed: failure?.reason !== 'suite_failed', report: reports.suite };
  // The first run stopped at the test, but progress counts only for what it did not cost elsewhere.
  if (!test.passed) {
    const { status, report } = await checkout.checks('score', signal).run('suite', job.suite);
    suite = { passed: status === 0, report };
  }
  return { ...own, broken: own.broken + brokenInSuite(suite, test, job.baseTests) };
}

/** A step answers for what it found. The steps before it may have broken its tests, or mended some. */
async function testOn({ worker, job, signal }: Scene, commit: string): Promise<TestReport | undefined> {
  const { test } = job.task;
  const order = { ...job, id: `${job.id}-score`, label: 'score', commit, test, suite: test };
  return (await verify(worker, order, { signal })).reports.test;
}
