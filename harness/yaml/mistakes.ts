import { distance } from 'fastest-levenshtein';
import { clip } from '../../workers/lib/text.ts';

export interface Mistake {
  line: number;
  /** What is wrong, then what to do. */
  message: string;
}

/** A file of another kind would otherwise get a line for each of its keys. */
const mostMistakes = 30;
/** Enough to recognise a value by. */
const longestQuote = 60;

/** One `file:line: message` line for each mistake, in the file's order. */
export function describeMistakes(file: string, mistakes: readonly Mistake[]): string {
  const sorted = mistakes.toSorted((a, b) => a.line - b.line);
  const lines = [
    ...new Set(sorted.map(({ line, message }) => visible(`${file}${line === 0 ? '' : `:${line}`}: ${message}`))),
  ];
  const next = sorted[mostMistakes];
  if (lines.length <= mostMistakes || !next) return lines.join('\n');
  const rest = `${lines.length - mostMistakes} more mistakes follow. Fix those above first.`;
  return [...lines.slice(0, mostMistakes), visible(`${file}:${next.line}: ${rest}`)].join('\n');
}

/** Spells out control characters and invisible ones, which are often the very mistake. */
function visible(text: string): string {
  return text.replace(
    /(?! )[\p{Cc}\p{Cf}\p{Z}]/gu,
    (char) => `\\u${char.codePointAt(0)?.toString(16).padStart(4, '0')}`,
  );
}

export function quoted(text: string): string {
  return `\`${clip(text, longestQuote + 1)}\``;
}

/** The candidate that `word` is most likely a typo of, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let least = Math.max(2, word.length / 3) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= least) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < least && edits < word.length) [best, least] = [candidate, edits];
  }
  return best;
}
