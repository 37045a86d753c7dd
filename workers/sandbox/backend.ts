// What `supervised` needs from each kind of sandbox.

import { Fault } from '../protocol/faults.ts';
import type { Relay } from './relay/relay.ts';
import type { Command, Sandbox, Sandboxes, SandboxRequest } from './sandbox.ts';

export type Stream = 'stdout' | 'stderr';
export type StopSignal = 'SIGINT' | 'SIGTERM' | 'SIGKILL';

export interface Launch {
  script: string;
  input: Command['input'];
  env: Record<string, string>;
  network: boolean;
  /** Whether it may use the gateway. */
  online: boolean;
  /** To run beside it, on the same loopback. It must listen before the command starts. */
  relay?: Relay;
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
  gatewayUrl?: string;
  start(launch: Launch): Promise<Running>;
  changedElsewhere?: Sandbox['changedElsewhere'];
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
