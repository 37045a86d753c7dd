import type { JobControl, VerifyJob, VerifyResult } from '../protocol/jobs.ts';
import { Setup } from './cache/setup.ts';
import { type WorkerContext, withCheckout } from './checkout.ts';
import { measure } from './measure.ts';

/** Runs the checks on one commit, in a fresh checkout and a sandbox that no agent has touched. */
export function verify(worker: WorkerContext, job: VerifyJob, { signal }: JobControl): Promise<VerifyResult> {
  if (job.ratchets) return measure(worker, job, job, signal);
  return withCheckout(worker, job, { commit: job.commit }, async (checkout) => {
    const checks = checkout.checks(job.label, signal);
    checks.note(`checking ${job.commit}`);
    const setup = new Setup(worker, job, checkout, job.label, signal);
    const failure = await setup.run(job.commit);
    const result = failure ? { failure, reports: {} } : await checks.inOrder({ ...job, setup: undefined });
    if (result.failure && job.commit === job.base && (await setup.distrust())) {
      result.failure.how += ", with setup's output taken from the cache";
    }
    checks.note(`${job.commit} ${result.failure ? 'failed' : 'passed'}`);
    return result;
  });
}
