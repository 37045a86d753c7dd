// What a script sees and what it may answer, the same for every API.

import type { IncomingHttpHeaders } from 'node:http';
import type { ApiName } from '../../../workers/protocol/providers.ts';
import type { Tokens } from '../../../workers/protocol/spend.ts';

export interface ScriptedRequest {
  api: ApiName;
  model: string;
  system: string;
  /** What the user has said so far. The first is the task's prompt; each repair round adds one. */
  texts: string[];
  /** Every tool result so far. */
  results: string[];
  /** The names of the tools on offer. */
  tools: string[];
  /** How many replies this conversation has had: 0 in its first request. */
  turns: number;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
}

export interface ScriptedReply {
  text?: string;
  thinking?: string;
  /** Arguments given as a string are sent as they are, JSON or not. Only Responses has freeform tools. */
  calls?: { name: string; arguments: Record<string, unknown> | string; isFreeform?: true }[];
  /** Milliseconds between the events of the stream. */
  pace?: number;
  /** Default: a token for every four characters, none of them cached. */
  usage?: Partial<Tokens>;
  stop?: 'cut_off' | 'refused';
  /** An HTTP error instead of a reply. */
  error?: ScriptedError;
  /** Breaks the stream before its end. `flat_error` and `failed` differ from `error` only in Responses. */
  broken?: 'error' | 'flat_error' | 'failed' | 'early_end' | 'cut' | 'stall';
  /** The code of that error in Responses. Default: `server_error`. */
  code?: string;
}

export interface ScriptedError {
  status: number;
  type?: string;
  code?: string;
  message?: string;
  headers?: Record<string, string>;
  /** In place of the API's usual JSON. */
  body?: unknown;
}

export type Script = (request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>;

/** A scripted reply with its blanks filled in. */
export interface Answer extends Pick<ScriptedReply, 'text' | 'thinking' | 'stop'> {
  id: string;
  model: string;
  calls: { id: string; name: string; arguments: string; isFreeform?: true }[];
  usage: Tokens;
}

/** One piece of a conversation's history. */
export type Part =
  | { kind: 'user' | 'assistant'; text: string }
  | { kind: 'call'; id: string }
  | { kind: 'result'; id: string; text: string };

export type StreamEvent = { type?: string; [field: string]: unknown } | '[DONE]';

export interface Format {
  /** Throws at a request that the real API would reject. */
  read(body: unknown): { model: string; system: string; tools: string[]; parts: Part[] };
  /** `closing` holds the events that mark a reply as whole. */
  stream(answer: Answer): { opening: StreamEvent[]; closing: StreamEvent[] };
  errorBody(error: ScriptedError): object;
  errorEvent(reply: Pick<ScriptedReply, 'broken' | 'code'>): StreamEvent;
}

/** Text in two pieces, so that a client has to put them together. */
export function halves(text: string): string[] {
  const middle = Math.ceil(text.length / 2);
  return [text.slice(0, middle), text.slice(middle)];
}
