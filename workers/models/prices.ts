import type { PriceCalculation, Provider } from '@pydantic/genai-prices';
import type { ModelAgentSpec } from '../protocol/specs.ts';
import { noTokens, type Tokens } from '../protocol/spend.ts';

/** For a model that the table does not know. Few that can use tools have less. */
const defaultWindow = 128_000;

/** Models that are newer than the table, and a listed one with the same prices and window. */
const pricedLike: [RegExp, string][] = [
  // Clouds and routers put a prefix before the name, or a dot in it.
  [/(?<=claude-(sonnet|opus)-5[.-])6\b/, '5'],
  [/gpt-6\.2-sol\b/, 'gpt-6.1-sol'],
];

/** OpenAI bills all of a request at the `long` price once its prompt has over 272,000 tokens. */
function byLength(base: number, long: number): { base: number; tiers: { start: number; price: number }[] } {
  return { base, tiers: [{ start: 272_000, price: long }] };
}

/** Newer models with prices of their own, as published in December 2026. */
const newer: Provider = {
  id: 'newer',
  name: 'Newer than the table',
  api_pattern: '',
  models: [
    {
      id: 'gpt-6.3-astra',
      match: { regex: '^(openai/)?gpt-6\\.[23]-astra$' },
      context_window: 1_050_000,
      prices: {
        input_mtok: byLength(8, 16),
        cache_read_mtok: byLength(0.4, 0.8),
        cache_write_mtok: byLength(10, 20),
        output_mtok: byLength(40, 60),
      },
    },
  ],
};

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
  const listed = pricedLike.reduce((model, [pattern, like]) => model.replace(pattern, like), spec.model);
  return (
    calcPrice(usage, spec.model, provider) ??
    calcPrice(usage, listed, provider) ??
    calcPrice(usage, spec.model, { provider: newer })
  );
}
