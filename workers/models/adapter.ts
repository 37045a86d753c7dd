// What a conversation looks like whatever the provider, and what the adapter for an API must supply.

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

/** Our side of one exchange: a result for each call in the last reply, then any text. */
export interface Turn {
  results: ToolResult[];
  text?: string;
}

export interface Reply {
  text: string;
  calls: ToolCall[];
  /**
   * Only after `done` are the calls sure to be whole. After `too_long` the conversation cannot go on.
   * `refused` is the model's choice, and `blocked` is the provider's.
   */
  stop: 'done' | 'cut_off' | 'paused' | 'refused' | 'blocked' | 'too_long';
  /** With `too_long`: how many tokens the server takes, if it has shown that. */
  window?: number;
  /** The server dropped a part of the prompt without saying so. This is the sentence for the user. */
  truncation?: string;
  tokens: Tokens | null;
}

/** Fixed for the length of a conversation: providers refuse, or stop caching, one whose start has changed. */
export interface ConversationSetup {
  spec: ModelAgentSpec;
  system: string;
  tools: ToolSchema[];
}

export interface AdapterSetup extends ConversationSetup {
  key: string | undefined;
  headers: Record<string, string>;
  maxOutput: number;
}

/** The `fetch` and the signal that one request must use. */
export interface Transport {
  fetch: typeof fetch;
  signal: AbortSignal;
}

/** `Item` is the API's own unit of history. */
export interface ApiAdapter<Item> {
  encode(turn: Turn): Item[];
  /** Rejects unless the stream came to its proper end. `items` is the reply as it must be sent back. */
  request(history: Item[], transport: Transport): Promise<{ reply: Reply; items: Item[] }>;
}

/**
 * Claude caches a prompt up to each block with this. A marker at the top level of a request would follow the end of
 * the history by itself, but Bedrock refuses that.
 */
export const cacheMarker = { cache_control: { type: 'ephemeral' } } as const;

/** A copy with the marker on its last block. The history keeps none, since a request may have only four. */
export function withCacheMarker<Message extends { content?: unknown }>(message: Message): Message {
  const { content } = message;
  const blocks = Array.isArray(content) ? content : content ? [{ type: 'text', text: content }] : [];
  return blocks.length > 0 ? { ...message, content: blocks.with(-1, { ...blocks.at(-1), ...cacheMarker }) } : message;
}

interface InputDetails {
  cached_tokens?: number | null;
  cache_write_tokens?: number | null;
}

/** OpenAI counts cached tokens inside the input; `Tokens` keeps them apart. */
export function openaiTokens(input: number, output: number, details: InputDetails | null | undefined): Tokens {
  const cache_read = details?.cached_tokens ?? 0;
  const cache_write = details?.cache_write_tokens ?? 0;
  return { input: Math.max(0, input - cache_read - cache_write), output, cache_read, cache_write };
}
