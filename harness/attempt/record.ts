import { awakeNow } from '../../workers/lib/clock.ts';
import { scoreOf } from '../../workers/protocol/credit.ts';
import type { Phase } from '../../workers/protocol/jobs.ts';
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import { unknownSpend } from '../../workers/protocol/spend.ts';
import type { AttemptLine } from '../log/attempt-line.ts';

/** The legal moves of an attempt. It can end in any phase, but is merged only from `land`. */
const moves: Record<Phase, Phase[]> = {
  // Work that an earlier attempt finished needs no agent.
  before: ['agent', 'first_run', 'clean_run'],
  agent: ['first_run'],
  // Back to `before` for the next step.
  first_run: ['before', 'agent', 'review', 'clean_run'],
  review: ['agent', 'clean_run'],
  clean_run: ['land'],
  // The target moved.
  land: ['clean_run'],
};

type Identity = Pick<AttemptLine, 'id' | 'run' | 'task' | 'revision' | 'attempt' | 'started' | 'branch'>;
type Derived = 'v' | 'seconds' | 'phases' | 'reached' | 'metered';
export interface LineFacts extends Omit<AttemptLine, keyof Identity | keyof Ending | Derived> {
  /** A `command` agent has worked, so `tokens` and `cost` are only a part of the whole. */
  unmetered?: true;
}

/** The clean run can find this in work whose tests had passed. No retry should build on it. */
const unscored = ['tampered'];

const killed = ending('fault', 'interrupted', 'nightjar was killed, or the machine went down, during this attempt.');

/** An attempt's log line in the making. */
export class AttemptRecord {
  readonly identity: Identity;
  facts: LineFacts;
  phase: Phase = 'before';
  readonly #began = awakeNow();
  #entered = this.#began;
  readonly #spent: Partial<Record<Phase, number>> = {};

  constructor(
    identity: Identity,
    known: Pick<LineFacts, 'agent' | 'model' | 'assigned' | 'base'> & Partial<LineFacts>,
  ) {
    this.identity = identity;
    this.facts = { ...known, rounds: 0, commit: null, tests: null, tokens: null, cost: null };
  }

  note(facts: Partial<LineFacts>): void {
    this.facts = { ...this.facts, ...facts };
  }

  enter(phase: Phase): void {
    if (phase === this.phase) return;
    if (!moves[this.phase].includes(phase)) throw new Error(`An attempt cannot go from ${this.phase} to ${phase}.`);
    const now = awakeNow();
    this.#spent[this.phase] = (this.#spent[this.phase] ?? 0) + now - this.#entered;
    this.#entered = now;
    this.phase = phase;
  }

  /** The line as it would be if the attempt ended now, by default with a kill. */
  line({ outcome, reason, detail }: Ending = killed, instead: Partial<LineFacts> = {}): AttemptLine {
    const now = awakeNow();
    const spent = { ...this.#spent, [this.phase]: (this.#spent[this.phase] ?? 0) + now - this.#entered };
    const phases = Object.fromEntries(Object.entries(spent).map(([phase, time]) => [phase, seconds(time)]));
    const timing = { seconds: seconds(now - this.#began), phases, reached: this.phase };
    const credit = outcome === 'failed' && !unscored.includes(reason) ? this.facts.credit : undefined;
    const scored = { credit, score: credit && scoreOf(credit) };
    const { unmetered, ...found } = { ...this.facts, ...scored, ...instead };
    const { tokens, cost } = found;
    const inPart = unmetered && tokens && { ...unknownSpend, metered: { tokens, cost } };
    return { v: 1, ...this.identity, outcome, reason, detail, ...timing, ...found, ...inPart };
  }
}

function seconds(milliseconds: number): number {
  return Math.floor(milliseconds) / 1000;
}
