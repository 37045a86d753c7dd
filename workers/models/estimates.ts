// What a request may cost, and what it is taken to have cost when the provider does not say. Both err on the high side.

import { isRecord, parseJson } from '../lib/json.ts';
import type { ModelAgentSpec } from '../protocol/specs.ts';
import { noTokens, type Spend, type Tokens } from '../protocol/spend.ts';
import { costOf } from './prices.ts';
import { promptTokens } from './prompt-size.ts';

/** For a model with no known price, in USD per million tokens. Few cost more. */
export const assumedPrice = { input: 10, output: 50, cache_read: 1, cache_write: 12.5 };

/** Code takes three to four bytes for a token, and dense data about two. */
const bytesPerToken = { usual: 3, least: 2 };
/** For what a provider adds to a prompt, such as its own instructions on tools. */
const addedTokens = 2000;
/** For a request that sets no limit on its reply. */
const usualMaxOutput = { gemini: 65_536, others: 32_000 };
/** An image or encrypted reasoning is billed by what it holds. Only this much of its encoded form counts. */
const encodedBytes = 8000;
/** Reasoning is billed but need not be streamed. This much is assumed for each ten seconds that a reply had begun. */
const unseenOutput = { tokens: 1000, every: 10_000 };

export interface RequestSize {
  model: string | undefined;
  bytes: number;
  maxOutput: number;
}

/** All APIs are read alike. */
export function sizeOf(body: string): RequestSize {
  const json = parseJson(body);
  const fields = isRecord(json) ? json : {};
  const positive = (value: unknown): number | undefined => (typeof value === 'number' && value > 0 ? value : undefined);
  const config = isRecord(fields.generationConfig) ? fields.generationConfig : {};
  const stated = [fields.max_tokens, fields.max_output_tokens, fields.max_completion_tokens, config.maxOutputTokens];
  const longest = positive(stated.find(positive)) ?? usualMaxOutput[fields.contents ? 'gemini' : 'others'];
  let bytes = Buffer.byteLength(body);
  for (const [data] of body.matchAll(/"(?:data|encrypted_content|thoughtSignature)": ?"[^"]*|;base64,[^"]*/g))
    bytes -= Math.max(0, data.length - encodedBytes);
  return {
    model: typeof fields.model === 'string' ? fields.model : undefined,
    bytes,
    maxOutput: longest * (positive(fields.n ?? config.candidateCount) ?? 1),
  };
}

/** At the price of the first of `models` that has one. */
export async function priced(
  spec: ModelAgentSpec,
  models: (string | undefined)[],
  tokens: Tokens,
): Promise<Spend & { cost: number }> {
  for (const model of new Set([...models, spec.model])) {
    const cost = await costOf({ ...spec, model: model ?? '' }, tokens);
    if (cost !== null) return { tokens, cost };
  }
  return { tokens, cost: (await costOf({ ...spec, price: assumedPrice }, tokens)) ?? 0, estimated: true };
}

/** With nothing cached, and the longest reply. */
export async function mostCostOf(spec: ModelAgentSpec, { model, bytes, maxOutput }: RequestSize): Promise<number> {
  const prompt = Math.ceil(bytes / bytesPerToken.least) + addedTokens;
  const ways = ['input', 'cache_write'].map((kind) =>
    priced(spec, [model], { ...noTokens, [kind]: prompt, output: maxOutput }),
  );
  return Math.max(...(await Promise.all(ways)).map(({ cost }) => cost));
}

interface Received {
  /** What the provider had reported by the end. */
  tokens: Tokens | undefined;
  textBytes: number;
  /** Milliseconds from the request to the point where its reply broke off, if it did. */
  brokeAfter?: number;
}

export function estimateTokens({ bytes, maxOutput }: RequestSize, { tokens, textBytes, brokeAfter }: Received): Tokens {
  const unseen = brokeAfter === undefined ? 0 : unseenOutput.tokens * (1 + Math.floor(brokeAfter / unseenOutput.every));
  const output = Math.min(Math.ceil(textBytes / bytesPerToken.usual) + unseen, maxOutput);
  const prompt =
    tokens && promptTokens(tokens) > 0 ? tokens : { ...noTokens, input: Math.ceil(bytes / bytesPerToken.usual) };
  return { ...prompt, output: Math.max(output, tokens?.output ?? 0) };
}
