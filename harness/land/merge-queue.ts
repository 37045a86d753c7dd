import { settlesWithin } from '../../workers/lib/clock.ts';
import { Mutex } from '../../workers/lib/concurrency.ts';
import type { BatchContext } from './batch.ts';
import { Batcher } from './batcher.ts';
import type { CleanRun, CleanRunResult, Merge } from './clean-run.ts';
import type { Destination } from './destination.ts';
import type { MergeResult, Submission } from './submission.ts';
import { slowRun } from './submission.ts';

interface QueuedChange extends Submission {
  /** The last is the current one. The others were cancelled and may still be winding down. */
  runs: SpeculativeRun[];
  /** Present once it has ended as a member of a batch. */
  ended?: { result: MergeResult } | { error: unknown };
}

/**
 * Changes land one by one, in the order they came. Their clean runs do not wait for that: each starts at once on top
 * of those ahead of it, and is started again if one of those drops out. With `batch`, they wait and share a run instead.
 */
export class MergeQueue {
  readonly #target: Destination;
  readonly #changes: QueuedChange[] = [];
  readonly #widest: number;
  /** How many clean runs go at once. It halves after a failure, which wastes those behind it, and grows after a merge. */
  #window: number;
  readonly #mutex = new Mutex();
  #stacking: Promise<void> = Promise.resolve();

  readonly #batcher: Batcher<QueuedChange> | undefined;

  constructor(target: Destination, widest: number, context?: BatchContext) {
    const size = context?.project.settings.batch ?? 1;
    this.#target = target;
    this.#batcher = context && size > 1 ? new Batcher(context, target, size) : undefined;
    this.#widest = this.#batcher ? 1 : widest;
    this.#window = this.#widest;
  }

  async submit(submission: Submission): Promise<MergeResult> {
    const change: QueuedChange = { ...submission, runs: [] };
    this.#changes.push(change);
    this.#restack();
    try {
      return await this.#mutex.run(() => this.#takeTurn(change).finally(() => this.#changes.shift()));
    } finally {
      for (const run of change.runs) run.cancel();
      await Promise.all(change.runs.map(({ settled }) => settled));
    }
  }

  async #takeTurn(change: QueuedChange): Promise<MergeResult> {
    if (!change.ended) await this.#batcher?.landTogether(this.#changes);
    if (change.ended && 'error' in change.ended) throw change.ended.error;
    if (change.ended) return change.ended.result;
    const result = await this.#process(change);
    if (result.kind !== 'landed') this.#batcher?.stopHalving();
    return result;
  }

  /** Takes the change at the head of the queue to its result. */
  async #process(change: QueuedChange): Promise<MergeResult> {
    const { cleanRun, onCleanRun, beforeLanding } = change;
    for (;;) {
      cleanRun.checkRunner.signal.throwIfAborted();
      onCleanRun();
      const tip = await this.#target.tip();
      const run = this.#runOn(change, tip.commit);
      this.#restack();

      const merge = await run.merge;
      if ('conflicts' in merge) return { kind: 'conflict', paths: merge.conflicts };
      const { landing } = merge;
      if (landing.tree === tip.tree) return { kind: 'empty' };
      const compared = run.result.then((first) => {
        if (!first) throw new Error('A change that merged has had no clean run.');
        return cleanRun.compare(first, landing, tip);
      });
      const result = (await this.#endsInTime(cleanRun, compared)) ? await compared : undefined;
      if (!result || result.failure || cleanRun.hasSuspects) {
        this.#window = Math.ceil(this.#window / 2);
        // The run is not cancelled: it goes on outside the queue.
        change.runs.splice(change.runs.indexOf(run), 1);
        return { kind: 'undecided', result: compared, landing, tip };
      }

      await this.#target.catchUp?.();
      await beforeLanding(landing, result);
      const advance = await this.#target.advance(landing);
      if (advance.kind === 'moved') continue;
      if (advance.kind === 'landed') this.#window = Math.min(this.#window + 1, this.#widest);
      return { ...advance, landing };
    }
  }

  /** A change that is alone in the queue holds nobody up, however long it takes. */
  async #endsInTime({ checkRunner }: CleanRun, run: Promise<unknown>): Promise<boolean> {
    const time = Math.max(slowRun.least, slowRun.times * (checkRunner.usualTime ?? Number.POSITIVE_INFINITY));
    for (let wait = time; !(await settlesWithin(wait, run)); wait = slowRun.least)
      if (this.#changes.length > 1) return false;
    return true;
  }

  /** Gives each change in the window a clean run on what the target will be if all goes well ahead of it. */
  #restack(): void {
    this.#stacking = this.#stacking.then(async () => {
      const [head, ...behind] = this.#changes.slice(0, this.#window);
      let ahead = head;
      for (const change of behind) {
        const run = ahead?.runs.at(-1);
        const merge = await run?.merge.catch(() => undefined);
        // The queue has moved on meanwhile, and its new head stacks it again.
        if (!run || this.#changes[0] !== head) return;
        const landing = merge && 'landing' in merge && !run.failed ? merge.landing : undefined;
        // Another task's code would run beside them, and its failures go back to an agent.
        if (landing && ahead?.cleanRun.hasHiddenFiles) return;
        this.#runOn(change, landing?.commit ?? run.parent);
        ahead = change;
      }
    });
  }

  #runOn(change: QueuedChange, parent: string): SpeculativeRun {
    const current = change.runs.at(-1);
    if (current?.parent === parent) return current;
    current?.cancel();
    const run = new SpeculativeRun(change.cleanRun, parent, this.#target.lastSeen);
    change.runs.push(run);
    void run.settled.then(() => {
      if (run.failed && change.runs.at(-1) === run) this.#restack();
    });
    return run;
  }
}

/** One change, merged onto one parent, and the clean run of the result. */
class SpeculativeRun {
  readonly parent: string;
  readonly merge: Promise<Merge>;
  /** Settles after `merge`. With conflicts there is no run. */
  readonly result: Promise<CleanRunResult | undefined>;
  /** Never rejects. */
  readonly settled: Promise<void>;
  /** Whether it is already known that this commit will not land as it is. */
  failed = false;
  readonly #cancel = new AbortController();

  /** `parent` is the target's commit `tip`, or a waiting change on top of it. */
  constructor(cleanRun: CleanRun, parent: string, tip: string) {
    const signal = AbortSignal.any([cleanRun.checkRunner.signal, this.#cancel.signal]);
    this.parent = parent;
    this.merge = cleanRun.merge(parent);
    this.result = this.merge.then((merge) =>
      'landing' in merge ? cleanRun.run(merge.landing, tip, signal) : undefined,
    );
    this.settled = this.result.then(
      (result) => {
        this.failed = !result || result.failure !== undefined;
      },
      () => {
        this.failed = true;
      },
    );
  }

  cancel(): void {
    this.#cancel.abort();
  }
}
