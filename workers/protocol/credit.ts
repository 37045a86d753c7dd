import { z } from 'zod';

/** How far failed work got, in tests. */
export const creditSchema = z.object({
  /** The task's tests that failed before the change. At least 1. */
  failing: z.number(),
  /** Those of them that pass now. */
  fixed: z.number(),
  /** Tests, of the task or of the suite, that passed before and do not now. */
  broken: z.number(),
});
export type Credit = z.infer<typeof creditSchema>;

/** From -1 to 1. Above 0 the work is better than none. */
export function scoreOf({ failing, fixed, broken }: Credit): number {
  return Math.max(-1, Math.round(((fixed - broken) / failing) * 1000) / 1000);
}
