import { z } from 'zod';
import type { AgentContext } from '../../agent.ts';
import { bash, setup } from './bash.ts';
import { edit, write } from './edit.ts';
import { read, recall } from './read.ts';
import { search } from './search.ts';
import { type Tool, tool } from './tool.ts';

/** These change nothing, and run none of the repository's code. */
export const readOnlyTools: Tool[] = [search, read, recall];

export function workingTools({ runSetup, sandbox }: AgentContext): Tool[] {
  return [...readOnlyTools, edit, write, bash(sandbox.spec), ...(runSetup ? [setup(runSetup)] : []), giveUp];
}

const giveUp = tool({
  name: 'give_up',
  description: "Stop, because the task cannot be done as written. The task's author will read the reason.",
  input: z.object({ reason: z.string().trim().min(1).describe('What is in the way, and what would remove it') }),
  run: async ({ reason }) => ({ text: reason, givesUp: true }),
});
