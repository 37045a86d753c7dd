import type { JobControl, VerifyJob, VerifyResult } from '../protocol/jobs.ts';
import { atSite, type Bench } from './bench.ts';

/** Runs the checks on one commit, in a fresh checkout and a sandbox that no agent has touched. */
export function verify(bench: Bench, job: VerifyJob, { signal }: JobControl): Promise<VerifyResult> {
  return atSite(bench, job, { commit: job.commit, branch: 'nightjar' }, async (site) => {
    const checks = site.checks(job.label, signal);
    checks.note(`checking ${job.commit}`);
    const result = await checks.inOrder(job);
    checks.note(`${job.commit} ${result.failure ? 'failed' : 'passed'}`);
    return result;
  });
}
