// Lands changes that wait together as a batch. After a failure it halves the batch, until one change is left to have a
// clean run of its own. Only such a run can fail a task.

import { runsTests, testsIn } from '../../workers/checks/flaky.ts';
import { settlesWithin } from '../../workers/lib/clock.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { checkFailureOf } from '../../workers/protocol/outcomes.ts';
import type { BatchContext, Batched, BatchResult } from './batch.ts';
import { asOneLanding, runBatch, stackChanges } from './batch.ts';
import type { Destination } from './destination.ts';
import type { MergeResult, Submission } from './submission.ts';
import { slowRun } from './submission.ts';

interface Member extends Submission {
  ended?: { result: MergeResult } | { error: unknown };
}

/** What is known of a batch that did not land. */
interface Failed<Change> {
  /** The fault is with one of these, or was chance. */
  suspects: Batched<Change>[];
  /** Those that failed on the commit of the last suspect, as far as any did. */
  tests: string[];
  /** They are that change's own, so there is nothing to halve. */
  isLast?: boolean;
}

export class Batcher<Change extends Member> {
  readonly #context: BatchContext;
  readonly #target: Destination;
  readonly #size: number;
  #failed: Failed<Change> | undefined;
  #count = 0;

  constructor(context: BatchContext, target: Destination, size: number) {
    this.#context = context;
    this.#target = target;
    this.#size = size;
  }

  /** The change at fault has been found. */
  stopHalving(): void {
    this.#failed = undefined;
  }

  /** Marks those that land as `ended`. If the head of the queue is not among them, it is to go on alone. */
  async landTogether(queue: readonly Change[]): Promise<void> {
    const [head] = queue;
    while (head && !head.ended) {
      const chosen = this.#choose(head, queue);
      if (chosen.length < 2) return;
      const tip = await this.#target.tip();
      const stack = await stackChanges(this.#context.project, chosen, tip);
      if (stack.length < 2) return;
      this.#failed = (await this.#land(stack, tip)) ?? this.#failed;
    }
  }

  #choose(head: Change, queue: readonly Change[]): Change[] {
    const waiting = queue.filter(({ ended }) => !ended);
    const failed = this.#failed;
    const suspects = waiting.filter((each) => failed?.suspects.some(({ change }) => change === each));
    if (!failed || !suspects.includes(head)) {
      const canShare = waiting.filter((change) => change.cleanRun.canShare && !suspects.includes(change));
      return canShare[0] === head ? canShare.slice(0, this.#size) : [];
    }
    // All the others have passed without it.
    if (suspects.length === 1) head.cleanRun.noteFailedInBatch(failed.suspects.at(-1)?.landing.tree, failed.tests);
    return suspects.slice(0, failed.isLast ? -1 : Math.floor(suspects.length / 2));
  }

  /** Returns something if the batch is to be split. */
  async #land(stack: Batched<Change>[], tip: Commit): Promise<Failed<Change> | undefined> {
    const result = await this.#cleanRun(stack, tip);
    if (!result || result.failure) {
      const { failure, member } = result ?? {};
      // A run with the base's tests was made on another tree.
      const check = failure && failure.reason !== 'tampered' && checkFailureOf(failure);
      const tests = check && runsTests(check.check) ? testsIn(check) : [];
      return member === undefined
        ? { suspects: stack, tests }
        : { suspects: stack.slice(0, member + 1), tests, isLast: true };
    }
    for (const { change, landing } of stack) {
      try {
        await change.beforeLanding(landing, result);
      } catch (error) {
        change.ended = { error };
        return undefined;
      }
    }
    try {
      const { kind } = await this.#target.advance(asOneLanding(stack, tip));
      if (kind === 'landed') for (const { change, landing } of stack) change.ended = { result: { kind, landing } };
      return kind === 'in_the_way' ? { suspects: stack, tests: [] } : undefined;
    } catch (error) {
      const outcome = outcomeOf(error);
      if ('refused' in outcome && outcome.refused) return { suspects: stack, tests: [] };
      // A push that was cut off may have gone through, so none of them may simply be tried again.
      for (const { change } of stack) change.ended = { error };
      return undefined;
    }
  }

  /** Undefined if it met a fault or was far slower than usual. One of the changes may be the cause of either. */
  async #cleanRun(stack: Batched<Change>[], tip: Commit): Promise<BatchResult | undefined> {
    for (const { change } of stack) change.onCleanRun();
    this.#count += 1;
    const cancel = new AbortController();
    const running = runBatch(this.#context, stack, { tip, number: this.#count, signal: cancel.signal });
    const usual = this.#context.usualTime.longest ?? Number.POSITIVE_INFINITY;
    if (!(await settlesWithin(2 * slowRun.times * usual + stack.length * slowRun.least, running))) cancel.abort();
    return running.catch(() => undefined);
  }
}
