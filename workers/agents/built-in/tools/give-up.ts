import { z } from 'zod';
import { tool } from './tool.ts';

export const giveUp = tool({
  name: 'give_up',
  description: "Stop, because the task cannot be done as written. The task's author will read the reason.",
  input: z.object({ reason: z.string().trim().min(1).describe('What is in the way, and what would remove it') }),
  run: async ({ reason }) => ({ text: reason, givesUp: true }),
});
