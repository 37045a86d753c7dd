import type { JobThat, TriedTest, VerifyResult } from '../protocol/jobs.ts';
import type { WorkerContext } from './checkout.ts';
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
      const needsSetup = job.setup !== undefined && (!first || isUnbuilt);
      if (needsSetup) await checkout.setUpAgain(commit);
      tried.push(first && !needsSetup ? first : await run());
    }
    return { ...result, tried };
  });
}
