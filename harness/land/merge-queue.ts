import { Mutex } from '../../workers/lib/concurrency.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { CleanRun, CleanRunFailure, CleanRunResult, Merge } from './clean-run.ts';
import type { AdvanceResult, Destination, LandingCommit } from './destination.ts';

export interface Submission {
  cleanRun: CleanRun;
  /** Called as each of its clean runs at the head of the queue begins. */
  onCleanRun(): void;
  /** The last word before the branch moves. It throws to stop the landing. */
  beforeLanding(candidate: LandingCommit, proof: CleanRunResult, flaky: boolean): void;
}

export type MergeResult =
  | (Exclude<AdvanceResult, { kind: 'moved' }> & { candidate: LandingCommit })
  | { kind: 'empty' }
  | { kind: 'conflict'; paths: string[] }
  | { kind: 'failed'; shortfall: CleanRunFailure; tip: Commit };

interface Entry extends Submission {
  /** The last is the current one. The others were cancelled and may still be winding down. */
  trials: SpeculativeRun[];
}

/**
 * Changes land one by one, in the order they came. Their clean runs do not wait for that: each starts at once on top
 * of those ahead of it, and is started again if one of those drops out.
 */
export class MergeQueue {
  readonly #target: Destination;
  readonly #entries: Entry[] = [];
  readonly #widest: number;
  /** How many clean runs go at once. It halves after a failure, which wastes those behind it, and grows after a merge. */
  #window: number;
  readonly #line = new Mutex();
  #stacking: Promise<void> = Promise.resolve();

  constructor(target: Destination, widest: number) {
    this.#target = target;
    this.#widest = widest;
    this.#window = widest;
  }

  async submit(submission: Submission): Promise<MergeResult> {
    const entry: Entry = { ...submission, trials: [] };
    this.#entries.push(entry);
    this.#restack();
    try {
      return await this.#line.run(() => this.#judge(entry).finally(() => this.#entries.shift()));
    } finally {
      for (const trial of entry.trials) trial.cancel();
      await Promise.all(entry.trials.map(({ settled }) => settled));
    }
  }

  /** Takes the change at the head of the queue to its verdict. */
  async #judge(entry: Entry): Promise<MergeResult> {
    const { cleanRun, onCleanRun, beforeLanding } = entry;
    for (;;) {
      cleanRun.checkRunner.signal.throwIfAborted();
      onCleanRun();
      const tip = await this.#target.tip();
      const trial = this.#trialOn(entry, tip.commit);
      this.#restack();

      const [merge, first] = await Promise.all([trial.merge, trial.proof]);
      if ('conflicts' in merge) return { kind: 'conflict', paths: merge.conflicts };
      if (!first) throw new Error('A change that merged has had no clean run.');
      const { candidate } = merge;
      if (candidate.tree === tip.tree) return { kind: 'empty' };
      let proof = await cleanRun.compare(first, candidate, tip);
      const flaky = proof.shortfall !== undefined;
      if (flaky) proof = await cleanRun.compare(await cleanRun.run(candidate, tip.commit), candidate, tip);
      if (proof.shortfall) {
        this.#window = Math.ceil(this.#window / 2);
        return { kind: 'failed', shortfall: proof.shortfall, tip };
      }

      await this.#target.catchUp?.();
      beforeLanding(candidate, proof, flaky);
      const advance = await this.#target.advance(candidate);
      if (advance.kind === 'moved') continue;
      if (advance.kind === 'landed') this.#window = Math.min(this.#window + 1, this.#widest);
      return { ...advance, candidate };
    }
  }

  /** Gives each change in the window a trial on what the target will be if all goes well ahead of it. */
  #restack(): void {
    this.#stacking = this.#stacking.then(async () => {
      const [head, ...behind] = this.#entries.slice(0, this.#window);
      let ahead = head;
      for (const entry of behind) {
        const trial = ahead?.trials.at(-1);
        const merge = await trial?.merge.catch(() => undefined);
        // The queue has moved on meanwhile, and its new head stacks it again.
        if (!trial || this.#entries[0] !== head) return;
        const candidate = merge && 'candidate' in merge && !trial.doomed ? merge.candidate : undefined;
        // Another task's code would run beside them, and its failures go back to an agent.
        if (candidate && ahead?.cleanRun.hasHiddenFiles) return;
        this.#trialOn(entry, candidate?.commit ?? trial.parent);
        ahead = entry;
      }
    });
  }

  #trialOn(entry: Entry, parent: string): SpeculativeRun {
    const current = entry.trials.at(-1);
    if (current?.parent === parent) return current;
    current?.cancel();
    const trial = new SpeculativeRun(entry.cleanRun, parent, this.#target.lastSeen);
    entry.trials.push(trial);
    void trial.settled.then(() => {
      if (trial.doomed && entry.trials.at(-1) === trial) this.#restack();
    });
    return trial;
  }
}

/** One change, merged onto one parent, and the clean run of the result. */
export class SpeculativeRun {
  readonly parent: string;
  readonly merge: Promise<Merge>;
  /** Settles after `merge`. With conflicts there is no run. */
  readonly proof: Promise<CleanRunResult | undefined>;
  /** Never rejects. */
  readonly settled: Promise<void>;
  /** Whether it is already known that this candidate will not land as it is. */
  doomed = false;
  readonly #cancel = new AbortController();

  /** `parent` is the target's commit `tip`, or a candidate on top of it. */
  constructor(cleanRun: CleanRun, parent: string, tip: string) {
    const signal = AbortSignal.any([cleanRun.checkRunner.signal, this.#cancel.signal]);
    this.parent = parent;
    this.merge = cleanRun.merge(parent);
    this.proof = this.merge.then((merge) =>
      'candidate' in merge ? cleanRun.run(merge.candidate, tip, signal) : undefined,
    );
    this.settled = this.proof.then(
      (proof) => {
        this.doomed = !proof || proof.shortfall !== undefined;
      },
      () => {
        this.doomed = true;
      },
    );
  }

  cancel(): void {
    this.#cancel.abort();
  }
}
