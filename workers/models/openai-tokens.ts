import type { Tokens } from '../protocol/spend.ts';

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
