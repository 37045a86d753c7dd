import { z } from 'zod';

/** What earlier nights have to tell the agent. None of it is a model's opinion. */
export const hintsSchema = z.object({
  /** The user's words, those about this task first. */
  lessons: z.array(z.string()).optional(),
  /** Merged tasks with similar specs, the closest first, and those of their files that are still there. */
  similar: z.array(z.object({ task: z.string(), files: z.array(z.string()) })).optional(),
});
export type Hints = z.infer<typeof hintsSchema>;
