// All that nightjar knows of an agent program. To add one, write a `Program` and list it in programs.ts.

import type { ProviderError } from '../../models/provider-errors.ts';
import type { ProviderName } from '../../protocol/providers.ts';
import type { McpSpec, ProgramAgentSpec } from '../../protocol/specs.ts';
import type { Tokens } from '../../protocol/spend.ts';

/** Tokens of one model. `cost` is the program's own figure, where it knows the price. */
export interface Usage {
  model: string | undefined;
  tokens: Tokens;
  cost?: number;
  /** It sums up several replies, which were reported one by one before. */
  isTotal?: true;
}

export type RunResult =
  | { kind: 'answer'; words: string }
  | { kind: 'refused' | 'over_budget' | 'cut_short' }
  | { kind: 'error'; error: ProviderError };

/** What the events of one run have reported so far. */
export interface RunState {
  /** The conversation's id. */
  session?: string;
  usage: Usage[];
  /** The ids of tool calls under way. With none, the program is waiting for its provider. */
  runningTools: Set<string>;
  /** Why it is asking the provider again. */
  retrying?: string;
  /** The tool calls that the program itself refused to run. */
  denied: string[];
  /** Set by the closing event. */
  result?: RunResult;
}

export interface Invocation {
  /** It finds the prompt on standard input, and prints an event as JSON on each line. */
  script: string;
  env: Record<string, string>;
  /** A global pattern for events that only show life, and would flood the transcript. */
  omit?: RegExp;
  /** Updates the state from an event. Unknown events are ignored. */
  readEvent(event: unknown, state: RunState): void;
}

export interface Program {
  title: string;
  /** Its package on npm. */
  package: string;
  /** Older versions lack flags or events that nightjar relies on. */
  oldestVersion?: string;
  /** The build argument of docker/Dockerfile that installs it. */
  dockerArgument: string;
  /** Gives its default `key_env`, and its prices. */
  provider: ProviderName;
  /** More variables from which it takes an API key outside nightjar. `doctor` warns of one that no agent uses. */
  otherKeyVariables: string[];
  /** False if it reports only tokens, so that a cost limit needs a known price. */
  reportsCost: boolean;
  /** The files of instructions that it reads unasked: of each list, the first that exists. */
  loads: string[][];
  subscription: {
    title: string;
    /** What the allow-list lets through for it. */
    hosts: string[];
    /** The `key_env` that `init` writes. */
    variable: string;
    /** Tells the user how to set that variable. */
    howToLogIn: string;
    /** False for an API key. Throws a Fault for a login that cannot work. */
    isLogin(spec: ProgramAgentSpec, credential: string): boolean;
  };
  /** Returns a function that makes the invocation for each round of one conversation. */
  startConversation(
    spec: ProgramAgentSpec,
    account: { credential: string; headers: Record<string, string> },
    mcp: McpSpec,
  ): (round: { resume: string | undefined; costLeft: number | undefined; isSandboxed: boolean }) => Invocation;
}

/** Enough for a brief failure. After these the program ends, and nightjar waits and resumes its conversation. */
export const retries = 3;

/** Apart from the usual folders, so that no mounted login or setting is picked up. */
export const stateFolder = '"$HOME/.nightjar"';
