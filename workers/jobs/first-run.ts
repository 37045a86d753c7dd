import { describeFailure } from '../checks/checks.ts';
import type { Workspace } from '../git/workspace.ts';
import type { AttemptJob } from '../protocol/jobs.ts';
import { type Ending, ending } from '../protocol/outcomes.ts';
import type { Site } from './bench.ts';

/** Judges the work where it was done. What this returns goes back to the agent while repair rounds remain. */
export async function firstRun(
  job: AttemptJob,
  site: Site,
  workspace: Workspace,
  round: number,
  signal: AbortSignal,
): Promise<Ending | undefined> {
  if (!workspace.work) return ending('failed', 'no_changes', 'The agent changed nothing.');

  const unresolved = await workspace.withConflictMarkers(job.carried?.conflicts ?? []);
  if (unresolved.length > 0) {
    return ending('superseded', 'conflict', `Conflict markers are still in ${unresolved.join(', ')}.`);
  }

  const failure = await site
    .checks(`first-run-${round}`, signal)
    .firstFailure({ test: job.task.test, suite: job.suite });
  if (!failure) return undefined;
  await workspace.tidy();
  const reason = failure.check === 'test' ? 'test_failed' : 'suite_failed';
  return ending('failed', reason, `After the agent's change, ${describeFailure(failure)}.`, failure.excerpt);
}
