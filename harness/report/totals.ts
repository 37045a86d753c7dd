import { addSpend, type Spend, type Tokens, unknownSpend } from '../../workers/protocol/spend.ts';
import { type AttemptLine, knownSpend, succeeded } from '../log/attempt-line.ts';

/** What some attempts took. `tokens` and `cost` add up what is known, and are null when nothing is. */
export interface Totals {
  attempts: number;
  seconds: number;
  tokens: Tokens | null;
  cost: number | null;
  /** A part of `cost` is an estimate. */
  estimated?: true;
  /** Attempts that may have called an agent and are missing from `tokens`, in whole or in part. */
  unknown_tokens: number;
  /** The same for `cost`. */
  unknown_cost: number;
}

/** `beside` is what was spent outside any attempt. `rebuilds` take time, but are not counted as attempts. */
export function totalsOf(
  lines: readonly AttemptLine[],
  beside: readonly Spend[] = [],
  rebuilds?: ReadonlySet<AttemptLine>,
): Totals {
  const { tokens, cost, estimated } = [...lines.map(knownSpend), ...beside].reduce(addSpend, unknownSpend);
  const spenders = lines.filter(mayHaveSpent);
  return {
    attempts: lines.filter((line) => !rebuilds?.has(line)).length,
    seconds: roundTo(sum(lines.map((line) => line.seconds))),
    tokens,
    cost: cost === null ? null : roundTo(cost),
    ...(estimated && { estimated }),
    unknown_tokens: spenders.filter((line) => line.tokens === null).length,
    unknown_cost: spenders.filter((line) => line.cost === null).length,
  };
}

function mayHaveSpent(line: AttemptLine): boolean {
  if (knownSpend(line).tokens) return true;
  if (line.agent === null || line.outcome === 'bad_task') return false;
  // Work that was only checked again still names its agent.
  if (succeeded(line) && line.rounds === 0 && !('review' in line.phases || 'write_tests' in line.phases)) return false;
  // These lines say how far the attempt was known to have got, which may not be how far it got.
  if (line.reason === 'interrupted' || line.reason === 'worker_lost') return true;
  return line.reached !== 'before';
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Rounded, so that 0.1 and 0.2 make 0.3 in the JSON. */
export function roundTo(value: number, decimals = 9): number {
  return Number(value.toFixed(decimals));
}
