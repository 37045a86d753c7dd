import type { AgentContext } from '../../agent.ts';
import { bash } from './bash.ts';
import { edit } from './edit.ts';
import { giveUp } from './give-up.ts';
import { read } from './read.ts';
import { recall } from './recall.ts';
import { search } from './search.ts';
import { setup } from './setup.ts';
import type { Tool } from './tool.ts';
import { write } from './write.ts';

/** These change nothing, and run none of the repository's code. */
export const readOnlyTools: Tool[] = [search, read, recall];

export function workingTools({ runSetup }: AgentContext): Tool[] {
  return [...readOnlyTools, edit, write, bash, ...(runSetup ? [setup(runSetup)] : []), giveUp];
}
