import { describeFailure } from '../../workers/checks/checks.ts';
import type { Work } from '../../workers/git/trees.ts';
import type { CheckFailure, Commit } from '../../workers/protocol/jobs.ts';
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import type { Baseline } from './baseline.ts';
import type { Verifier } from './verifier.ts';

/** A clean run on `tip` has failed twice. The change is blamed only once the target and bad timing are ruled out. */
export async function whoseFailure(
  { failure, tip }: { failure: CheckFailure; tip: Commit },
  work: Work,
  baseline: Baseline,
  verifier: Verifier,
): Promise<Ending> {
  const fault = await baseline.faultNow(tip, verifier);
  if (fault) return fault;

  const what = describeFailure(failure);
  if (work.base !== tip.commit && !(await verifier.cleanRun(work.commit, tip.commit)).failure) {
    const detail = `The change passes where it was written, but together with what has landed since, ${what}.`;
    return ending('superseded', 'conflict', detail, failure.excerpt);
  }
  const detail = `The change passed in the agent's workspace, but in a clean checkout ${what}.`;
  return ending('failed', failure.check === 'setup' ? 'setup_failed' : 'clean_run_failed', detail, failure.excerpt);
}
