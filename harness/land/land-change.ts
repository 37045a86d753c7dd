import type { Commit } from '../../workers/protocol/jobs.ts';
import type { Failure } from '../../workers/protocol/outcomes.ts';
import type { Moves } from '../../workers/protocol/ratchets.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Baseline } from './baseline.ts';
import { flakyOrFailed } from './flaky-or-failed.ts';
import type { MergeQueue } from './merge-queue.ts';
import type { MergeResult, Submission } from './submission.ts';

export type LandResult =
  | Exclude<MergeResult, { kind: 'undecided' }>
  | { kind: 'failed'; failure: Failure; ratchets?: Moves; tests?: TestReport; tip: Commit };

/** Takes a change through the merge queue. One that is in doubt steps out, and joins again once it has passed. */
export async function landChange(queue: MergeQueue, baseline: Baseline, submission: Submission): Promise<LandResult> {
  await submission.cleanRun.prepare();
  for (;;) {
    const result = await queue.submit(submission);
    if (result.kind !== 'undecided') return result;
    const found = await flakyOrFailed(submission.cleanRun, result, baseline);
    if (found && 'fault' in found) return { kind: 'fault', fault: found.fault };
    if (!found) continue;
    const { ratchets, tests } = found.result;
    return { kind: 'failed', failure: found.failure, ratchets, tests, tip: result.tip };
  }
}
