// Candidates are attempts at one task that work side by side. They write a line each, and count as one attempt: the
// best of them.
import { Mutex } from '../../workers/lib/concurrency.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import { type AttemptLine, succeeded } from '../log/attempt-line.ts';
import { outcomeFields } from '../log/facts.ts';
import type { ReadyStatus } from './task-status.ts';

/**
 * The attempts that a task starts together, which is usually one. Once all have finished, those that passed go to the
 * clean run one by one, the best first, until one lands.
 */
export class CandidateSet {
  /** The task as it stood before any of them began. */
  readonly status: ReadyStatus;
  /** Of each attempt that has started. */
  readonly agents: (string | undefined)[] = [];
  /** What each one's line says of the set. Absent for a lone attempt. */
  readonly field: AttemptLine['candidate'];
  #size: number;
  /** By attempt number. */
  readonly #working = new Set<number>();
  readonly #waiting = new Map<number, { line: AttemptLine; admit(): void }>();
  readonly #landing = new Set<number>();
  #winner: AttemptLine | undefined;
  readonly #finishing = new Mutex();

  constructor(status: ReadyStatus, size: number) {
    this.status = status;
    this.#size = size;
    this.field = size > 1 ? { first: status.tries + 1, of: size } : undefined;
  }

  get wantsMore(): boolean {
    return this.agents.length < this.#size;
  }

  get isOver(): boolean {
    return !this.wantsMore && this.#working.size + this.#waiting.size + this.#landing.size === 0;
  }

  /** Returns the new attempt's number. */
  join(agent: string | undefined): number {
    const attempt = this.status.tries + this.agents.push(agent);
    this.#working.add(attempt);
    return attempt;
  }

  /** For when no further attempt can start now. Unless one is still at work, the set goes on without. */
  closeIfIdle(): void {
    if (this.#working.size === 0) this.#close();
  }

  /** Waits until this attempt may try to land, or says who beat it. */
  async waitForTurn(line: AttemptLine, signal: AbortSignal): Promise<Outcome | undefined> {
    signal.throwIfAborted();
    await new Promise<void>((admit, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason), { once: true });
      for (const stage of [this.#working, this.#landing]) stage.delete(line.attempt);
      this.#waiting.set(line.attempt, { line, admit });
      this.#admitNext();
    });
    return this.#winner && beatenBy(this.#winner);
  }

  /** Ends an attempt. They share the task's branch, so one ends at a time. */
  async leave(finish: () => Promise<AttemptLine>): Promise<AttemptLine> {
    const line = await this.#finishing.run(finish);
    for (const stage of [this.#working, this.#waiting, this.#landing]) stage.delete(line.attempt);
    if (succeeded(line)) this.#winner = line;
    // What stopped it before its agent began would stop the next one too.
    if (line.reached === 'before') this.#close();
    else this.#admitNext();
    return line;
  }

  #close(): void {
    this.#size = this.agents.length;
    this.#admitNext();
  }

  #admitNext(): void {
    if (this.wantsMore || this.#working.size + this.#landing.size > 0) return;
    const [next] = [...this.#waiting.values()].sort((a, b) => byMerit(a.line, b.line));
    if (!next) return;
    this.#waiting.delete(next.line.attempt);
    this.#landing.add(next.line.attempt);
    next.admit();
  }
}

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
function byMerit(a: AttemptLine, b: AttemptLine): number {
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

function beatenBy({ attempt, agent }: AttemptLine): Outcome {
  return { reason: 'other_candidate', attempt, agent };
}

/** The line of an attempt that a kill cut off. If another of its set has won, it ends as it would have. */
export function unlessBeaten(line: AttemptLine, log: readonly AttemptLine[]): AttemptLine {
  const winner = log.find((other) => inSameSet(line, other) && succeeded(other));
  return winner ? { ...line, ...outcomeFields(beatenBy(winner)) } : line;
}

export function inSameSet(a: AttemptLine, b: AttemptLine): boolean {
  return a.task === b.task && a.candidate !== undefined && a.candidate.first === b.candidate?.first;
}

/** One task's lines, oldest first, with the best of each set as its last. */
export function bestLast(lines: readonly AttemptLine[]): readonly AttemptLine[] {
  if (!lines.some(({ candidate }) => candidate)) return lines;
  const sets: AttemptLine[][] = [];
  for (const line of lines) {
    const set = line.candidate && sets.findLast(([other]) => other && inSameSet(other, line));
    if (set) set.push(line);
    else sets.push([line]);
  }
  return sets.flatMap((set) => set.sort(byMerit).reverse());
}

export function isBeaten(line: AttemptLine, lines: readonly AttemptLine[]): boolean {
  return line.candidate !== undefined && lines.some((other) => inSameSet(line, other) && byMerit(other, line) < 0);
}

/** Of each set only the best. */
export function bestOfEachSet(lines: readonly AttemptLine[]): AttemptLine[] {
  return lines.filter((line) => !isBeaten(line, lines));
}

/**
 * Whether the end of a run cut off a candidate of its set, which might have passed. No other fault is an excuse, or an
 * agent that is down would have the others fail at a cost all night.
 */
export function isExcused(line: AttemptLine, lines: readonly AttemptLine[]): boolean {
  const wasCutOff = ({ reason }: AttemptLine): boolean => reason === 'interrupted' || reason === 'stopped';
  return lines.some((other) => inSameSet(line, other) && wasCutOff(other));
}

export function failuresIn(lines: readonly AttemptLine[]): number {
  return bestOfEachSet(lines).filter((line) => line.outcome === 'failed' && !isExcused(line, lines)).length;
}
