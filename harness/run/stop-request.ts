import { Halt } from '../../workers/protocol/faults.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { RunEnd } from '../log/journal-entry.ts';

/** The two ways to end a run early. */
export class StopRequest {
  /** Set once the run is to end. */
  end: RunEnd | undefined;
  readonly #abort = new AbortController();
  #listener: () => void = () => {};

  /** Aborted by `now`, with the outcome of the attempts that are cut off. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  onChange(listener: () => void): void {
    this.#listener = listener;
  }

  /** Start nothing more, and let what is running finish. */
  finish(detail: string): void {
    this.end ??= { kind: 'stopped', detail };
    this.#listener();
  }

  /** Cut off what is running. Its work is kept, and the next run goes on from it. */
  now(outcome: Extract<Outcome, { message: string }>): void {
    if (this.signal.aborted) return;
    this.end = { kind: outcome.reason === 'stopped' ? 'stopped' : 'fault', detail: outcome.message };
    this.#abort.abort(new Halt(outcome));
    this.#listener();
  }
}
