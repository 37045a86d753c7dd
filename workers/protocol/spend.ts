import { z } from 'zod';

/** `input` is only what was neither read from the cache nor written to it. */
export const tokensSchema = z.object({
  input: z.number(),
  output: z.number(),
  cache_read: z.number(),
  cache_write: z.number(),
});
export type Tokens = z.infer<typeof tokensSchema>;

export const noTokens: Readonly<Tokens> = { input: 0, output: 0, cache_read: 0, cache_write: 0 };

/** What is unknown is null, never 0. The cost is in USD. */
export const spendSchema = z.object({ tokens: tokensSchema.nullable(), cost: z.number().nullable() });

/** `resent` is the part of the tokens that repeated an earlier request, where the server reported nothing as cached. */
export const meteredSpendSchema = spendSchema.extend({ resent: z.number().optional() });
export type Spend = z.infer<typeof meteredSpendSchema>;

export const unknownSpend: Spend = { tokens: null, cost: null };

/** The sum of what is known. A part that used tokens at an unknown price makes the whole cost unknown. */
export function addSpend(a: Spend, b: Spend): Spend {
  if (!a.tokens) return b;
  if (!b.tokens) return a;
  return {
    tokens: {
      input: a.tokens.input + b.tokens.input,
      output: a.tokens.output + b.tokens.output,
      cache_read: a.tokens.cache_read + b.tokens.cache_read,
      cache_write: a.tokens.cache_write + b.tokens.cache_write,
    },
    cost: a.cost === null || b.cost === null ? null : a.cost + b.cost,
    resent: (a.resent ?? 0) + (b.resent ?? 0) || undefined,
  };
}
