// Prints the table in docs/benchmarks.md, and exits 1 if a target is missed or a saving does not pay.

import { measure } from './measure.ts';
import { replay } from './project.ts';
import { allSavings, type Savings } from './savings.ts';
import type { Bill } from './tokens.ts';

const targets = { opening: 1500, cachedShare: 0.9, cost: 0.8 };

const names = Object.keys(allSavings) as (keyof Savings)[];
const none: Savings = { rereads: false, cuts: false, ranking: false };
const whole = (count: number): string => Math.round(count).toLocaleString('en-US');

const off = await measure(replay(false), none);
const misses: string[] = [];

function row(label: string, { input, cached, cost }: Bill): void {
  const share = `${((100 * cached) / input).toFixed(1)}%`;
  console.log(`| ${[label, whole(input), share, whole(cost), (cost / off.cost).toFixed(3)].join(' | ')} |`);
}

console.log('| Savings | Input tokens | Cached | Cost | Against none |\n|---|--:|--:|--:|--:|');
row('none', off);
for (const name of names) {
  const alone = await measure(replay(false), { ...none, [name]: true });
  row(`only ${name}`, alone);
  if (alone.cost >= off.cost) misses.push(`${name} does not pay alone.`);
}
const on = await measure(replay(false), allSavings);
for (const name of names) {
  const without = await measure(replay(false), { ...allSavings, [name]: false });
  row(`all but ${name}`, without);
  if (without.cost <= on.cost) misses.push(`${name} adds nothing to the others.`);
}
row('**all**', on);
row('none, reading by symbol', await measure(replay(true), none));
row('all, reading by symbol', await measure(replay(true), allSavings));
console.log(`\n${on.requests} requests. System prompt and tool schemas: ${whole(on.opening)} tokens.`);

if (on.opening > targets.opening) misses.push(`The opening is over ${targets.opening} tokens.`);
if (on.cached / on.input < targets.cachedShare) misses.push(`The cached share is under ${targets.cachedShare}.`);
if (on.cost / off.cost > targets.cost) misses.push(`The cost is over ${targets.cost} of that with no savings.`);
for (const miss of misses) console.error(miss);
process.exitCode = misses.length ? 1 : 0;
