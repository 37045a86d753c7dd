// What a commit already defines under names that match a spec. git grep picks the files, and tree-sitter reads them.

import { textsOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { keywordsOf } from './keywords.ts';
import { bestFirst } from './rank.ts';
import { type Sighting, sightingsOf } from './sightings.ts';
import { definitionsIn } from './symbols.ts';

export interface ExistingSymbol extends Sighting {
  line: number;
}

/** They keep the search to a moment and its answer to a few lines, however large the spec and the repository. */
const most = { keywords: 40, filesParsed: 15, symbols: 10, nameLength: 120 };

/** How much of a name must be in the spec. Half lets "accented" find `stripAccents`. */
const leastShare = 0.5;

/** The best match first. */
export async function existingSymbols(
  git: Git,
  commit: string,
  spec: string,
  signal: AbortSignal,
): Promise<ExistingSymbol[]> {
  const keywords = keywordsOf(spec).slice(0, most.keywords);
  if (keywords.length === 0) return [];
  const sightings = await sightingsOf(git, commit, keywords, signal);
  const bestOf = ranking(keywords, sightings);
  const paths = [...new Set(bestOf(sightings).map(({ path }) => path))].slice(0, most.filesParsed);

  const symbols: ExistingSymbol[] = [];
  const texts = await textsOf(
    git,
    paths.map((path) => `${commit}:${path}`),
  );
  for (const path of paths) {
    const definitions = await definitionsIn(path, texts.get(`${commit}:${path}`) ?? '');
    // Overloads, and a Rust type's `impl` blocks, share a name.
    const once = definitions.filter(({ name }, at) => name !== definitions[at - 1]?.name);
    symbols.push(...once.map(({ name, first }) => ({ name, path, line: first + 1 })));
  }
  return bestOf(symbols.filter(({ name }) => name.length <= most.nameLength)).slice(0, most.symbols);
}

export function describeSymbol({ name, path, line }: ExistingSymbol): string {
  return `${name} (${path}:${line})`;
}

/** Keeps what matches, best first: a name with more of the spec's words, rarer ones, and fewer of its own. */
function ranking(keywords: string[], sightings: Sighting[]): <T extends Sighting>(named: T[]) => T[] {
  const wordsOf = (name: string): string[] => keywordsOf(name.slice(name.lastIndexOf('.') + 1));
  const names = new Set(sightings.map(({ name }) => name));
  const uses = new Map(keywords.map((keyword) => [keyword, 0]));
  for (const name of names)
    for (const word of wordsOf(name)) if (uses.has(word)) uses.set(word, (uses.get(word) ?? 0) + 1);

  const scoreOf = (name: string): number => {
    const words = wordsOf(name);
    const shared = words.filter((word) => uses.has(word));
    const share = shared.length / words.length;
    const rarity = shared.reduce((sum, word) => sum + Math.log(1 + names.size / (uses.get(word) || 1)), 0);
    return share >= leastShare ? share * rarity : 0;
  };
  return (named) => {
    const matching = named.filter(({ name }) => scoreOf(name) > 0);
    return bestFirst(matching, ({ name }) => scoreOf(name));
  };
}
