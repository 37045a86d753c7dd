// The candidates of one set write a line each, and count as one attempt: the best of them.
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { succeeded } from '../log/attempt-line.ts';

/** From the best to the worst. Work that has passed comes before a failure, since it may yet land. */
const classes: ((line: AttemptLine) => boolean)[] = [
  succeeded,
  ({ outcome }) => outcome === 'bad_task',
  ({ outcome, reason, candidate }) =>
    candidate?.lines !== undefined && outcome !== 'failed' && reason !== 'other_candidate',
  ({ outcome }) => outcome === 'failed',
  ({ commit }) => commit !== null,
  () => true,
];

/** Sorts the better one first: by how far it got, its score, each ratchet in turn, and the size of its diff. */
export function byMerit(a: AttemptLine, b: AttemptLine): number {
  const rank = (line: AttemptLine): number => classes.findIndex((fits) => fits(line));
  const ratchets = Object.keys(a.ratchets ?? {}).map((name) => rise(a, name) - rise(b, name));
  const differences = [
    rank(a) - rank(b),
    (b.score ?? -2) - (a.score ?? -2),
    ...ratchets,
    (a.candidate?.lines ?? 0) - (b.candidate?.lines ?? 0),
  ];
  return differences.find((difference) => difference !== 0) ?? a.attempt - b.attempt;
}

function rise({ ratchets }: AttemptLine, name: string): number {
  const measured = ratchets?.[name];
  return measured ? measured.change - measured.base : 0;
}

/** How a candidate ends that was still waiting for its clean run when a rival won. */
export function beatenBy({ attempt, agent }: AttemptLine): Ending {
  const detail = `It passed its first run, but attempt ${attempt} (${agent}) was better.`;
  return ending('superseded', 'other_candidate', detail);
}

export function areRivals(a: AttemptLine, b: AttemptLine): boolean {
  return a.task === b.task && a.candidate !== undefined && a.candidate.first === b.candidate?.first;
}

/** One task's lines, oldest first, with the best of each set as its last. */
export function bestLast(lines: readonly AttemptLine[]): AttemptLine[] {
  const sets: AttemptLine[][] = [];
  for (const line of lines) {
    const set = line.candidate && sets.findLast(([other]) => other && areRivals(other, line));
    if (set) set.push(line);
    else sets.push([line]);
  }
  return sets.flatMap((set) => set.sort(byMerit).reverse());
}

export function isBeaten(line: AttemptLine, lines: readonly AttemptLine[]): boolean {
  return line.candidate !== undefined && lines.some((other) => areRivals(line, other) && byMerit(other, line) < 0);
}

/** Of each set only the best. */
export function leaders(lines: readonly AttemptLine[]): AttemptLine[] {
  return lines.filter((line) => !isBeaten(line, lines));
}

/**
 * Whether the end of a run cut off a candidate of its set, which might have passed. No other fault is an excuse, or an
 * agent that is down would have its rivals fail at a cost all night.
 */
export function isExcused(line: AttemptLine, lines: readonly AttemptLine[]): boolean {
  const wasCutOff = ({ reason }: AttemptLine): boolean => reason === 'interrupted' || reason === 'stopped';
  return lines.some((other) => areRivals(line, other) && wasCutOff(other));
}

export function failuresIn(lines: readonly AttemptLine[]): number {
  return leaders(lines).filter((line) => line.outcome === 'failed' && !isExcused(line, lines)).length;
}
