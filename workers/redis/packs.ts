import type { Git } from '../git/git.ts';
import type { AttemptJob, VerifyJob } from '../protocol/jobs.ts';

/** `wanted` with their history, less what `known` brings. */
export async function pack(git: Git, wanted: string[], known: string[]): Promise<Buffer> {
  const input = [...wanted, ...known.map((commit) => `^${commit}`), ''].join('\n');
  return (await git.run(['pack-objects', '--quiet', '--revs', '--stdout', '--delta-base-offset'], { input })).stdout;
}

/** The commits that a job needs beyond the target's history. */
export function ownCommits(job: AttemptJob | VerifyJob): string[] {
  const named = 'start' in job ? [job.start.commit, job.carried?.commit, job.buildsOn?.commit] : [job.commit];
  return named.filter((commit) => commit !== undefined).filter((commit) => commit !== job.base);
}
