import type { Commit } from '../../workers/protocol/jobs.ts';
import { Turns } from '../../workers/protocol/turns.ts';
import type { Advance, Candidate, Destination } from './destination.ts';
import type { Proof, Prover, Shortfall } from './prover.ts';
import { Trial } from './trial.ts';

export interface Submission {
  prover: Prover;
  /** Called as each of its clean runs at the head of the queue begins. */
  onCleanRun(): void;
  /** The last word before the branch moves. It throws to stop the landing. */
  beforeLanding(candidate: Candidate, proof: Proof, flaky: boolean): void;
}

export type Verdict =
  | (Exclude<Advance, { kind: 'moved' }> & { candidate: Candidate })
  | { kind: 'empty' }
  | { kind: 'conflict'; paths: string[] }
  | { kind: 'failed'; shortfall: Shortfall; tip: Commit };

interface Entry extends Submission {
  /** The last is the current one. The others were cancelled and may still be winding down. */
  trials: Trial[];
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
  readonly #line = new Turns();
  #stacking: Promise<void> = Promise.resolve();

  constructor(target: Destination, widest: number) {
    this.#target = target;
    this.#widest = widest;
    this.#window = widest;
  }

  async submit(submission: Submission): Promise<Verdict> {
    const entry: Entry = { ...submission, trials: [] };
    this.#entries.push(entry);
    this.#restack();
    try {
      return await this.#line.take(() => this.#judge(entry).finally(() => this.#entries.shift()));
    } finally {
      for (const trial of entry.trials) trial.cancel();
      await Promise.all(entry.trials.map(({ settled }) => settled));
    }
  }

  /** Takes the change at the head of the queue to its verdict. */
  async #judge(entry: Entry): Promise<Verdict> {
    const { prover, onCleanRun, beforeLanding } = entry;
    for (;;) {
      prover.verifier.signal.throwIfAborted();
      onCleanRun();
      const tip = await this.#target.tip();
      const trial = this.#trialOn(entry, tip.commit);
      this.#restack();

      const [merge, first] = await Promise.all([trial.merge, trial.proof]);
      if ('conflicts' in merge) return { kind: 'conflict', paths: merge.conflicts };
      if (!first) throw new Error('A change that merged has had no clean run.');
      const { candidate } = merge;
      if (candidate.tree === tip.tree) return { kind: 'empty' };
      let proof = await prover.compare(first, candidate, tip);
      const flaky = proof.shortfall !== undefined;
      if (flaky) proof = await prover.compare(await prover.run(candidate, tip.commit), candidate, tip);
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
        if (candidate && ahead?.prover.hasHiddenFiles) return;
        this.#trialOn(entry, candidate?.commit ?? trial.parent);
        ahead = entry;
      }
    });
  }

  #trialOn(entry: Entry, parent: string): Trial {
    const current = entry.trials.at(-1);
    if (current?.parent === parent) return current;
    current?.cancel();
    const trial = new Trial(entry.prover, parent, this.#target.lastSeen);
    entry.trials.push(trial);
    void trial.settled.then(() => {
      if (trial.doomed && entry.trials.at(-1) === trial) this.#restack();
    });
    return trial;
  }
}
