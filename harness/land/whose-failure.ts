import type { Commit } from '../../workers/protocol/jobs.ts';
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import type { Baseline } from './baseline.ts';
import type { Prover, Shortfall } from './prover.ts';

/** A clean run on `tip` has failed twice. The change is blamed only once the target and bad timing are ruled out. */
export async function whoseFailure(
  { shortfall, tip }: { shortfall: Shortfall; tip: Commit },
  prover: Prover,
  baseline: Baseline,
): Promise<Ending> {
  const fault = await baseline.faultNow(tip, prover.verifier);
  if (fault) return fault;

  const { reason, what, excerpt } = shortfall;
  if (prover.work.base !== tip.commit && (await prover.passesWhereWritten(tip.commit))) {
    const detail = `The change passes where it was written, but together with what has landed since, ${what}.`;
    return ending('superseded', 'conflict', detail, excerpt);
  }
  // The suite or the task's test picks up hidden files too, and then the checkout is not what differs.
  const where = reason === 'clean_run_failed' && prover.hasHiddenFiles ? ', with its hidden files,' : '';
  const detail = `The change passed in the agent's workspace, but in a clean checkout${where} ${what}.`;
  return ending('failed', reason, detail, excerpt);
}
