// What follows a clean run that did not simply pass. It is repeated, outside the merge queue, until it is clear whether
// the change is at fault.
import { failuresNeeded, isKnownFlaky, runsTests, testsIn } from '../../workers/checks/flaky.ts';
import { awakeNow } from '../../workers/lib/clock.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { checkFailureOf, type Failure, type Outcome } from '../../workers/protocol/outcomes.ts';
import type { Baseline } from './baseline.ts';
import type { CleanRun, CleanRunResult } from './clean-run.ts';
import type { LandingCommit } from './destination.ts';

/** A change that fails a test half the time gets this many passes in a row about once in a hundred tries. */
const passesToClear = 8;
/** With fewer failures, a rare flake is as likely as a flaky change. */
const failuresToBlame = 4;
/** The passes on the target that make a test steady. Some must be new, as a commit of the user's may have made it flaky. */
const targetPasses = { inAll: 20, fresh: 8 };

/** The runs of one change so far. */
export interface Runs {
  passes: number;
  passesInARow: number;
  failures: number;
  failuresInARow: number;
  /** How many failures in a row rule out chance. */
  failuresNeeded: number;
  /** Whether a test has failed with the change that is not known to fail without it. */
  hasSuspects: boolean;
  /** How many more runs of the target would show that those tests are steady. */
  targetRunsLeft: number;
}

export function nextStep(runs: Runs): 'run_change' | 'run_target' | 'passed' | 'failed' | 'flaky_change' {
  if (runs.passes === 0 || !runs.hasSuspects) {
    if (runs.passesInARow > 0) return 'passed';
    return runs.failuresInARow >= runs.failuresNeeded ? 'failed' : 'run_change';
  }
  if (runs.passesInARow >= passesToClear) return 'passed';
  if (runs.failures < failuresToBlame) return 'run_change';
  return runs.targetRunsLeft > 0 ? 'run_target' : 'flaky_change';
}

/** A change that has left the merge queue, and the clean run that it has had or is still having. */
export interface Undecided {
  result: Promise<CleanRunResult>;
  landing: LandingCommit;
  tip: Commit;
}

/** Returns how the attempt ends, or nothing if the change has passed and can go back to the queue. */
export async function flakyOrFailed(
  cleanRun: CleanRun,
  { landing, tip, ...first }: Undecided,
  baseline: Baseline,
): Promise<{ failure: Failure; result: CleanRunResult } | { fault: Outcome } | undefined> {
  const { checkRunner, suspects } = cleanRun;
  const { record } = baseline;
  const runs = { passes: 0, passesInARow: 0, failures: Math.min(suspects.size, 1), failuresInARow: 0 };
  let targetRunsLeft = Math.max(targetPasses.fresh, targetPasses.inAll - record.credit);
  let result = await first.result;
  let failed: { failure: Failure; result: CleanRunResult } | undefined;
  const began = awakeNow();

  for (;;) {
    const { failure } = result;
    const check = failure && checkFailureOf(failure);
    if (failure) {
      failed = { failure, result };
      Object.assign(runs, { passesInARow: 0, failures: runs.failures + 1, failuresInARow: runs.failuresInARow + 1 });
    } else Object.assign(runs, { passes: runs.passes + 1, passesInARow: runs.passesInARow + 1, failuresInARow: 0 });
    // Setup that fails once has met a bad network. It is no test.
    if (check && runsTests(check.check)) cleanRun.noteFailed(testsIn(check));

    const flaky = baseline.flakyTests;
    // The clean run has repeated a known flaky test by itself. Anything else is repeated at least once.
    const needed =
      check && (check.repeated || isKnownFlaky(check, flaky))
        ? 1
        : Math.max(2, check ? failuresNeeded(check, flaky, await baseline.testsOn(tip, checkRunner)) : 0);
    const step = (): ReturnType<typeof nextStep> =>
      nextStep({ ...runs, failuresNeeded: needed, hasSuspects: cleanRun.hasSuspects, targetRunsLeft });
    for (; step() === 'run_target'; targetRunsLeft -= 1) {
      const fault = await baseline.repeat(tip, checkRunner, began);
      if (fault) return { fault };
    }

    if (step() === 'run_change') result = await cleanRun.compare(await cleanRun.run(landing, tip.commit), landing, tip);
    else if (step() === 'passed' || !failed)
      return cleanRun.clear(landing, failed ? { ...result, flaky: true } : result);
    else if (step() === 'failed') return failed;
    else {
      const flakes = { tests: [...suspects], failures: runs.failures, passes: runs.passes };
      const problem = { kind: 'flaky_change', ...flakes, excerpt: failed.failure.problem.excerpt } as const;
      return { ...failed, failure: { reason: 'flaky_change', problem } };
    }
  }
}

/** The target branch may fail by itself, or the change may fail only together with what has landed since. */
export async function whoseFailure(
  { failure, tip }: { failure: Failure; tip: Commit },
  cleanRun: CleanRun,
  baseline: Baseline,
): Promise<Outcome> {
  const { checkRunner, began } = cleanRun;
  const fault = await baseline.faultSince(tip, checkRunner, { since: began, failure: checkFailureOf(failure) });
  if (fault) return fault;
  const isOvertaken = cleanRun.work.base !== tip.commit && (await cleanRun.passesWhereWritten(tip.commit));
  return isOvertaken ? { ...failure, reason: 'conflict', cleanRun: { hiddenFiles: cleanRun.hasHiddenFiles } } : failure;
}
