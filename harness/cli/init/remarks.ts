// What `init` did not write or did not try, in the same words for the terminal and for nightjar.yaml.
import { groupBy } from '../../../workers/lib/collections.ts';
import { firstFew, oneLine } from '../../../workers/lib/text.ts';
import type { Remark } from './choose.ts';

const longestLine = 400;
const shortLine = 60;

/** The start and the end of a long command tell it from others. */
export function shortCommand(command: string): string {
  const text = oneLine(command, Number.POSITIVE_INFINITY);
  return text.length > 2 * shortLine ? `${text.slice(0, shortLine / 2)}…${text.slice(-shortLine)}` : text;
}

/** Each remark once, under its cause. */
function byCause(remarks: Remark[]): [string, Remark[]][] {
  const distinct = [...groupBy(remarks, ({ text }) => text).values()].flatMap((same) => same.slice(0, 1));
  return [...groupBy(distinct, ({ why }) => why)];
}

export function inFull(remarks: Remark[]): string[] {
  return byCause(remarks).flatMap(([why, alike]) => [
    `  ${oneLine(why, longestLine)}:`,
    ...alike.flatMap(({ text, line }) => [
      `    ${oneLine(text, longestLine)}`,
      ...(line ? [`      | ${oneLine(line, longestLine)}`] : []),
    ]),
  ]);
}

/** What has no output to show gets one line for each cause. */
export function inShort(remarks: Remark[]): string[] {
  const rest = byCause(remarks.filter(({ line }) => !line)).map(([why, alike]) => {
    const texts = alike.map(({ text }) => `\`${oneLine(text, shortLine)}\``);
    return `  ${why}: ${firstFew(texts, 2)}`;
  });
  return [...inFull(remarks.filter(({ line }) => line)), ...rest];
}
