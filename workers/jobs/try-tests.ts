import type { JobThat, TriedTest, VerifyResult } from '../protocol/jobs.ts';
import { needsSetup } from './cache/find-entry.ts';
import { Setup } from './cache/setup.ts';
import { type WorkerContext, withCheckout } from './checkout.ts';
import { withReusedCheckout } from './reused-checkout.ts';
import { tryTest, unfitIfDiskFilled } from './try-test.ts';

/** For `check`: sets the target up once, runs its suite, and then tries each test with its task's given files. */
export function tryTests(worker: WorkerContext, job: JobThat<'try_tests'>, signal: AbortSignal): Promise<VerifyResult> {
  return withReusedCheckout(worker, job, signal, async (checkout, failure) => {
    if (failure) return { failure, reports: {} };
    const result = await checkout.checks(job.label, signal).inOrder({ suite: job.suite });
    if (!result.failure && job.commit === job.base) await checkout.keepCompiled();
    const tried: TriedTest[] = [];
    for (const { commit, test, mustFail, timeLimit, repeat, changesSetup } of job.testsToTry) {
      const checks = checkout.checks(job.label, signal, { timeLimit, repeat });
      const run = (): Promise<TriedTest> => tryTest(checks, test, mustFail).catch(unfitIfDiskFilled);
      await checkout.switchTo(commit);
      const first = changesSetup ? undefined : await run();
      // Setup may be what builds the test from its given file.
      const isUnbuilt =
        first?.didNotLoad && commit !== job.commit && first.missingNames?.every((name) => test.includes(name));
      const setsUp = job.setup !== undefined && (!first || isUnbuilt);
      if (setsUp) await checkout.setUpAgain(commit);
      tried.push(first && !setsUp ? first : await run());
    }
    return { ...result, tried };
  });
}

export async function tryEarly(
  worker: WorkerContext,
  job: JobThat<'try_test'>,
  signal: AbortSignal,
): Promise<VerifyResult> {
  const { commit, target, branch, label, test, mustFail } = job;
  // A copy with filtered files does not have `target` in its history.
  if (job.copyOf || (await needsSetup(worker, job))) return { reports: {} };
  return withCheckout(worker, job, { commit, target, branch }, async (checkout) => {
    if (await new Setup(worker, job, checkout, label, signal).run(commit)) return { reports: {} };
    return { reports: {}, tried: [await tryTest(checkout.checks(label, signal), test, mustFail)] };
  });
}
