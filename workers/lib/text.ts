import { stripVTControlCharacters } from 'node:util';
/** As in "a, b and 3 more". */
export function firstFew(items: (string | number)[], most: number): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

const units = [
  { mark: 'd', size: 86_400_000 },
  { mark: 'h', size: 3_600_000 },
  { mark: 'm', size: 60_000 },
  { mark: 's', size: 1000 },
];

/** A span of milliseconds in its two largest units, as in `6h 5m`. */
export function formatDuration(milliseconds: number): string {
  const [large, small] = units.filter(({ size }) => milliseconds >= size);
  if (!large) return `${Math.round(milliseconds)}ms`;
  const whole = `${Math.floor(milliseconds / large.size)}${large.mark}`;
  const rest = small && Math.floor((milliseconds % large.size) / small.size);
  return rest ? `${whole} ${rest}${small.mark}` : whole;
}

/** Text that cannot steer a terminal or reorder a page: no escape sequences, and no controls but tab and newline. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r+\n?/g, '\n')
    .replace(/(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '');
}

/** Unicode's symbol for the escape character. */
export const visibleEscape = '\u241b';

/** The index at which to cut: `index`, or the one before it if that would split a surrogate pair. */
export function cutIndex(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

/** At most `limit` characters, ending in an ellipsis where some were cut. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, cutIndex(text, limit - 1))}…`;
}

/** Like `clip`, but drops the last word if the cut is in it. */
export function clipAtWord(text: string, limit: number): string {
  return text.length <= limit ? text : clip(text, limit).replace(/\s+\S*…$/, '…');
}

/** Keeps `limit` characters and says how many are missing, for a model that can ask for the rest. */
export function clipWithCount(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const end = cutIndex(text, limit);
  return `${text.slice(0, end)} [and ${text.length - end} more characters]`;
}

/** Keeps `limit` characters, half from each end, with an ellipsis between them. */
export function clipMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  return `${text.slice(0, cutIndex(text, half))}…${text.slice(cutIndex(text, text.length - half))}`;
}

/** Plain text on one line of at most `limit` characters. */
export function oneLine(text: string, limit: number): string {
  return clip(plainText(text).replace(/\s+/g, ' ').trim(), limit);
}
