import { z } from 'zod';
import { failureSchema } from './outcomes.ts';

/** What a reviewer says is wrong. It is a model's text: show it as text. */
const findingSchema = z.object({
  path: z.string(),
  line: z.number(),
  claim: z.string(),
  /** The input, what should happen and what is said to happen, in one line. */
  scenario: z.string(),
});
export type Finding = z.infer<typeof findingSchema>;

/** A claim that was shown to be false. It stands for as long as the file at `path` is this blob. */
export const refutedClaimSchema = z.object({ path: z.string(), blob: z.string(), claim: z.string() });
export type RefutedClaim = z.infer<typeof refutedClaimSchema>;

/** A finding, and the command that showed it. `expected` is what the command observes once it is fixed. */
export const provenDefectSchema = z.object({
  finding: findingSchema,
  probe: z.object({ command: z.string(), expected: z.string(), actual: z.string() }),
});
export type ProvenDefect = z.infer<typeof provenDefectSchema>;

export const reviewResultSchema = z.object({
  /** Only those that this review was the first to reproduce. */
  proven: z.array(provenDefectSchema).optional(),
  /** A defect that was reproduced. Nothing else blocks. */
  defect: failureSchema.optional(),
  /** Findings that were neither refuted nor reproduced. */
  unconfirmed: z.array(findingSchema),
  /** Only those that this review refuted. */
  refuted: z.array(refutedClaimSchema),
  /** One sentence on what the reviewer was not shown. Absent when it saw the whole diff. */
  partial: z.string().optional(),
});
export type ReviewResult = z.infer<typeof reviewResultSchema>;
