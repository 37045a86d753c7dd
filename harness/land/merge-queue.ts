import type { Git } from '../../workers/git/git.ts';
import type { Work } from '../../workers/git/trees.ts';
import type { CheckFailure, Commit } from '../../workers/protocol/jobs.ts';
import type { Committer } from './committer.ts';
import type { Candidate, Target } from './target.ts';
import { Trial } from './trial.ts';
import type { Verifier } from './verifier.ts';

export interface Change {
  work: Work;
  verifier: Verifier;
  /** Called as each of its clean runs at the head of the queue begins. */
  onCleanRun(): void;
  /** The last word before the branch moves. It throws to stop the landing. */
  beforeLanding(candidate: Candidate, flaky: boolean): void;
}

export type Verdict =
  | { kind: 'landed'; candidate: Candidate }
  | { kind: 'in_the_way'; candidate: Candidate; why: string }
  | { kind: 'conflict'; paths: string[] }
  | { kind: 'failed'; failure: CheckFailure; tip: Commit };

interface Entry {
  change: Change;
  /** The last is the current one. The others were cancelled and may still be winding down. */
  trials: Trial[];
}

/**
 * Changes land one by one, in the order they came. Their clean runs do not wait for that: each starts at once on top
 * of those ahead of it, and is started again if one of those drops out.
 */
export class MergeQueue {
  readonly #git: Git;
  readonly #target: Target;
  readonly #committer: Committer;
  readonly #entries: Entry[] = [];
  readonly #widest: number;
  /** How many clean runs go at once. It halves after a failure, which wastes those behind it, and grows after a merge. */
  #window: number;
  #lastInLine: Promise<unknown> = Promise.resolve();
  #stacking: Promise<void> = Promise.resolve();

  constructor(git: Git, target: Target, committer: Committer, widest: number) {
    this.#git = git;
    this.#target = target;
    this.#committer = committer;
    this.#widest = widest;
    this.#window = widest;
  }

  async submit(change: Change): Promise<Verdict> {
    const entry: Entry = { change, trials: [] };
    this.#entries.push(entry);
    if (this.#entries.length > 1) void this.#restack();
    const verdict = this.#lastInLine.then(() => this.#settle(entry)).finally(() => this.#entries.shift());
    this.#lastInLine = verdict.catch(() => undefined);
    try {
      return await verdict;
    } finally {
      for (const trial of entry.trials) trial.cancel();
      await Promise.all(entry.trials.map(({ settled }) => settled));
    }
  }

  /** Takes the change at the head of the queue to its verdict. */
  async #settle(entry: Entry): Promise<Verdict> {
    const { verifier, onCleanRun, beforeLanding } = entry.change;
    for (;;) {
      verifier.signal.throwIfAborted();
      onCleanRun();
      const tip = await this.#target.tip();
      const trial = this.#trialOn(entry, tip.commit, tip.commit);
      void this.#restack();

      const merge = await trial.merge;
      if ('conflicts' in merge) return { kind: 'conflict', paths: merge.conflicts };
      const { candidate } = merge;
      const flaky = (await trial.failure) !== undefined;
      const failure = flaky && (await verifier.cleanRun(candidate.commit, tip.commit)).failure;
      if (failure) {
        this.#window = Math.ceil(this.#window / 2);
        return { kind: 'failed', failure, tip };
      }

      beforeLanding(candidate, flaky);
      const advance = await this.#target.advance(candidate);
      if (advance.kind === 'moved') continue;
      if (advance.kind === 'landed') this.#window = Math.min(this.#window + 1, this.#widest);
      return { ...advance, candidate };
    }
  }

  /** Gives each change in the window a trial on what the target will be if all goes well ahead of it. */
  #restack(): Promise<void> {
    this.#stacking = this.#stacking.then(async () => {
      const [head, ...behind] = this.#entries.slice(0, this.#window);
      let ahead = head?.trials.at(-1);
      for (const entry of behind) {
        if (!ahead) return;
        const merge = await ahead.merge.catch(() => undefined);
        // The queue has moved on meanwhile, and its new head stacks it again.
        if (this.#entries[0] !== head) return;
        const parent = merge && 'candidate' in merge && !ahead.doomed ? merge.candidate.commit : ahead.parent;
        ahead = this.#trialOn(entry, parent, this.#target.lastSeen);
      }
    });
    return this.#stacking;
  }

  #trialOn(entry: Entry, parent: string, tip: string): Trial {
    const current = entry.trials.at(-1);
    if (current?.parent === parent) return current;
    current?.cancel();
    const trial = new Trial(this.#git, this.#committer, entry.change, parent, tip);
    entry.trials.push(trial);
    void trial.settled.then(() => (trial.doomed && entry.trials.at(-1) === trial ? this.#restack() : undefined));
    return trial;
  }
}
