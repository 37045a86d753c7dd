import type { Git } from '../../workers/git/git.ts';
import { changesBetween } from '../../workers/git/trees.ts';
import type { AttemptJob, AttemptResult } from '../../workers/protocol/jobs.ts';
import { failureOf } from '../../workers/protocol/outcomes.ts';

/** Whether a job failed as it would with an agent that is out of order. The breaker counts these. */
export async function didNoWork(git: Git, job: AttemptJob, { outcome, work, credit }: AttemptResult): Promise<boolean> {
  const failure = outcome && failureOf(outcome);
  if (failure?.reason !== 'no_changes' && failure?.reason !== 'test_failed') return false;
  if (!work || (failure.crash && !credit?.fixed)) return true;
  // Agent programs keep their history and caches in dot-files.
  const changes = await changesBetween(git, job.carried?.tree ?? job.start.tree, work);
  return changes.every(({ path }) => /(^|\/)\./.test(path));
}
