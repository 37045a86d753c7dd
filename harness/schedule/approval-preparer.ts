import { awaitingApproval, prepareApprovals } from '../attempt/prepare-approvals.ts';
import { goodFor } from '../land/last-pass.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';

/** Tests a night's proposals together while nothing else is to be done, once for each target and set of proposals. */
export class ApprovalPreparer {
  readonly #context: RunContext;
  readonly #signal: AbortSignal;
  readonly #onEnd: () => void;
  #running: AbortController | undefined;
  #lastSubject = '';

  constructor(context: RunContext, signal: AbortSignal, onEnd: () => void) {
    this.#context = context;
    this.#signal = signal;
    this.#onEnd = onEnd;
  }

  get isBusy(): boolean {
    return this.#running !== undefined;
  }

  /** Returns whether there was anything to begin. */
  start(statuses: TaskStatus[]): boolean {
    const waiting = awaitingApproval(this.#context, statuses);
    // Under `watch`, passes grow old.
    const period = Math.floor(Date.now() / goodFor);
    const subject = [period, this.#context.target.lastSeen, ...waiting.map(({ proposal }) => proposal?.head)].join();
    if (waiting.length === 0 || subject === this.#lastSubject) return false;
    this.#lastSubject = subject;
    this.#running = new AbortController();
    void prepareApprovals(this.#context, waiting, AbortSignal.any([this.#signal, this.#running.signal]))
      // The approval then makes its own clean run, and meets the trouble itself.
      .catch(() => {})
      .finally(() => {
        if (this.#running?.signal.aborted) this.#lastSubject = '';
        this.#running = undefined;
        this.#onEnd();
      });
    return true;
  }

  stop(): void {
    this.#running?.abort();
  }
}
