import { z } from 'zod';
import { firstFew, visibleEscape } from '../../../lib/text.ts';
import { indexRange, linesOf, numbered } from '../numbered-lines.ts';
import { failure, pathArgument, tool } from './tool.ts';

/** Enough places to tell the model that it must quote more. */
const maxListed = 10;

export const edit = tool({
  name: 'edit',
  description: 'Replace text in a file that `read` has shown. `old` must match exactly once, without line numbers.',
  input: z.object({
    path: pathArgument,
    old: z.string().min(1),
    new: z.string(),
    all: z.boolean().optional().describe('Replace every match'),
  }),
  async run(input, { toolContext: { files, seen, context }, location }) {
    const { path } = location;
    const file = await files.read(location);
    if ('problem' in file) return failure(file.problem);
    const lastSeen = seen.textOf(path);
    if (lastSeen === undefined) return failure(`Read ${path} before you edit it.`);
    if (lastSeen !== file.text) return failure(`${path} has changed since you read it. Read it again first.`);

    const { text, at } = replace(file.text, asInFile(input.old, file.text), asInFile(input.new, file.text));
    const places = `line${at.length > 1 ? 's' : ''} ${firstFew(at, maxListed)}`;
    if (at.length === 0) {
      return failure(`\`old\` is not in ${path}.${hint(linesOf(file.text).map(context.redact), input.old)}`);
    }
    if (at.length > 1 && !input.all) return failure(`\`old\` matches at ${places}. Quote more of it, or set \`all\`.`);
    if (text === file.text) return failure('`old` and `new` are the same.');

    const problem = await files.write(location, text);
    if (problem) return failure(problem);
    seen.edited(path, text);
    return { text: `Edited ${path} at ${places}.` };
  },
});

/** The model was shown a symbol for each of the file's escape characters. */
function asInFile(text: string, file = ''): string {
  return file.includes('\x1b') && !file.includes(visibleEscape) ? text.replaceAll(visibleEscape, '\x1b') : text;
}

function hint(lines: string[], old: string): string {
  const nearest = nearestMatch(lines, linesOf(old));
  if (!nearest) return '';
  return ['', 'The nearest match:', ...indexRange(...nearest).map((index) => numbered(lines, index))].join('\n');
}

export const write = tool({
  name: 'write',
  description: 'Create a file, or replace all of one.',
  input: z.object({ path: pathArgument, content: z.string() }),
  async run(input, { toolContext, location }) {
    const content = asInFile(input.content, toolContext.seen.textOf(location.path));
    const problem = await toolContext.files.write(location, content);
    if (problem) return failure(problem);
    toolContext.seen.wrote(location.path, content);
    return { text: `Wrote ${location.path}.` };
  },
});

/**
 * Replaces every match of `old`, whatever line endings either side has. New lines end as the line that the match
 * starts on does, and all outside the matches stays as it is. `at` has the number of that line for each match.
 */
export function replace(text: string, old: string, replacement: string): { text: string; at: number[] } {
  const [plain = '', wanted = '', fresh = ''] = [text, old, replacement].map((each) => each.replaceAll('\r\n', '\n'));
  const endings = text.match(/\r?\n/g) ?? [];
  const at: number[] = [];
  let line = 0;
  const restored = plain.split(wanted).map((kept, index) => {
    let inserted = '';
    if (index > 0) {
      at.push(line + 1);
      inserted = fresh.replaceAll('\n', endings[line] ?? endings.at(-1) ?? '\n');
      line += wanted.split('\n').length - 1;
    }
    return inserted + kept.replace(/\n/g, () => endings[line++] ?? '\n');
  });
  return { text: restored.join(''), at };
}

/** The start of a long quotation is enough to find its place. */
const linesCompared = 20;
/** Less alike than this, a match would only mislead. */
const leastLikeness = 0.4;

/** The first and last index of the run of lines that is most like `wanted`. */
function nearestMatch(lines: string[], wanted: string[]): [number, number] | undefined {
  const probes = wanted.slice(0, linesCompared).map(pairsOf);
  const pairs = lines.map(pairsOf);
  let best = { first: -1, score: leastLikeness * probes.length };
  for (const first of lines.keys()) {
    const score = probes.reduce((sum, probe, offset) => sum + likeness(probe, pairs[first + offset]), 0);
    if (score > best.score) best = { first, score };
  }
  return best.first < 0 ? undefined : [best.first, Math.min(best.first + wanted.length, lines.length) - 1];
}

/** A line's pairs of neighbouring characters. Wrong spacing is the usual mistake, so spaces do not count. */
function pairsOf(line: string): Set<string> {
  const bare = `^${line.replace(/\s/g, '')}$`;
  return new Set(Array.from({ length: bare.length - 1 }, (_, index) => bare.slice(index, index + 2)));
}

/** Dice's coefficient, from 0 to 1. */
function likeness(a: Set<string>, b = new Set<string>()): number {
  let shared = 0;
  for (const pair of a) if (b.has(pair)) shared++;
  return (2 * shared) / (a.size + b.size);
}
