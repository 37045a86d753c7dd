// What follows a clean run that failed: it is repeated, and the change is blamed only once all else is ruled out.
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { Failure, Outcome } from '../../workers/protocol/outcomes.ts';
import type { Baseline } from './baseline.ts';
import type { CleanRun, CleanRunResult } from './clean-run.ts';
import type { LandingCommit } from './destination.ts';

/** Completes a clean run. One that failed is made once more, in case a test is flaky. */
export async function repeatIfFailed(
  cleanRun: CleanRun,
  first: CleanRunResult,
  landing: LandingCommit,
  tip: Commit,
): Promise<CleanRunResult> {
  const result = await cleanRun.compare(first, landing, tip);
  if (!result.failure) return result;
  return { ...(await cleanRun.compare(await cleanRun.run(landing, tip.commit), landing, tip)), flaky: true };
}

/** The target branch may fail by itself, or the change may fail only together with what has landed since. */
export async function whoseFailure(
  { failure, tip }: { failure: Failure; tip: Commit },
  cleanRun: CleanRun,
  baseline: Baseline,
): Promise<Outcome> {
  const fault = await baseline.faultNow(tip, cleanRun.checkRunner);
  if (fault) return fault;
  const isOvertaken = cleanRun.work.base !== tip.commit && (await cleanRun.passesWhereWritten(tip.commit));
  return {
    ...failure,
    reason: isOvertaken ? 'conflict' : failure.reason,
    cleanRun: { hiddenFiles: cleanRun.hasHiddenFiles },
  };
}
