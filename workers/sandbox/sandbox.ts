import type { Duplex, Readable } from 'node:stream';
import type { Redact } from '../lib/redact.ts';
import type { SandboxSpec } from '../protocol/specs.ts';

export interface Command {
  /** Run by `sh -c` in the workspace. */
  script: string;
  /** Standard input, which is closed after it. A stream keeps it open until the stream ends. */
  input?: string | Uint8Array | Readable;
  /** Variables for this command alone. */
  env?: Record<string, string>;
  /** Whether it has a network under `network: limited` or `allowlist`, and can reach the gateway. */
  online?: boolean;
  /** Milliseconds, not counting time that the machine slept. */
  timeLimit: number;
  /** What `timeLimit` is measured on, if not the awake clock. */
  clock?: () => number;
  /** Milliseconds without any output. */
  idleLimit?: number;
  /** Each `life` event of this counts as output. */
  signsOfLife?: EventTarget;
  /** Ends the command. `run` then rejects with the signal's reason, once nothing is left running. */
  signal: AbortSignal;
  /** A file on the host to which the output is appended, redacted and capped. */
  log?: string;
  /** A global pattern for lines that are left out of the log and of `Exit.output`. */
  omit?: RegExp;
  /** Standard output as it is, neither redacted nor capped. */
  onStdout?: (chunk: Buffer) => void;
  /** Both streams, redacted but not capped. */
  onOutput?: (text: string) => void;
}

export interface Exit {
  /** The exit code, 128 + n after signal n, or the limit that ended the command. */
  status: number | 'timeout' | 'idle';
  /** Both streams, redacted. Long output keeps its start and its end. */
  output: string;
}

/** Runs every command that touches an agent's work. */
export interface Sandbox {
  /** The workspace's path as commands see it. */
  readonly workspace: string;
  readonly spec: SandboxSpec;
  /** Where online commands find the gateway, if it has one. */
  readonly gatewayUrl?: string;
  /**
   * One command at a time. When it settles, all that the command started has ended.
   * Trouble with the sandbox itself is a Fault, never an exit code.
   */
  run(command: Command): Promise<Exit>;
  /** Where commands can write outside the workspace, HOME and /tmp: the paths there that differ from the image. */
  changedElsewhere?: () => Promise<string[]>;
  close(): Promise<void>;
}

/** What a sandbox has to know of its gateway. */
export interface SandboxGateway {
  /** Takes a connection from an online command. */
  accept(socket: Duplex): void;
  /** The hosts that it has refused since it was last asked. */
  takeBlocked(): string[];
  /** More ports of the host's loopback, for online commands alone. */
  readonly ports: number[];
  /** Whether requests for localhost must go to the proxy too, and so never reach a server inside the sandbox. */
  readonly proxiesLoopback: boolean;
}

export interface SandboxRequest {
  /** A folder of this sandbox's own, for its private HOME and the like. The caller removes it after `close`. */
  dir: string;
  /** The checkout on the host. */
  workspace: string;
  /** Host folders to show read-only at the same path. */
  readOnly: string[];
  redact: Redact;
  gateway?: SandboxGateway;
  /** The `dir` of a sandbox that this one runs beside. It shares that one's HOME, and cannot write to the workspace. */
  beside?: string;
}

export interface Sandboxes {
  open(request: SandboxRequest): Promise<Sandbox>;
  /** Changes when the programs that commands find do: the image, or this machine's toolchains. */
  fingerprint(): Promise<string>;
}

export interface SandboxHost {
  spec: SandboxSpec;
  /** A folder for state that belongs to one repository. It also marks that repository's processes and containers. */
  stateDir: string;
  /** Folders that must stay out of reach even if they lie under a system folder or one on PATH. */
  maskedPaths: string[];
  /** Tells the user about a slow step, such as building an image. */
  say: (line: string) => void;
  signal: AbortSignal;
}
