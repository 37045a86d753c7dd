import { z } from 'zod';

/** What earlier nights have to tell the agent. */
export const hintsSchema = z.object({});
export type Hints = z.infer<typeof hintsSchema>;
