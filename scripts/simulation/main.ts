// Prints the table of docs/benchmarks.md.
import type { AttemptLine } from '../../harness/log/attempt-line.ts';
import { type Stats, statsOf } from '../../harness/report/stats/stats.ts';
import { simulate, type World } from './simulate.ts';

const seeds = 500;
const unequal = [0.2, 0.4, 0.6];
const equal = [0.4, 0.4, 0.4];

const cases: Omit<World, 'draw'>[] = [
  { rates: unequal, tasks: 100 },
  { rates: unequal, tasks: 600 },
  { rates: unequal, tasks: 600, drift: 0.2 },
  { rates: equal, tasks: 100 },
  { rates: equal, tasks: 600 },
  { rates: equal, tasks: 600, drift: 0.35 },
  { rates: equal, tasks: 600, drift: -0.35 },
];

console.log(
  '| Agents merge | Tasks | Drift | Draw | Merged | Ranked rightly | A difference found | The same, unweighted |',
);
console.log('|---|---|---|---|---|---|---|---|');
for (const each of cases) {
  for (const draw of ['weight', 'adaptive'] as const) console.log(`| ${rowOf({ ...each, draw }).join(' | ')} |`);
}

function rowOf(world: World): (string | number)[] {
  const results = Array.from({ length: seeds }, (_, seed) => {
    const log = simulate(world, seed);
    return { fair: statsOf(log), naive: statsOf(log.map(withoutProbability)) };
  });
  const mean = (measure: (result: (typeof results)[number]) => number | boolean): string =>
    `${((100 * results.reduce((sum, result) => sum + Number(measure(result)), 0)) / seeds).toFixed(1)}%`;
  const differ = ({ agents }: Stats): boolean => agents.differences.length > 0;
  return [
    `${world.rates.map((rate) => rate * 100).join(', ')}%`,
    world.tasks,
    world.drift ? `${Math.abs(world.drift) * 200} points ${world.drift > 0 ? 'easier' : 'harder'}` : '',
    `\`${world.draw}\``,
    mean(({ fair }) => fair.merges / world.tasks),
    world.rates === unequal ? mean(({ fair }) => fair.agents.ranking.map(({ agent }) => agent).join('') === 'cba') : '',
    mean(({ fair }) => differ(fair)),
    world.draw === 'adaptive' ? mean(({ naive }) => differ(naive)) : '',
  ];
}

function withoutProbability(line: AttemptLine): AttemptLine {
  return { ...line, probability: undefined };
}
