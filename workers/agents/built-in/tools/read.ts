import { z } from 'zod';
import { type Definition, definitionsIn } from '../../search/symbols.ts';
import { fitting, linesOf, listing, span } from '../lines.ts';
import type { ToolContext } from '../tool-context.ts';
import { failure, type Output, pathArgument, tool } from './tool.ts';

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
  async run({ symbol, from = 1, to = Infinity, again = false }, { desk, place }) {
    const { path } = place;
    if (place.kind === 'folder') {
      const { exit } = await desk.files.run('ls -Ap "./$FOLDER"', { FOLDER: path });
      return { text: exit.output.trimEnd() || `${path} is empty.`, failed: exit.status !== 0 };
    }
    const file = await desk.files.read(place);
    if ('problem' in file) return failure(file.problem);
    if (!symbol) return show(desk, path, file.text, [from - 1, to - 1], again);

    const definitions = await definitionsIn(path, file.text);
    const named = definitions.filter(({ name }) => name === symbol || name.endsWith(`.${symbol}`));
    const exact = named.filter(({ name }) => name === symbol);
    const [found, ...others] = exact.length ? exact : named;
    if (!found) return failure(`${path} defines no ${symbol}. It has: ${outline(definitions) || 'no known symbols'}.`);
    const output = show(desk, path, file.text, [found.first, found.last], again);
    return others.length ? { ...output, text: `${output.text}\n[Also: ${outline(others)}]` } : output;
  },
});

function outline(definitions: Definition[]): string {
  return definitions.map(({ name, first, last }) => `${name} ${first + 1}-${last + 1}`).join(', ');
}

function show(
  desk: ToolContext,
  path: string,
  text: string,
  [first, wanted]: [number, number],
  again: boolean,
): Output {
  // Before a long line is clipped, which could leave half a secret for the door to miss.
  const lines = linesOf(text).map(desk.context.redact);
  const last = Math.min(wanted, lines.length - 1);
  if (lines.length > 0 && first > last) return failure(`That range is empty: ${path} has ${lines.length} lines.`);

  const { known, changes } = desk.seen.revisit(path, text, Math.min(desk.page, text.length) / 2);
  const news = changes && desk.savings.rereads ? [`Changed since you saw it:\n${changes}`] : [];
  const unseen = span(first, last).filter((index) => again || !desk.savings.rereads || !known.has(index));
  const shown = fitting(lines, unseen, desk.page - changes.length);
  for (const index of shown) known.add(index);

  const next = unseen[shown.length];
  const end = next === undefined ? last : next - 1;
  const body = listing(lines, shown, [first, end], (range) => `[${range}: as you have seen]`) || `${path} is empty.`;
  const more = end < lines.length - 1 ? [`[${path} goes on from line ${end + 2} to ${lines.length}]`] : [];
  return { text: [...news, body, ...more].join('\n'), paged: true };
}
