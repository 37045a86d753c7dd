import { roundTo, sum } from '../totals.ts';

export interface Rate {
  tries: number;
  successes: number;
  /** Null without a try, as is the interval. */
  rate: number | null;
  /** Wilson's 95% interval. */
  interval: [low: number, high: number] | null;
}

/** 95% of a normal distribution lies within this many standard deviations. */
const z = 1.959964;

export type Counts = Pick<Rate, 'tries' | 'successes'>;

export function countsOf(results: readonly boolean[]): Counts {
  return { tries: results.length, successes: results.filter(Boolean).length };
}

/** The plain sample that would say as much as these results of unequal weight: Kish's effective size. */
export function effectiveCounts(results: readonly { success: boolean; weight: number }[]): Counts {
  const weights = results.map(({ weight }) => weight);
  const scale = sum(weights) / sum(weights.map((weight) => weight ** 2));
  const scaled = (amount: number): number => roundTo(amount * scale, 6);
  const won = results.filter(({ success }) => success).map(({ weight }) => weight);
  return { tries: scaled(sum(weights)), successes: scaled(sum(won)) };
}

export function rateOf({ tries, successes }: Counts): Rate {
  if (tries === 0) return { tries, successes, rate: null, interval: null };
  const centre = successes + z ** 2 / 2;
  const margin = z * Math.sqrt((successes * (tries - successes)) / tries + z ** 2 / 4);
  const bound = (sign: number): number => Math.abs(roundTo((centre + sign * margin) / (tries + z ** 2), 4));
  return { tries, successes, rate: successes / tries, interval: [bound(-1), bound(1)] };
}

/** Fisher's exact test, two-sided: how often equal agents would split their successes at least this unevenly. */
export function fisherExact(first: Counts, second: Counts): number {
  const [a, b] = [rounded(first), rounded(second)];
  const successes = a.successes + b.successes;
  const [least, most] = [Math.max(0, successes - b.tries), Math.min(a.tries, successes)];
  // For each number of successes that `a` could have had, the log of its odds against the least.
  const odds = [0];
  for (let k = least; k < most; k += 1) {
    const step = ((a.tries - k) * (successes - k)) / ((k + 1) * (b.tries - successes + k + 1));
    odds.push((odds.at(-1) ?? 0) + Math.log(step));
  }
  const peak = odds.reduce((one, other) => Math.max(one, other));
  const mass = (some: number[]): number => sum(some.map((each) => Math.exp(each - peak)));
  const rounding = 1e-7;
  return mass(odds.filter((each) => each <= (odds[a.successes - least] ?? 0) + rounding)) / mass(odds);
}

function rounded({ tries, successes }: Counts): Counts {
  return { tries: Math.round(tries), successes: Math.round(successes) };
}

/** Holm's correction: a false alarm among them all is as rare as in a single test. */
export function holmCorrected<T extends { p: number }>(tests: readonly T[]): T[] {
  let floor = 0;
  return tests
    .toSorted((a, b) => a.p - b.p)
    .map((test, rank) => {
      floor = Math.min(1, Math.max(floor, test.p * (tests.length - rank)));
      return { ...test, p: floor };
    });
}

export interface Mean {
  mean: number;
  /** Student's 95% interval, cut off at 0. Null for a single value. */
  interval: [low: number, high: number] | null;
}

/** For 1 to 9 degrees of freedom. Beyond, `z + 2.7 / degrees` is within 0.01. */
const studentsT = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262];

export function meanOf(values: number[]): Mean {
  const mean = sum(values) / values.length;
  const degrees = values.length - 1;
  if (degrees === 0) return { mean, interval: null };
  const error = Math.sqrt(sum(values.map((value) => (value - mean) ** 2)) / degrees / values.length);
  const margin = (studentsT[degrees - 1] ?? z + 2.7 / degrees) * error;
  return { mean, interval: [Math.max(0, mean - margin), mean + margin] };
}
