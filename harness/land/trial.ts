import type { Merge, Proof, Prover } from './prover.ts';

/** One change, merged onto one parent, and the clean run of the result. */
export class Trial {
  readonly parent: string;
  readonly merge: Promise<Merge>;
  /** Settles after `merge`. With conflicts there is no run. */
  readonly proof: Promise<Proof | undefined>;
  /** Never rejects. */
  readonly settled: Promise<void>;
  /** Whether it is already known that this candidate will not land as it is. */
  doomed = false;
  readonly #cancel = new AbortController();

  /** `parent` is the target's commit `tip`, or a candidate on top of it. */
  constructor(prover: Prover, parent: string, tip: string) {
    const signal = AbortSignal.any([prover.verifier.signal, this.#cancel.signal]);
    this.parent = parent;
    this.merge = prover.merge(parent);
    this.proof = this.merge.then((merge) =>
      'candidate' in merge ? prover.run(merge.candidate, tip, signal) : undefined,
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
