import { settlesWithin } from '../../workers/lib/clock.ts';
import { Mutex } from '../../workers/lib/concurrency.ts';
import type { CleanRun, CleanRunResult, Merge } from './clean-run.ts';
import type { AdvanceResult, Destination, LandingCommit } from './destination.ts';
import type { Undecided } from './flaky-or-failed.ts';

/** A clean run holds up those behind it for this many times the usual time, and at least the least, in milliseconds. */
const patience = { times: 3, least: 5000 };

export interface Submission {
  cleanRun: CleanRun;
  /** Called as each of its clean runs at the head of the queue begins. */
  onCleanRun(): void;
  /** Called just before the branch moves. It throws to stop the landing. */
  beforeLanding(landing: LandingCommit, result: CleanRunResult): void;
}

export type MergeResult =
  | (Exclude<AdvanceResult, { kind: 'moved' }> & { landing: LandingCommit })
  | { kind: 'empty' }
  | { kind: 'conflict'; paths: string[] }
  /** Its clean run failed, is far slower than usual, or cannot be trusted without repeats. */
  | ({ kind: 'undecided' } & Undecided);

interface QueuedChange extends Submission {
  /** The last is the current one. The others were cancelled and may still be winding down. */
  runs: SpeculativeRun[];
}

/**
 * Changes land one by one, in the order they came. Their clean runs do not wait for that: each starts at once on top
 * of those ahead of it, and is started again if one of those drops out.
 */
export class MergeQueue {
  readonly #target: Destination;
  readonly #changes: QueuedChange[] = [];
  readonly #widest: number;
  /** How many clean runs go at once. It halves after a failure, which wastes those behind it, and grows after a merge. */
  #window: number;
  readonly #mutex = new Mutex();
  #stacking: Promise<void> = Promise.resolve();

  constructor(target: Destination, widest: number) {
    this.#target = target;
    this.#widest = widest;
    this.#window = widest;
  }

  async submit(submission: Submission): Promise<MergeResult> {
    const change: QueuedChange = { ...submission, runs: [] };
    this.#changes.push(change);
    this.#restack();
    try {
      return await this.#mutex.run(() => this.#process(change).finally(() => this.#changes.shift()));
    } finally {
      for (const run of change.runs) run.cancel();
      await Promise.all(change.runs.map(({ settled }) => settled));
    }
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
      beforeLanding(landing, result);
      const advance = await this.#target.advance(landing);
      if (advance.kind === 'moved') continue;
      if (advance.kind === 'landed') this.#window = Math.min(this.#window + 1, this.#widest);
      return { ...advance, landing };
    }
  }

  /** A change that is alone in the queue holds nobody up, however long it takes. */
  async #endsInTime({ checkRunner }: CleanRun, run: Promise<unknown>): Promise<boolean> {
    const time = Math.max(patience.least, patience.times * (checkRunner.usualTime ?? Number.POSITIVE_INFINITY));
    for (let wait = time; !(await settlesWithin(wait, run)); wait = patience.least)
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
