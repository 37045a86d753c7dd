// The shell that Docker and bubblewrap put around a command, and the handshake that shows that it started.
import { Fault } from '../protocol/faults.ts';
import type { Launch, Stream } from './backend.ts';

export const sendHandshake = String.raw`printf '\0' >&2`;

/** Runs the script in `$0` inside a sandbox, and outlasts the stop signals. */
export const supervisor = `${sendHandshake}; trap : INT TERM; /bin/sh -c "$0" sh`;

/** Enough of what was printed before the handshake to tell why none came. */
const longestReason = 1000;

/** bwrap and Docker report their own failures as exit codes. Only the supervisor's NUL byte tells them apart. */
export class Handshake {
  readonly #onOutput: Launch['onOutput'];
  #started = false;
  #before = '';

  constructor(onOutput: Launch['onOutput']) {
    this.#onOutput = onOutput;
  }

  readonly onOutput = (stream: Stream, chunk: Buffer): void => {
    if (this.#started) {
      this.#onOutput(stream, chunk);
      return;
    }
    const mark = stream === 'stderr' ? chunk.indexOf(0) : -1;
    if (mark >= 0) this.#started = true;
    else this.#before += chunk.subarray(0, Math.max(longestReason - this.#before.length, 0));
    // Until the mark, standard error is bwrap's or Docker's own.
    if (this.#started || stream === 'stdout') this.#onOutput(stream, chunk.subarray(mark + 1));
  };

  /** What was printed, if the handshake has not come. */
  get failure(): string | undefined {
    return this.#started ? undefined : this.#before;
  }

  confirm(kind: string): void {
    if (this.#started) return;
    throw new Fault('sandbox', `${kind} could not start a command: ${this.#before.trim() || 'it gave no reason'}`);
  }
}
