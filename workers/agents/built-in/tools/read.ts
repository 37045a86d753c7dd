import { z } from 'zod';
import { type Definition, definitionsIn } from '../../search/symbols.ts';
import { indexRange, linesOf, linesThatFit, listing, numbered } from '../numbered-lines.ts';
import type { ToolContext } from '../tool-context.ts';
import { failure, pathArgument, type ToolOutput, tool } from './tool.ts';

const lineNumber = z.int().positive().optional();

export const read = tool({
  name: 'read',
  description:
    'Read a file, or list a folder. Give `symbol` for one function or class, or `from` and `to` for lines. ' +
    'Lines you have already seen are left out, and changes to them come as a diff.',
  input: z.object({
    path: pathArgument,
    symbol: z.string().optional(),
    from: lineNumber,
    to: lineNumber,
    again: z.boolean().optional().describe('Also show lines already seen'),
  }),
  async run({ symbol, from = 1, to = Infinity, again = false }, { toolContext, location }) {
    const { path } = location;
    if (location.kind === 'folder') {
      const { exit } = await toolContext.files.run('ls -Ap "./$FOLDER"', { FOLDER: path });
      return { text: exit.output.trimEnd() || `${path} is empty.`, failed: exit.status !== 0 };
    }
    const file = await toolContext.files.read(location);
    if ('problem' in file) return failure(file.problem);
    if (!symbol) return show(toolContext, path, file.text, [from - 1, to - 1], again);

    const definitions = await definitionsIn(path, file.text);
    const named = definitions.filter(({ name }) => name === symbol || name.endsWith(`.${symbol}`));
    const exact = named.filter(({ name }) => name === symbol);
    const [found, ...others] = exact.length ? exact : named;
    if (!found) return failure(`${path} defines no ${symbol}. It has: ${outline(definitions) || 'no known symbols'}.`);
    const output = show(toolContext, path, file.text, [found.first, found.last], again);
    return others.length ? { ...output, text: `${output.text}\n[Also: ${outline(others)}]` } : output;
  },
});

function outline(definitions: Definition[]): string {
  return definitions.map(({ name, first, last }) => `${name} ${first + 1}-${last + 1}`).join(', ');
}

function show(
  toolContext: ToolContext,
  path: string,
  text: string,
  [first, wanted]: [number, number],
  again: boolean,
): ToolOutput {
  // Before a long line is clipped, which could leave half a secret that the tool runner would miss.
  const lines = linesOf(text).map(toolContext.context.redact);
  const last = Math.min(wanted, lines.length - 1);
  if (lines.length > 0 && first > last) return failure(`That range is empty: ${path} has ${lines.length} lines.`);

  const { known, changes } = toolContext.seen.revisit(path, text, Math.min(toolContext.pageSize, text.length) / 2);
  const news = changes ? [`Changed since you saw it:\n${changes}`] : [];
  const unseen = indexRange(first, last).filter((index) => again || !known.has(index));
  const shown = linesThatFit(lines, unseen, toolContext.pageSize - changes.length);
  for (const index of shown) known.add(index);

  const next = unseen[shown.length];
  const end = next === undefined ? last : next - 1;
  const body = listing(lines, shown, [first, end], (range) => `[${range}: as you have seen]`) || `${path} is empty.`;
  const more = end < lines.length - 1 ? [`[${path} goes on from line ${end + 2} to ${lines.length}]`] : [];
  return { text: [...news, body, ...more].join('\n'), paged: true };
}

export const recall = tool({
  name: 'recall',
  description: 'Show more of a result that was cut: a range of lines, or the lines that contain `find`.',
  input: z.object({
    result: z.int(),
    from: z.int().positive().optional(),
    to: z.int().positive().optional(),
    find: z.string().optional(),
  }),
  async run({ result, from = 1, to = Infinity, find = '' }, { toolContext }) {
    const lines = toolContext.outputs.lines(result);
    if (!lines) return failure(`There is no result ${result}.`);
    const wanted = indexRange(from - 1, Math.min(to, lines.length) - 1).filter((index) =>
      lines[index]?.toLowerCase().includes(find.toLowerCase()),
    );
    if (wanted.length === 0) return { text: `None of the ${lines.length} lines of result ${result} matches.` };
    const shown = linesThatFit(lines, wanted, toolContext.pageSize);
    const next = wanted[shown.length];
    const more = next === undefined ? [] : [`[More from line ${next + 1}]`];
    return { text: [...shown.map((index) => numbered(lines, index)), ...more].join('\n'), paged: true };
  },
});
