// What the door asks of each kind of sandbox.
import { Fault } from '../protocol/outcomes.ts';
import type { Sandboxes, SandboxRequest } from './sandbox.ts';

export type Stream = 'stdout' | 'stderr';
export type StopSignal = 'SIGINT' | 'SIGTERM' | 'SIGKILL';

export interface Launch {
  script: string;
  input: string | Uint8Array | undefined;
  env: Record<string, string>;
  network: boolean;
  onOutput: (stream: Stream, chunk: Buffer) => void;
  /** For a backend that must wait before it can start. */
  throwIfAborted: () => void;
}

export interface Running {
  /** The exit code, once all that the command started has ended and all its output is delivered. */
  exited: Promise<number>;
  /** Signals every process of the command. */
  signal(name: StopSignal): Promise<void>;
}

export interface Backend {
  workspace: string;
  start(launch: Launch): Promise<Running>;
  close(): Promise<void>;
}

export interface BackendRequest extends SandboxRequest {
  /** The private HOME and temporary folder, on the host. */
  home: string;
  tmp: string;
}

export interface Backends extends Pick<Sandboxes, 'fingerprint'> {
  open(request: BackendRequest): Backend;
}

/** One of `sandbox.services` did not come up, or went down. */
export class ServiceFault extends Fault {
  constructor(detail: string, lastOutput: string) {
    super('sandbox', detail, { excerpt: lastOutput });
  }
}

export const HANDSHAKE = String.raw`printf '\0' >&2`;

/** Runs the script in `$0` inside a sandbox, and outlasts the stop signals. */
export const SUPERVISOR = `${HANDSHAKE}; trap : INT TERM; /bin/sh -c "$0" sh`;

/** bwrap and Docker report their own failures as exit codes. Only the supervisor's NUL byte tells them apart. */
export class Handshake {
  readonly #onOutput: Launch['onOutput'];
  #started = false;
  #before = '';

  constructor(onOutput: Launch['onOutput']) {
    this.#onOutput = onOutput;
  }

  readonly onOutput = (stream: Stream, chunk: Buffer): void => {
    const own = !this.#started && stream === 'stderr';
    const mark = own ? chunk.indexOf(0) : -1;
    if (mark >= 0) this.#started = true;
    if (!this.#started) this.#before += chunk.subarray(0, 1000 - Math.min(this.#before.length, 1000));
    if (!own || mark >= 0) this.#onOutput(stream, chunk.subarray(mark + 1));
  };

  confirm(kind: string): void {
    if (this.#started) return;
    throw new Fault('sandbox', `${kind} could not start a command: ${this.#before.trim() || 'it gave no reason'}`);
  }
}
