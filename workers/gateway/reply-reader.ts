// Reads the tokens, the model and any error out of a reply as it passes. All three APIs are read alike.

import { z } from 'zod';
import { isRecord, parseJson } from '../lib/json.ts';
import { openaiTokens } from '../models/adapter.ts';
import type { ApiName } from '../protocol/providers.ts';
import type { Tokens } from '../protocol/spend.ts';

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
/** Messages and Responses put the reply's own fields under one of these, in some events. */
const eventSchema = partSchema.extend({
  message: partSchema.optional().catch(undefined),
  response: partSchema.optional().catch(undefined),
});

const closing = /"(?:message_stop|response\.(?:completed|incomplete))"|^data: ?\[DONE\]|"finish_reason": ?"/;

export class ReplyReader {
  model: string | undefined;
  /** One that came in mid-stream. */
  error: unknown;
  /** Whether the stream came to its closing event. */
  isWhole = false;
  readonly #api: ApiName;
  #usage: z.infer<typeof usageSchema> | undefined;

  constructor(api: ApiName) {
    this.#api = api;
  }

  /** A line of a stream, or a whole reply. Most lines hold only text, and are not parsed. */
  read(line: string): void {
    this.isWhole ||= closing.test(line);
    if (!/"usage":\s*\{|"error"/.test(line)) return;
    const json = parseJson(line.replace(/^data:/, ''));
    const event = eventSchema.safeParse(json).data;
    for (const part of [event, event?.message, event?.response]) {
      this.model = part?.model ?? this.model;
      this.error = part?.error ?? this.error;
      const known = Object.entries(part?.usage ?? {}).filter(([, value]) => value !== undefined && value !== null);
      if (known.length > 0) this.#usage = { ...this.#usage, ...Object.fromEntries(known) };
    }
    if (isRecord(json) && json.type === 'error') this.error ??= json;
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
