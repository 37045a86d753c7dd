import type { PriceCalculation } from '@pydantic/genai-prices';
import type { ModelAgentSpec } from '../protocol/specs.ts';
import { noTokens, type Tokens } from '../protocol/spend.ts';

/** For a model that the table does not know. Few that can use tools have less. */
const defaultWindow = 128_000;

/** Models that are newer than the table, and a listed one with the same prices and window. */
const pricedLike = new Map([
  ['claude-sonnet-5-6', 'claude-sonnet-5-5'],
  ['claude-opus-5-6', 'claude-opus-5-5'],
]);

/** In USD, or null for a model with no known price. Cached tokens without a price of their own cost as input. */
export async function costOf(spec: ModelAgentSpec, tokens: Tokens): Promise<number | null> {
  if (!spec.price) return (await lookUp(spec, tokens))?.total_price ?? null;
  const { input, output, cache_read = input, cache_write = input } = spec.price;
  const cached = tokens.cache_read * cache_read + tokens.cache_write * cache_write;
  return (tokens.input * input + tokens.output * output + cached) / 1e6;
}

export async function hasPrice(spec: ModelAgentSpec): Promise<boolean> {
  return (await costOf(spec, noTokens)) !== null;
}

export async function windowOf(spec: ModelAgentSpec): Promise<number> {
  return spec.context ?? (await lookUp(spec, noTokens))?.model.context_window ?? defaultWindow;
}

/** A `base_url` that the table knows picks that host's prices. Any other is taken for a gateway to the provider. */
async function lookUp(spec: ModelAgentSpec, tokens: Tokens): Promise<PriceCalculation | null> {
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
  const host = spec.base_url ? findProvider({ providerApiUrl: spec.base_url }) : undefined;
  const usage = {
    input_tokens: tokens.input + tokens.cache_read + tokens.cache_write,
    cache_read_tokens: tokens.cache_read,
    cache_write_tokens: tokens.cache_write,
    output_tokens: tokens.output,
  };
  const provider = { providerId: host?.id ?? spec.provider };
  const listed = pricedLike.get(spec.model);
  return calcPrice(usage, spec.model, provider) ?? (listed ? calcPrice(usage, listed, provider) : null);
}
