import type { Commit } from '../../workers/protocol/jobs.ts';
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import type { Baseline } from './baseline.ts';
import type { CleanRun, CleanRunFailure } from './clean-run.ts';

/** A clean run on `tip` has failed twice. The change is blamed only once the target and bad timing are ruled out. */
export async function whoseFailure(
  { shortfall, tip }: { shortfall: CleanRunFailure; tip: Commit },
  cleanRun: CleanRun,
  baseline: Baseline,
): Promise<Ending> {
  const fault = await baseline.faultNow(tip, cleanRun.checkRunner);
  if (fault) return fault;

  const { reason, what, excerpt } = shortfall;
  if (cleanRun.work.base !== tip.commit && (await cleanRun.passesWhereWritten(tip.commit))) {
    const detail = `The change passes where it was written, but together with what has landed since, ${what}.`;
    return ending('superseded', 'conflict', detail, excerpt);
  }
  // The suite or the task's test picks up hidden files too, and then the checkout is not what differs.
  const where = reason === 'clean_run_failed' && cleanRun.hasHiddenFiles ? ', with its hidden files,' : '';
  const detail = `The change passed in the agent's workspace, but in a clean checkout${where} ${what}.`;
  return ending('failed', reason, detail, excerpt);
}
