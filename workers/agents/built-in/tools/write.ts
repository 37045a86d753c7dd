import { z } from 'zod';
import { failure, pathArgument, tool } from './tool.ts';

export const write = tool({
  name: 'write',
  description: 'Create a file, or replace all of one.',
  input: z.object({ path: pathArgument, content: z.string() }),
  async run({ content }, { desk, place }) {
    const problem = await desk.files.write(place, content);
    if (problem) return failure(problem);
    desk.seen.wrote(place.path, content);
    return { text: `Wrote ${place.path}.` };
  },
});
