// A ratchet is a number, measured on a commit, that a change may not raise.
import { z } from 'zod';

const duplicatesSpecSchema = z.object({
  name: z.string(),
  /** Globs of the files in which to look for copied code. */
  duplicates: z.array(z.string()),
  except: z.array(z.string()),
  min_tokens: z.number(),
  /** Whether a copy counts even with other names in it. */
  renamed: z.boolean(),
});
export type DuplicatesSpec = z.infer<typeof duplicatesSpecSchema>;

export const ratchetSpecSchema = z.union([z.object({ name: z.string(), command: z.string() }), duplicatesSpecSchema]);
export type RatchetSpec = z.infer<typeof ratchetSpecSchema>;

const readingSchema = z.union([
  /** `finding` is for whoever has to bring the number down. */
  z.object({ value: z.number(), finding: z.string() }),
  /** `broke` completes "The ratchet …", as in "exited with 2". */
  z.object({ broke: z.string(), excerpt: z.string() }),
]);
export type Reading = z.infer<typeof readingSchema>;

/** Of one commit, by the ratchet's name. */
export const readingsSchema = z.record(z.string(), readingSchema);
export type Readings = z.infer<typeof readingsSchema>;

/** The ratchets that gave a number on both sides, in the order of nightjar.yaml. */
export const movesSchema = z.record(z.string(), z.object({ base: z.number(), change: z.number() }));
export type Moves = z.infer<typeof movesSchema>;
