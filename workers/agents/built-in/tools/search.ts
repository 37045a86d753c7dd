import { z } from 'zod';
import type { Redact } from '../../../lib/redact.ts';
import { clipWithCount } from '../../../lib/text.ts';
import { type Hit, rank, type Source, wordsOf } from '../../search/rank.ts';
import { linesOf } from '../numbered-lines.ts';
import type { ToolContext } from '../tool-context.ts';
import type { WorkspaceFiles } from '../workspace-files.ts';
import { failure, pathArgument, tool } from './tool.ts';

/** Names the files that hold any term. git knows which are ignored, but an image need not have git. */
const script = `
git -c core.fsmonitor=false --literal-pathspecs grep --untracked -lzIiF -e "$TERMS" -- "$WITHIN" 2>/dev/null
[ $? -le 1 ] || find "./$WITHIN" \\( -name .git -o -name node_modules \\) -prune -o \\
  -type f -exec grep -liF -e "$TERMS" {} + | tr '\\n' '\\000'`;

/** Files beyond `files` are not read. The others bound the answer to a few hundred tokens. */
const limits = { files: 5000, hits: 8, linesPerHit: 3, lineLength: 160 };

export const search = tool({
  name: 'search',
  description: 'Find code by name or by a few words, not by regex. Gives the best places first, with their symbols.',
  input: z.object({
    query: z.string().max(1000),
    path: pathArgument.optional().describe('Only in this folder or file'),
  }),
  async run({ query }, { toolContext, location }) {
    const terms = termsOf(query);
    if (terms.length === 0) return failure('The query has no word or name in it.');
    if (location.kind === 'missing') return failure(`There is no ${location.path}.`);
    const { paths, sources } = await filesMatching(toolContext, query, location.path);
    if (sources.length === 0) return { text: `Nothing matches ${terms.join(' or ')}.` };

    const hits = (await rank(sources, terms, query)).slice(0, limits.hits);
    const total = sources.reduce((sum, { matches }) => sum + matches.length, 0);
    const shown = hits.reduce((sum, { matches }) => sum + Math.min(matches.length, limits.linesPerHit), 0);
    const counted = paths.length > limits.files ? `At least ${total}` : total;
    const rest = shown < total ? [`[${counted} lines match in ${paths.length} files. Narrow by path or words.]`] : [];
    return { text: [...hits.flatMap(describe), ...rest].join('\n') };
  },
});

function termsOf(query: string): string[] {
  return [...new Set(wordsOf(query.toLowerCase()))];
}

/** `sources` are those of `paths` that were read. */
export async function filesMatching(
  { files, context }: ToolContext,
  query: string,
  within: string,
): Promise<{ paths: string[]; sources: Source[] }> {
  const terms = termsOf(query);
  // With no locale, grep knows the case of ASCII letters only.
  const spellings = [...terms, ...wordsOf(query)].join('\n');
  const { stdout } = await files.run(script, { TERMS: spellings, WITHIN: within });
  const paths = stdout.toString().split('\0').filter(Boolean).sort();
  return { paths, sources: await load(files, paths.slice(0, limits.files), terms, context.redact) };
}

async function load(files: WorkspaceFiles, paths: string[], terms: string[], redact: Redact): Promise<Source[]> {
  const sources: Source[] = [];
  for (const found of paths) {
    const path = found.replace(/^(\.\/)+/, '');
    const text = (await files.readOnHost(path)) ?? '';
    const lines = linesOf(text).map(redact);
    const matches = [...lines.keys()].filter((index) =>
      terms.some((term) => lines[index]?.toLowerCase().includes(term)),
    );
    if (matches.length) sources.push({ path, text, lines, matches });
  }
  return sources;
}

function describe({ source, within, matches }: Hit): string[] {
  const best = matches.slice(0, limits.linesPerHit).sort((a, b) => a - b);
  return [
    within ? `${source.path} ${within.name} ${within.first + 1}-${within.last + 1}` : source.path,
    ...best.map((index) => `  ${index + 1}: ${clipWithCount(source.lines[index]?.trim() ?? '', limits.lineLength)}`),
  ];
}
