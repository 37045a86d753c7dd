import { z } from 'zod';
import { firstFew } from '../../../lib/text.ts';
import { linesOf, numbered, span } from '../lines.ts';
import { nearestMatch, replace } from '../replace.ts';
import { failure, pathArgument, tool } from './tool.ts';

/** Enough places to tell the model that it must quote more. */
const maxListed = 10;

export const edit = tool({
  name: 'edit',
  description: 'Replace text in a file that you have read. `old` must match exactly once, without line numbers.',
  input: z.object({
    path: pathArgument,
    old: z.string().min(1),
    new: z.string(),
    all: z.boolean().optional().describe('Replace every match'),
  }),
  async run(input, { desk: { files, seen, context }, place }) {
    const { path } = place;
    const file = await files.read(place);
    if ('problem' in file) return failure(file.problem);
    const lastSeen = seen.textOf(path);
    if (lastSeen === undefined) return failure(`Read ${path} before you edit it.`);
    if (lastSeen !== file.text) return failure(`${path} has changed since you read it. Read it again first.`);

    const { text, at } = replace(file.text, input.old, input.new);
    const places = `line${at.length > 1 ? 's' : ''} ${firstFew(at, maxListed)}`;
    if (at.length === 0) {
      return failure(`\`old\` is not in ${path}.${hint(linesOf(file.text).map(context.redact), input.old)}`);
    }
    if (at.length > 1 && !input.all) return failure(`\`old\` matches at ${places}. Quote more of it, or set \`all\`.`);
    if (text === file.text) return failure('`old` and `new` are the same.');

    const problem = await files.write(place, text);
    if (problem) return failure(problem);
    seen.edited(path, text);
    return { text: `Edited ${path} at ${places}.` };
  },
});

function hint(lines: string[], old: string): string {
  const nearest = nearestMatch(lines, linesOf(old));
  if (!nearest) return '';
  return ['', 'The nearest match:', ...span(...nearest).map((index) => numbered(lines, index))].join('\n');
}
