// Lands changes that wait together as a batch. After a failure it halves the batch, until one change is left to have a
// clean run of its own. Only such a run can fail a task.

import { testsIn } from '../../workers/checks/flaky.ts';
import { settlesWithin } from '../../workers/lib/clock.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { checkFailureOf } from '../../workers/protocol/outcomes.ts';
import type { BatchContext, Batched } from './batch.ts';
import { asOneLanding, runBatch, stackChanges } from './batch.ts';
import type { CleanRunResult } from './clean-run.ts';
import type { Destination } from './destination.ts';
import type { MergeResult, Submission } from './submission.ts';
import { slowRun } from './submission.ts';

interface Member extends Submission {
  ended?: { result: MergeResult } | { error: unknown };
}

export class Batcher<Change extends Member> {
  readonly #context: BatchContext;
  readonly #target: Destination;
  readonly #size: number;
  /** The changes of a batch that failed, which have not landed yet, and the tests that failed there. */
  #failed: { changes: Change[]; tests: string[] } = { changes: [], tests: [] };
  #count = 0;

  constructor(context: BatchContext, target: Destination, size: number) {
    this.#context = context;
    this.#target = target;
    this.#size = size;
  }

  /** The change at fault has been found. */
  stopHalving(): void {
    this.#failed = { changes: [], tests: [] };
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
      const tests = await this.#land(stack, tip);
      if (tests) this.#failed = { changes: stack.map(({ change }) => change), tests };
    }
  }

  #choose(head: Change, queue: readonly Change[]): Change[] {
    const waiting = queue.filter(({ ended }) => !ended);
    const suspects = waiting.filter((change) => this.#failed.changes.includes(change));
    if (!suspects.includes(head)) {
      const canShare = waiting.filter((change) => change.cleanRun.canShare && !suspects.includes(change));
      return canShare[0] === head ? canShare.slice(0, this.#size) : [];
    }
    // All the others have passed without it, so one lucky run must not land it.
    if (suspects.length === 1) head.cleanRun.noteFailed(this.#failed.tests);
    return suspects.slice(0, Math.floor(suspects.length / 2));
  }

  /** If the batch is to be halved, returns the tests that failed, as far as any did. */
  async #land(stack: Batched<Change>[], tip: Commit): Promise<string[] | undefined> {
    const result = await this.#cleanRun(stack, tip);
    if (!result || result.failure) {
      const check = result?.failure && checkFailureOf(result.failure);
      return check && check.check !== 'setup' ? testsIn(check) : [];
    }
    for (const { change, landing } of stack) {
      try {
        change.beforeLanding(landing, result);
      } catch (error) {
        change.ended = { error };
        return undefined;
      }
    }
    try {
      const { kind } = await this.#target.advance(asOneLanding(stack, tip));
      if (kind === 'landed') for (const { change, landing } of stack) change.ended = { result: { kind, landing } };
      return kind === 'in_the_way' ? [] : undefined;
    } catch (error) {
      const outcome = outcomeOf(error);
      if ('refused' in outcome && outcome.refused) return [];
      // A push that was cut off may have gone through, so none of them may simply be tried again.
      for (const { change } of stack) change.ended = { error };
      return undefined;
    }
  }

  /** Undefined if it met a fault or was far slower than usual. One of the changes may be the cause of either. */
  async #cleanRun(stack: Batched<Change>[], tip: Commit): Promise<CleanRunResult | undefined> {
    for (const { change } of stack) change.onCleanRun();
    this.#count += 1;
    const cancel = new AbortController();
    const running = runBatch(this.#context, stack, { tip, number: this.#count, signal: cancel.signal });
    const usual = this.#context.usualTime.longest ?? Number.POSITIVE_INFINITY;
    if (!(await settlesWithin(2 * slowRun.times * usual + stack.length * slowRun.least, running))) cancel.abort();
    return running.catch(() => undefined);
  }
}
