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

/** What is unknown is null, never 0. The cost is in USD. `estimated`: a part of it was not reported, or has no price. */
export const spendSchema = z.object({
  tokens: tokensSchema.nullable(),
  cost: z.number().nullable(),
  estimated: z.literal(true).optional(),
});

/** `resent` is the part of the tokens that repeated an earlier request, where the server reported nothing as cached. */
export const meteredSpendSchema = spendSchema.extend({ resent: z.number().optional() });
export type Spend = z.infer<typeof meteredSpendSchema>;

export const unknownSpend: Spend = { tokens: null, cost: null };

/** `times` is -1 to take `b` away. */
export function addTokens(a: Tokens, b: Tokens, times = 1): Tokens {
  return {
    input: a.input + times * b.input,
    output: a.output + times * b.output,
    cache_read: a.cache_read + times * b.cache_read,
    cache_write: a.cache_write + times * b.cache_write,
  };
}

/** The sum of what is known. */
export function addSpend(a: Spend, b: Spend): Spend {
  const resent = (a.resent ?? 0) + (b.resent ?? 0);
  return {
    tokens: a.tokens && b.tokens ? addTokens(a.tokens, b.tokens) : (a.tokens ?? b.tokens),
    cost: a.cost === null ? b.cost : a.cost + (b.cost ?? 0),
    ...((a.estimated || b.estimated) && { estimated: true }),
    ...(resent > 0 && { resent }),
  };
}

/** A budget's answer to a request. `wait`: the requests under way might spend what is left. */
export const grantSchema = z.union([
  z.object({ kind: z.enum(['granted', 'wait']) }),
  z.object({ kind: z.literal('refused'), why: z.string() }),
]);
export type Grant = z.infer<typeof grantSchema>;

/** What a request cost, and what was `reserved` for it. `isPrepaid`: a subscription covers it, so it is on no bill. */
export const chargeSchema = z.object({
  cost: z.number(),
  reserved: z.number().optional(),
  isPrepaid: z.boolean().optional(),
});
export type Charge = z.infer<typeof chargeSchema>;

/** How a job draws on a budget, which may be on another machine. */
export interface Account {
  /** `most` is what the request may cost, in USD. */
  reserve(most: number): Promise<Grant>;
  settle(charge: Charge): void;
}
