// Prints the table in docs/benchmarks.md. Exits with 1 if a target is missed or a night goes wrong.
import { mkdtempSync, realpathSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, Command } from 'commander';
import { messageOf } from '../../workers/lib/errors.ts';
import { removeTree } from '../../workers/lib/remove-tree.ts';
import { Machine, type Sample } from './machine.ts';
import { type Context, type Row, rows } from './rows.ts';

const names = rows.map(({ name }) => name);
const command = new Command('benchmark')
  .addArgument(new Argument('[rows...]', 'only these rows').choices(names))
  .option('--night <dir>', 'an npm project with nightjar.yaml and tasks, for the row `cache`', (dir) => resolve(dir))
  .option('--release <file>', "0.2.0's built main.js, for the row `status-release`", (file) => resolve(file))
  .parse();
const chosen = rows.filter(({ name }) => command.args.length === 0 || command.args.includes(name));

const root = realpathSync(mkdtempSync(join(tmpdir(), 'nightjar-benchmark-')));
const { night, release } = command.opts();
const context: Context = { machine: () => new Machine(mkdtempSync(`${root}/`)), night, release };

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
console.log(
  '| Row | Work | Against | Figure | Reference | Ratio | Target | Verdict |\n|---|---|---|--:|--:|--:|---|---|',
);
try {
  for (const row of chosen) console.log(`| ${[row.name, row.work, row.against, ...(await cells(row))].join(' | ')} |`);
} finally {
  await removeTree(root);
}

async function cells({ measure, target, unit }: Row): Promise<string[]> {
  const { least = 0, most = Number.POSITIVE_INFINITY, megabytes, words } = target;
  const bounds = `${least ? `${least} to` : 'at most'} ${Number(most.toFixed(2))}${words ? ` (${words})` : ''}`;
  const wanted = [target.most && bounds, megabytes && `under ${megabytes} MB`].filter(Boolean).join(', ');
  const time = (sample: Sample): string => (unit ? `${sample.seconds} ${unit}` : duration(sample));
  const measured = await measure(context).catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  });
  if (typeof measured !== 'object') return ['', '', '', wanted, measured ? `not run: ${measured}` : '**went wrong**'];

  const [figure, reference] = measured;
  const ratio = figure.seconds / reference.seconds;
  const met = ratio >= least && ratio <= most && (!megabytes || Number(figure.megabytes) < megabytes);
  if (!met) process.exitCode = 1;
  const memory = megabytes ? `, ${figure.megabytes?.toFixed(0)} MB` : '';
  return [`${time(figure)}${memory}`, time(reference), ratio.toFixed(2), wanted, met ? 'met' : '**missed**'];
}

function duration({ seconds }: Sample): string {
  return seconds < 1 ? `${(seconds * 1000).toFixed(0)} ms` : `${seconds.toFixed(1)} s`;
}
