// What a conversation looks like whatever the provider, and what a wire format must supply to carry one.
import type { ModelAgentSpec } from '../protocol/specs.ts';
import type { Tokens } from '../protocol/spend.ts';

export interface ToolSchema {
  name: string;
  description: string;
  parameters: { type: 'object'; [keyword: string]: unknown };
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them, which need not be JSON. */
  arguments: string;
}

export interface ToolResult {
  id: string;
  text: string;
  failed: boolean;
}

/** Our side of one exchange: a result for each call in the last reply, then any words. */
export interface Turn {
  results: ToolResult[];
  text?: string;
}

export interface Reply {
  text: string;
  calls: ToolCall[];
  /** Only after `done` are the calls sure to be whole. After `too_long` the conversation cannot go on. */
  stop: 'done' | 'cut_off' | 'paused' | 'refused' | 'too_long';
  tokens: Tokens | null;
}

/** Fixed for the length of a conversation: providers refuse, or stop caching, one whose start has changed. */
export interface Opening {
  spec: ModelAgentSpec;
  system: string;
  tools: ToolSchema[];
}

export interface WireSetup extends Opening {
  key: string | undefined;
  maxOutput: number;
}

/** How one request travels. */
export interface Line {
  fetch: typeof fetch;
  signal: AbortSignal;
}

/** `Item` is the format's own unit of history. */
export interface Wire<Item> {
  encode(turn: Turn): Item[];
  /** Rejects unless the stream came to its proper end. `said` is the reply as it must be sent back. */
  exchange(history: Item[], line: Line): Promise<{ reply: Reply; said: Item[] }>;
}
