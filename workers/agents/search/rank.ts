// Orders the places where a query's terms occur. A rare term counts for more than a common one, a whole word for more
// than a part of one, and a definition for more than a use.
import { type Definition, definitionsIn } from './symbols.ts';

export interface Source {
  path: string;
  text: string;
  lines: string[];
  /** Indexes of the lines that hold a term. */
  matches: number[];
}

export interface Hit {
  source: Source;
  /** The innermost definition around the matches. */
  within?: Definition;
  /** Best first. */
  matches: number[];
}

/** Parsing takes milliseconds a file, so only the likeliest files are parsed. */
const filesParsed = 40;

/** What one term adds to a place's score, before its rarity is applied. */
const points = { partOfWord: 1, wholeWord: 2, inPath: 1, inName: 2, isName: 6, isNameAsTyped: 9 };
/** Tests and generated files mention a name more often than they explain it. */
export const testOrGeneratedPath = /(^|\/)(tests?|__tests__|spec|dist|vendor)\/|[._](test|spec|min)\.|[-.]lock\b/;
const testOrGeneratedFactor = 0.7;

/** Before a file is parsed, the look of a line is all that tells a definition. */
const opensDefinition = /\b(class|const|def|enum|fn|func|function|interface|struct|trait|type)\b|[{:]\s*$/;

export function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}_$]+/gu) ?? [];
}

export async function rank(sources: Source[], terms: string[], query: string): Promise<Hit[]> {
  const rarities = terms.map((term) => {
    const holders = sources.filter(({ lines, matches }) => matches.some((at) => has(lines[at], term))).length;
    return Math.log(1 + sources.length / Math.max(1, holders));
  });
  const weigh = (pointsFor: (term: string) => number): number =>
    terms.reduce((sum, term, index) => sum + pointsFor(term) * (rarities[index] ?? 0), 0);
  const phrase = query.trim().toLowerCase();

  const textScore = (lines: string[]): number => {
    const text = lines.join('\n').toLowerCase();
    const words = new Set(wordsOf(text));
    const found = weigh((term) => (words.has(term) ? points.wholeWord : text.includes(term) ? points.partOfWord : 0));
    return terms.length > 1 && text.includes(phrase) ? found * 2 : found;
  };
  const placeScore = ({ path, lines }: Source, matches: number[], nameScore: number): number => {
    const pathScore = weigh((term) => (has(path, term) ? points.inPath : 0));
    const score = textScore(matches.map((index) => lines[index] ?? '')) + pathScore + nameScore;
    return testOrGeneratedPath.test(path) ? score * testOrGeneratedFactor : score;
  };

  const likeliest = bestFirst(sources, (source) => {
    const openers = source.matches.map((at) => source.lines[at] ?? '').filter((line) => opensDefinition.test(line));
    // A name that is defined stands before any `=` or `(`, but for the receiver of a Go method.
    const heads = openers.map((line) => line.replace(/^func \(.*?\)/, '').split(/[=(]/)[0] ?? '');
    return placeScore(source, source.matches, 2 * textScore(heads));
  });
  const hits: Hit[] = [];
  for (const source of likeliest.slice(0, filesParsed)) hits.push(...(await hitsIn(source)));

  return bestFirst(hits, ({ source, within, matches }) => {
    const own = within?.name.split('.').at(-1) ?? '';
    const nameScore = weigh((term) => {
      if (own.toLowerCase() !== term) return has(within?.name, term) ? points.inName : 0;
      return own === query.trim() ? points.isNameAsTyped : points.isName;
    });
    return placeScore(source, matches, nameScore);
  }).map((hit) => ({ ...hit, matches: bestFirst(hit.matches, (at) => textScore([hit.source.lines[at] ?? ''])) }));
}

async function hitsIn(source: Source): Promise<Hit[]> {
  const definitions = await definitionsIn(source.path, source.text);
  const hits = new Map<Definition | undefined, Hit>();
  for (const index of source.matches) {
    const within = definitions.findLast(({ first, last }) => first <= index && index <= last);
    const hit = hits.get(within) ?? { source, within, matches: [] };
    hit.matches.push(index);
    hits.set(within, hit);
  }
  return [...hits.values()];
}

function has(text: string | undefined, term: string): boolean {
  return text?.toLowerCase().includes(term) ?? false;
}

/** Ties keep their order, so a search always gives the same answer. */
export function bestFirst<T>(items: T[], score: (item: T) => number): T[] {
  const scored = items.map((item) => ({ item, score: score(item) }));
  return scored.sort((a, b) => b.score - a.score).map(({ item }) => item);
}
