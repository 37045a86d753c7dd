import { z } from 'zod';
import type { Exit } from '../../../sandbox/sandbox.ts';
import { outputOf } from './bash.ts';
import { type Tool, tool } from './tool.ts';

export function setup(runSetup: () => Promise<Exit>): Tool {
  return tool({
    name: 'setup',
    description: "Run the project's setup again, with a network. Use it after adding a dependency to the manifest.",
    input: z.object({}),
    run: async () => outputOf(await runSetup()),
  });
}
