// Which changes share a clean run. After a failure a batch is halved, until one change is left to have a clean run of
// its own. Only such a run can fail a task.

import { runsTests, testsIn } from '../../workers/checks/flaky.ts';
import { checkFailureOf } from '../../workers/protocol/outcomes.ts';
import { largestBatch } from '../settings/settings-schema.ts';
import type { BatchResult, Stacked } from './batch.ts';
import type { Submission } from './submission.ts';

/** What is known of a batch that did not land. */
interface Failed<Change> {
  /** The fault is with one of these, or was chance. */
  suspects: Stacked<Change>[];
  /** Those that failed on the commit of the last suspect, as far as any did. */
  tests: string[];
  /** They are that change's own, so there is nothing to halve. */
  isLast: boolean;
}

export class Grouping<Change extends Pick<Submission, 'cleanRun'>> {
  readonly #size: number;
  #failed: Failed<Change> | undefined;

  /** Approved changes share a run whatever the `size`, since a person is waiting. */
  constructor(size: number) {
    this.#size = size;
  }

  /** The group that `first` leads, of those that are waiting. */
  choose(first: Change, waiting: readonly Change[]): Change[] {
    const failed = this.#failed;
    const suspects = this.#suspects(waiting);
    const { isApproved, canShare } = first.cleanRun;
    if (!failed || !suspects.includes(first)) {
      const fits = (change: Change): boolean =>
        change.cleanRun.canShare && change.cleanRun.isApproved === isApproved && !suspects.includes(change);
      return canShare ? waiting.filter(fits).slice(0, isApproved ? largestBatch : this.#size) : [first];
    }
    if (suspects.length > 1) return suspects.slice(0, failed.isLast ? -1 : Math.floor(suspects.length / 2));
    // All the others have passed without it.
    first.cleanRun.noteFailedInBatch(failed.suspects.at(-1)?.landing.tree, failed.tests);
    return [first];
  }

  /** Without a result, the batch was too slow, met a fault, or could not be put on the target. */
  noteFailed(stack: Stacked<Change>[], { failure, member }: Partial<BatchResult> = {}): void {
    // A run with the base's tests was made on another tree.
    const check = failure && failure.reason !== 'tampered' && checkFailureOf(failure);
    const tests = check && runsTests(check.check) ? testsIn(check) : [];
    const isLast = member !== undefined;
    this.#failed = { suspects: isLast ? stack.slice(0, member + 1) : stack, tests, isLast };
  }

  /** The change at fault has been found. */
  stopHalving(): void {
    this.#failed = undefined;
  }

  isHalving(waiting: readonly Change[]): boolean {
    return this.#suspects(waiting).length > 0;
  }

  #suspects(waiting: readonly Change[]): Change[] {
    return waiting.filter((each) => this.#failed?.suspects.some(({ change }) => change === each));
  }
}
