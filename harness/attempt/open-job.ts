import type { AttemptJob, AttemptResult, Dispatcher, JobControl } from '../../workers/protocol/jobs.ts';
import type { Failure } from '../../workers/protocol/outcomes.ts';

/** A job whose agent stays at hand while its work is in the clean run, so that a failure there is a repair round. */
export class OpenJob {
  /** Whether it had a repair round left when it last offered its work. */
  canRepair = false;
  readonly #ended: Promise<AttemptResult>;
  #onOffer: (result: AttemptResult) => void = () => {};
  #answer: ((failure: Failure | undefined) => void) | undefined;
  /** The work that it first offers, or how it ended without any. */
  readonly first: Promise<AttemptResult>;

  constructor(dispatcher: Dispatcher, job: AttemptJob, control: JobControl) {
    const offer: JobControl['offer'] = (result, canRepair) =>
      new Promise((answer) => {
        this.canRepair = canRepair;
        this.#answer = answer;
        this.#onOffer(result);
      });
    this.#ended = dispatcher.attempt(job, { ...control, offer });
    this.first = this.#next();
  }

  get isWaiting(): boolean {
    return this.#answer !== undefined;
  }

  /** Resolves to the work that it offers next, or to how it ended. */
  sendBack(failure: Failure): Promise<AttemptResult> {
    const next = this.#next();
    this.#tell(failure);
    return next;
  }

  /** Resolves once its workspace is gone. */
  async close(): Promise<void> {
    this.#tell(undefined);
    await Promise.allSettled([this.#ended]);
  }

  #next(): Promise<AttemptResult> {
    return new Promise((resolve, reject) => {
      this.#onOffer = resolve;
      this.#ended.then(resolve, reject);
    });
  }

  #tell(failure: Failure | undefined): void {
    this.#answer?.(failure);
    this.#answer = undefined;
  }
}
