import { holdRatchets } from '../../checks/ratchets/hold.ts';
import type { VerifyResult } from '../../protocol/jobs.ts';
import { type Ending, ending } from '../../protocol/outcomes.ts';
import type { RatchetSpec } from '../../protocol/ratchets.ts';
import { measure } from '../measure.ts';
import { setupFailed } from './failures.ts';
import type { Scene } from './scene.ts';
import { isStep } from './step.ts';

/** Measures a clean copy of the work, since the agent's own workspace may say anything. */
export async function judgeRatchets({ worker, job, result, signal }: Scene, work: string): Promise<Ending | undefined> {
  // Between steps a number may rise, as the suite may be red.
  if (!job.ratchets || isStep(job)) return undefined;
  const label = `first-run-${result.rounds}-ratchets`;
  const on = (commit: string, ratchets: RatchetSpec[]): Promise<VerifyResult> =>
    measure(worker, { ...job, ratchets, id: `${job.id}-ratchets` }, { commit, label }, signal);

  const { failure, readings = {} } = await on(work, job.ratchets);
  if (failure) return setupFailed(failure);
  const { moves, slip } = await holdRatchets(worker.stores, {
    ratchets: job.ratchets,
    parent: { commit: job.base, readings: job.baseReadings ?? {} },
    change: { commit: work, readings },
    placed: job.task.given,
    measure: async (commit, ratchets) => (await on(commit, ratchets)).readings ?? {},
  });
  result.ratchets = moves;
  return slip && ending('failed', 'ratchet', `After the agent's change, ${slip.what}.`, slip.excerpt);
}
