import { groupBy } from '../../../workers/lib/collections.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import { counted } from '../format.ts';
import { roundTo } from '../totals.ts';

/** How a ratchet's number moved on the target. */
export interface Trend {
  name: string;
  /** Before the first merge that measured it. */
  from: number;
  /** After the last. */
  to: number;
  /** The part of the move that these merges made. The rest came from other commits, or from a changed command. */
  by_merges: number;
  /** Oldest first. */
  merges: { task: string; commit: string | null; base: number; change: number }[];
}

export function trendsOf(lines: readonly AttemptLine[]): Trend[] {
  const measured = lines
    .filter(({ outcome }) => outcome === 'merged')
    .flatMap(({ task, commit, ratchets = {} }) =>
      Object.entries(ratchets).map(([name, values]) => ({ name, merge: { task, commit, ...values } })),
    );
  return [...groupBy(measured, ({ name }) => name)].map(([name, own]) => {
    const merges = own.map(({ merge }) => merge);
    const moved = merges.reduce((sum, { base, change }) => sum + change - base, 0);
    return { name, from: merges[0]?.base ?? 0, to: merges.at(-1)?.change ?? 0, by_merges: roundTo(moved), merges };
  });
}

const bars = '▁▂▃▄▅▆▇█';
/** Leaves room for the words on a line of 100 columns. */
const mostBars = 20;

/** A row of a table: the name, where it went, its course, and who moved it. */
export function trendRow({ name, from, to, by_merges, merges }: Trend): string[] {
  const byOthers = roundTo(to - from - by_merges);
  const others = byOthers === 0 ? '' : `, ${moveInWords(byOthers)} from other commits`;
  const course = sparkline([from, ...merges.map(({ change }) => change)]);
  return [name, `${from} to ${to}`, course, `${moveInWords(by_merges)} in ${counted(merges.length, 'merge')}${others}`];
}

function moveInWords(move: number): string {
  return move === 0 ? 'unchanged' : `${move < 0 ? 'down' : 'up'} ${Math.abs(move)}`;
}

function sparkline(values: number[]): string {
  const length = Math.min(values.length, mostBars);
  const shown = Array.from({ length }, (_, at) => values[Math.round((at * (values.length - 1)) / (length - 1))] ?? 0);
  const [low, high] = [Math.min(...shown), Math.max(...shown)];
  return shown.map((value) => bars[Math.round(((value - low) / (high - low || 1)) * (bars.length - 1))]).join('');
}
