// Reads the tokens, the model and any error out of a reply as it passes. All APIs are read alike.

import { StringDecoder } from 'node:string_decoder';
import { z } from 'zod';
import { isRecord, parseJson } from '../lib/json.ts';
import { Fault } from '../protocol/faults.ts';
import type { ApiName } from '../protocol/providers.ts';
import type { Tokens } from '../protocol/spend.ts';
import { openaiTokens } from './adapter.ts';

const count = z.number().nonnegative().optional().catch(undefined);
const details = z.object({ cached_tokens: count, cache_write_tokens: count }).nullish().catch(undefined);
const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  prompt_tokens: count,
  completion_tokens: count,
  input_tokens_details: details,
  prompt_tokens_details: details,
});
const partSchema = z.object({
  model: z.string().optional().catch(undefined),
  usage: usageSchema.nullish().catch(undefined),
  error: z.unknown().optional(),
});
/** Gemini's, under the names that the others use. It counts thoughts and its own tools' results apart. */
const geminiSchema = z
  .object({
    modelVersion: z.string().optional().catch(undefined),
    promptFeedback: z.object({ blockReason: z.string() }).optional().catch(undefined),
    usageMetadata: z.record(z.string(), count).catch({}),
  })
  .transform(({ modelVersion, promptFeedback, usageMetadata: counts }) => ({
    model: modelVersion,
    error: promptFeedback && {
      code: 'content_filter',
      message: `The prompt was blocked: ${promptFeedback.blockReason}`,
    },
    usage: {
      input_tokens: (counts.promptTokenCount ?? 0) + (counts.toolUsePromptTokenCount ?? 0),
      output_tokens: (counts.candidatesTokenCount ?? 0) + (counts.thoughtsTokenCount ?? 0),
      input_tokens_details: counts.cachedContentTokenCount && { cached_tokens: counts.cachedContentTokenCount },
    },
  }));
/** Messages and Responses put the reply's own fields under one of these, in some events. */
const eventSchema = partSchema.extend({
  message: partSchema.optional().catch(undefined),
  response: partSchema.optional().catch(undefined),
});

const closing =
  /"(?:message_stop|response\.(?:completed|incomplete))"|^ ?\[DONE\]|"(?:finish_reason|finishReason|blockReason)": ?"/;
/** The fields that hold what the model writes. */
const written = /^(text|delta|content|refusal|thinking|reasoning(_content|_text)?|partial_json|arguments|args)$/;
/** These events of Responses repeat the request, or what has been streamed. */
const repeats = /\.done$|^response\.\w+$/;

/** In characters. The longest reply of any model, as one event, takes a small part of this. */
export const largestEvent = 8_000_000;

export class ReplyReader {
  model: string | undefined;
  /** One that came in mid-stream. */
  error: unknown;
  /** Whether the stream came to its closing event, or a reply that is no stream to its end. */
  isWhole = false;
  /** Of what the model wrote. */
  textBytes = 0;
  readonly #api: ApiName;
  readonly #decoder = new StringDecoder();
  /** The event under way, and its last characters, in which its end may have begun. */
  #open = { text: '', tail: '' };
  #usage: z.infer<typeof usageSchema> | undefined;

  constructor(api: ApiName) {
    this.#api = api;
  }

  /** Returns the events that this piece completes. Each byte is looked at a fixed number of times. */
  read(chunk: Uint8Array): string[] {
    const piece = this.#decoder.write(chunk);
    const { tail } = this.#open;
    const events: string[] = [];
    let from = 0;
    for (const end of (tail + piece).matchAll(/\r?\n\r?\n/g)) {
      const to = end.index + end[0].length - tail.length;
      events.push(this.#add(piece.slice(from, to)));
      this.#open = { text: '', tail: '' };
      from = to;
    }
    this.#add(piece.slice(from));
    for (const event of events) this.#readEvent(event);
    return events;
  }

  /** Returns what followed the last event. For a reply that is no stream, that is all of it. */
  end(): string {
    const { text } = this.#open;
    this.#open = { text: '', tail: '' };
    this.#readEvent(text);
    return text;
  }

  #add(piece: string): string {
    const { text, tail } = this.#open;
    if (text.length + piece.length > largestEvent) {
      this.textBytes += largestEvent;
      this.#open = { text: '', tail: '' };
      throw new Fault(
        'provider',
        `The provider sent an event of more than ${largestEvent / 1e6} MB, which is the limit.`,
      );
    }
    this.#open = { text: text + piece, tail: (tail + piece.slice(-3)).slice(-3) };
    return this.#open.text;
  }

  #readEvent(event: string): void {
    if (event.trimStart().startsWith('{')) {
      const json = this.#readData(event);
      this.isWhole ||= json !== undefined;
    } else if (event.trimStart().startsWith('[')) {
      // Gemini streams one list, unless it is asked for events.
      for (const each of [parseJson(event) ?? []].flat()) this.#readData(JSON.stringify(each));
    } else for (const line of event.split('\n')) if (line.startsWith('data:')) this.#readData(line.slice(5));
  }

  #readData(data: string): unknown {
    const json = parseJson(data);
    this.isWhole ||= (json !== undefined || data.includes('[DONE]')) && closing.test(data);
    if (!isRecord(json)) return undefined;
    if (!repeats.test(String(json.type))) this.textBytes += bytesWritten(json);
    // Most events hold only text.
    if (!/"usage(Metadata)?":\s*\{|"error"|"blockReason"/.test(data)) return json;
    const event = eventSchema.safeParse(json).data;
    const gemini = this.#api === 'gemini' ? geminiSchema.safeParse(json).data : undefined;
    for (const part of [event, event?.message, event?.response, gemini]) {
      this.model = part?.model ?? this.model;
      this.error = part?.error ?? this.error;
      const known = Object.entries(part?.usage ?? {}).filter(([, value]) => value);
      if (known.length > 0) this.#usage = { ...this.#usage, ...Object.fromEntries(known) };
    }
    if (json.type === 'error') this.error ??= json;
    return json;
  }

  get tokens(): Tokens | undefined {
    const usage = this.#usage;
    if (!usage) return undefined;
    const [input, output] = [
      usage.input_tokens ?? usage.prompt_tokens ?? 0,
      usage.output_tokens ?? usage.completion_tokens ?? 0,
    ];
    if (this.#api !== 'messages')
      return openaiTokens(input, output, usage.input_tokens_details ?? usage.prompt_tokens_details);
    return {
      input,
      output,
      cache_read: usage.cache_read_input_tokens ?? 0,
      cache_write: usage.cache_creation_input_tokens ?? 0,
    };
  }
}

function bytesWritten(value: unknown, field = '', depth = 0): number {
  if (typeof value === 'string') return written.test(field) ? Buffer.byteLength(value) : 0;
  if (typeof value !== 'object' || value === null || depth > 8) return 0;
  return Object.entries(value).reduce(
    (sum, [name, part]) => sum + bytesWritten(part, field === 'args' ? field : name, depth + 1),
    0,
  );
}
