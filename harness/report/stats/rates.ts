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

export function rateOf(results: readonly boolean[]): Rate {
  const [tries, successes] = [results.length, results.filter(Boolean).length];
  if (tries === 0) return { tries, successes, rate: null, interval: null };
  const centre = successes + z ** 2 / 2;
  const reach = z * Math.sqrt((successes * (tries - successes)) / tries + z ** 2 / 4);
  const bound = (sign: number): number => Math.abs(Number(((centre + sign * reach) / (tries + z ** 2)).toFixed(4)));
  return { tries, successes, rate: successes / tries, interval: [bound(-1), bound(1)] };
}

/** Fisher's exact test, two-sided: how often equal agents would split their successes at least this unevenly. */
export function chanceOfGap(a: Rate, b: Rate): number {
  const successes = a.successes + b.successes;
  const [least, most] = [Math.max(0, successes - b.tries), Math.min(a.tries, successes)];
  // For each number of successes that `a` could have had, the log of its odds against the least.
  const odds = [0];
  for (let k = least; k < most; k += 1) {
    const step = ((a.tries - k) * (successes - k)) / ((k + 1) * (b.tries - successes + k + 1));
    odds.push((odds.at(-1) ?? 0) + Math.log(step));
  }
  const peak = odds.reduce((one, other) => Math.max(one, other));
  const mass = (some: number[]): number => some.reduce((sum, each) => sum + Math.exp(each - peak), 0);
  const rounding = 1e-7;
  return mass(odds.filter((each) => each <= (odds[a.successes - least] ?? 0) + rounding)) / mass(odds);
}

/** Holm's correction: a false alarm among them all is as rare as in a single test. */
export function corrected<T extends { p: number }>(tests: readonly T[]): T[] {
  let floor = 0;
  return tests
    .toSorted((a, b) => a.p - b.p)
    .map((test, rank) => {
      floor = Math.min(1, Math.max(floor, test.p * (tests.length - rank)));
      return { ...test, p: floor };
    });
}
