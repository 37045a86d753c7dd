import { z } from 'zod';
import { fitting, numbered, span } from '../lines.ts';
import { failure, tool } from './tool.ts';

export const recall = tool({
  name: 'recall',
  description: 'Show more of a result that was cut: a range of lines, or the lines that contain `find`.',
  input: z.object({
    result: z.int(),
    from: z.int().positive().optional(),
    to: z.int().positive().optional(),
    find: z.string().optional(),
  }),
  async run({ result, from = 1, to = Infinity, find = '' }, { desk }) {
    const lines = desk.shelf.lines(result);
    if (!lines) return failure(`There is no result ${result}.`);
    const wanted = span(from - 1, Math.min(to, lines.length) - 1).filter((index) =>
      lines[index]?.toLowerCase().includes(find.toLowerCase()),
    );
    if (wanted.length === 0) return { text: `None of the ${lines.length} lines of result ${result} matches.` };
    const shown = fitting(lines, wanted, desk.page);
    const next = wanted[shown.length];
    const more = next === undefined ? [] : [`[More from line ${next + 1}]`];
    return { text: [...shown.map((index) => numbered(lines, index)), ...more].join('\n'), paged: true };
  },
});
