import { clipWithCount } from '../../lib/text.ts';

/** Longer lines are minified code or data. */
const longestLine = 1000;

/** The lines of a text, without their endings. */
export function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}

/** A line as tools show it. Indexes are from 0 and line numbers from 1. */
export function numbered(lines: string[], index: number): string {
  return `${index + 1}\t${clipWithCount(lines[index] ?? '', longestLine)}`;
}

/** The indexes from `first` to `last`, both included. */
export function indexRange(first: number, last: number): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, offset) => first + offset);
}

/** As many of the lines at `indexes` as fit in `room` characters, and at least one. */
export function linesThatFit(lines: string[], indexes: number[], room: number): number[] {
  let used = 0;
  const end = indexes.findIndex((index) => {
    used += numbered(lines, index).length + 1;
    return used > room;
  });
  return end < 0 ? indexes : indexes.slice(0, Math.max(1, end));
}

/** Numbered lines, with `gap`'s text wherever some are left out between `first` and `last`. */
export function listing(
  lines: string[],
  indexes: number[],
  [first, last]: [number, number],
  gap: (range: string) => string,
): string {
  const out: string[] = [];
  let next = first;
  for (const index of [...indexes, last + 1]) {
    if (index > next) out.push(gap(`${next + 1}-${index}`));
    if (index <= last) out.push(numbered(lines, index));
    next = index + 1;
  }
  return out.join('\n');
}
