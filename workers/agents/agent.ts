import type { Gateway } from '../gateway/gateway.ts';
import type { PausableClock } from '../lib/clock.ts';
import type { Redact } from '../lib/redact.ts';
import type { Meter } from '../models/meter.ts';
import type { LimitReached } from '../protocol/outcomes.ts';
import type { AttemptLimits, McpSpec } from '../protocol/specs.ts';
import type { Exit, Sandbox } from '../sandbox/sandbox.ts';
import type { InstructionFile } from './instructions.ts';

/** What an agent has for the length of one attempt. */
export interface AgentContext {
  /** What a `command` agent is told of its task, such as NIGHTJAR_TASK. */
  variables: Record<string, string>;
  sandbox: Sandbox;
  gateway?: Gateway;
  /** For an agent whose requests go through the gateway, which then counts its tokens: what it gets in place of its key. */
  placeholder?: string;
  /** For such an agent: sends `life` while a reply streams, which counts against `idle_time` as output does. */
  signsOfLife?: EventTarget;
  mcp?: McpSpec;
  instructions?: InstructionFile[];
  /** Another sandbox, which sees the workspace but cannot change it. */
  openBeside?: (name: string) => Promise<Sandbox>;
  /** The checkout on the host. It is the agent's to write, so nothing in it can be trusted. */
  hostWorkspace: string;
  /** Runs `setup` again, with a network. Absent when the project has none. */
  runSetup?: () => Promise<Exit>;
  limits: AttemptLimits;
  meter: Meter;
  /** What `agent_time` is measured on. It stands still while the agent waits to ask its provider again. */
  clock: PausableClock;
  /** Tells whoever watches the run why nothing happens. */
  say?: (text: string) => void;
  /** Adds a sentence to the attempt's log line. */
  remark?: (text: string) => void;
  /** The folder on the host for the agent's transcript. */
  evidence: string;
  redact: Redact;
  signal: AbortSignal;
}

export interface Round {
  /** From 1. */
  number: number;
  /** All that an agent with no memory of earlier rounds needs. */
  prompt: string;
  /** Only what is new, for an agent that continues its conversation. Absent in the first round. */
  followUp?: string;
  /** What remains of `agent_time`, in milliseconds. */
  timeLeft: number;
}

/** Why a round ended. None of these says that the work is good: the checks decide that. */
export type RoundEnd =
  | { kind: 'finished'; words: string }
  | { kind: 'gave_up'; reason: string; blocked?: true }
  | { kind: 'timeout' | 'budget'; reached: LimitReached }
  | { kind: 'crashed'; message: string; excerpt: string; missing?: boolean };

export interface Agent {
  /** Rejects with a Fault when the provider or the sandbox fails, and with the signal's reason when aborted. */
  work(round: Round): Promise<RoundEnd>;
}
