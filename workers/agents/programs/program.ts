// What the runner asks of the adapter for each agent program.
import type { ProgramAgentSpec } from '../../protocol/specs.ts';
import type { Tokens } from '../../protocol/spend.ts';

/** Tokens of one model. `cost` is the program's own figure, where it knows the price. */
export interface Usage {
  model: string | undefined;
  tokens: Tokens;
  cost?: number;
}

export interface Trouble {
  kind: 'key' | 'money' | 'model' | 'usage_limit' | 'provider';
  /** For a person. Nothing is decided by them. */
  words: string;
  retryAt?: number;
}

export type Verdict =
  | { kind: 'answer'; words: string }
  | { kind: 'refused' | 'too_long' | 'over_budget' | 'cut_short' }
  | { kind: 'trouble'; trouble: Trouble };

/** What the events of one run have told so far. */
export interface Account {
  /** The conversation's id. */
  session?: string;
  usage: Usage[];
  /** The ids of tool calls under way. With none, the program is waiting for its provider. */
  tools: Set<string>;
  /** Why it is asking the provider again. */
  retrying?: string;
  /** Set by the closing event. */
  verdict?: Verdict;
}

interface Setting {
  spec: ProgramAgentSpec;
  credential: string;
}

export interface Run {
  /** It finds the prompt on standard input, and prints an event as JSON on each line. */
  script: string;
  env: Record<string, string>;
  /** Enters an event in the account, and ignores one that it does not know. */
  read(event: unknown, account: Account): void;
}

export interface Program {
  title: string;
  /** Its package on npm. */
  package: string;
  /** Starts a conversation, and gives the way to make each run in it. */
  converse(setting: Setting): (round: { resume: string | undefined; costLeft: number | undefined }) => Run;
}

/** Enough for a blip. A longer outage is the scheduler's, which holds back every task at once. */
export const retries = 3;

/** Apart from the usual folders, so that no mounted login or setting is picked up. */
export const stateFolder = '"$HOME/.nightjar"';
