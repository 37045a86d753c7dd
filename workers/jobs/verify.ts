import type { JobControl, VerifyJob, VerifyResult } from '../protocol/jobs.ts';
import { atSite, type Bench } from './bench.ts';
import { Setup } from './cache/setup.ts';
import { measure } from './measure.ts';

/** Runs the checks on one commit, in a fresh checkout and a sandbox that no agent has touched. */
export function verify(bench: Bench, job: VerifyJob, { signal }: JobControl): Promise<VerifyResult> {
  if (job.ratchets) return measure(bench, job, job, signal);
  return atSite(bench, job, { commit: job.commit }, async (site) => {
    const checks = site.checks(job.label, signal);
    checks.note(`checking ${job.commit}`);
    const setup = new Setup(bench, job, site, job.label, signal);
    const failure = await setup.run(job.commit);
    const result = failure ? { failure, reports: {} } : await checks.inOrder({ ...job, setup: undefined });
    if (result.failure && job.commit === job.base && (await setup.distrust())) {
      result.failure.how += ", with setup's output taken from the cache";
    }
    checks.note(`${job.commit} ${result.failure ? 'failed' : 'passed'}`);
    return result;
  });
}
