import type { Git } from '../../workers/git/git.ts';
import { mergeWork, type Work } from '../../workers/git/trees.ts';
import type { CheckFailure } from '../../workers/protocol/jobs.ts';
import { landingMessage } from '../queue/messages.ts';
import type { Committer } from './committer.ts';
import type { Candidate } from './target.ts';
import type { Verifier } from './verifier.ts';

export type Merge = { candidate: Candidate } | { conflicts: string[] };

/** One change, merged onto one parent, and the clean run of the result. */
export class Trial {
  readonly parent: string;
  readonly merge: Promise<Merge>;
  /** Settles after `merge`. With conflicts there is no run, and so no failure. */
  readonly failure: Promise<CheckFailure | undefined>;
  /** Whether it is already known that this candidate will not land as it is. */
  doomed = false;
  /** Never rejects. */
  readonly settled: Promise<void>;
  readonly #cancel = new AbortController();

  /** `parent` is the target's commit `tip`, or a candidate on top of it. */
  constructor(git: Git, committer: Committer, change: { work: Work; verifier: Verifier }, parent: string, tip: string) {
    const { work, verifier } = change;
    const signal = AbortSignal.any([verifier.signal, this.#cancel.signal]);
    this.parent = parent;
    this.merge = mergeWork(git, work, parent).then(async ({ tree, conflicts }) => {
      if (conflicts.length > 0) return { conflicts };
      const message = landingMessage(verifier.task, verifier.attemptId);
      return { candidate: { commit: await committer.commit(tree, parent, message), tree, parent, message } };
    });
    this.failure = this.merge.then(async (merge) =>
      'candidate' in merge ? (await verifier.cleanRun(merge.candidate.commit, tip, signal)).failure : undefined,
    );
    this.settled = this.failure
      .then(Boolean, () => true)
      .then((doomed) => {
        this.doomed = doomed;
      });
  }

  cancel(): void {
    this.#cancel.abort();
  }
}
