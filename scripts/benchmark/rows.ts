import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { streamedReply } from './gateway.ts';
import { inventHistory } from './long-history.ts';
import { cli, type Machine, type Sample } from './machine.ts';
import { type Night, nightjarNight, shellNight } from './nights.ts';
import { withWorkers } from './redis.ts';
import { addLargeHistory, copyRepository, makeRepository, type Shape } from './repository.ts';

export interface Context {
  /** A new one each time. */
  machine(): Machine;
  /** The prepared repository that `--night` names. */
  night?: string;
  /** The program that `--release` names. */
  release?: string;
}

export interface Row {
  name: string;
  work: string;
  against: string;
  /** The bounds on the figure divided by the reference, and on the figure's memory. */
  target: { least?: number; most?: number; megabytes?: number; words?: string };
  /** What `seconds` counts, if not seconds. */
  unit?: string;
  /** A sentence says why it was not run. */
  measure(context: Context): Promise<[figure: Sample, reference: Sample] | string>;
}

const sleepy: Shape = { tasks: 24, thinking: 'sleep 4', settings: { workers: 8, suite: 'sleep 2' } };
/** The suite on the base, three waves of agents, and the last wave's clean runs. */
const leastPossible = 2 + 3 * 4 + 2;
/** Two rows use this one night. */
let sleepyInProcess: Promise<Night> | undefined;

/** Three seconds of processor time, however busy the machine is. */
const busySuite = `node -e 'while (process.cpuUsage().user + process.cpuUsage().system < 3e6);'`;

function batched(suite: string, batch: number): Shape {
  return { tasks: 24, thinking: 'sleep 1', settings: { workers: 8, suite, batch } };
}

export const rows: Row[] = [
  {
    name: 'overhead',
    work: '40 tasks, instant agent and checks',
    against: 'the shell loop',
    target: { most: 2 },
    measure: (context) => medians(3, () => againstShell(context, (machine) => makeRepository(machine, { tasks: 40 }))),
  },
  {
    name: 'parallel',
    work: '24 tasks, 8 workers, agent 4 s, suite 2 s',
    against: 'the least possible',
    target: { most: 1.3 },
    measure: async (context) => [await inProcess(context), { seconds: leastPossible }],
  },
  {
    name: 'redis',
    work: 'the same through Redis, two workers',
    against: 'in process',
    target: { most: 1.15 },
    measure: async (context) => [
      await withWorkers(context.machine(), { machines: [context.machine(), context.machine()], jobs: 4 }, (redis) =>
        nightOf(context, { ...sleepy, settings: { ...sleepy.settings, redis } }),
      ),
      await inProcess(context),
    ],
  },
  {
    name: 'batch-runs',
    work: '24 tasks, 8 workers, agent 1 s, suite 3 s, `batch: 8`',
    against: 'one run of the suite for each merge',
    target: { most: 0.34 },
    measure: async (context) => {
      const machine = context.machine();
      const counter = join(machine.dir, 'suite-runs');
      await makeRepository(machine, batched(`echo >> ${counter}; sleep 3`, 8));
      await nightjarNight(machine);
      return [{ seconds: readFileSync(counter).length }, { seconds: 24 }];
    },
    unit: 'runs',
  },
  {
    name: 'batch-time',
    work: 'the same, with a suite that keeps a core busy for 3 s',
    against: 'the same night without `batch`',
    target: { most: 1 / 2, words: '2 times faster' },
    measure: async (context) => [
      await nightOf(context, batched(busySuite, 8)),
      await nightOf(context, batched(busySuite, 1)),
    ],
  },
  {
    name: 'gateway',
    work: 'a streamed reply of 400 events, read in bubblewrap through the gateway',
    against: 'the same, read directly',
    target: { most: 1.05 },
    measure: (context) => streamedReply(context.machine()),
  },
  {
    name: 'history',
    work: '3 tasks in a repository with a history of 1 GB',
    against: 'one with a short history',
    target: { megabytes: 400 },
    measure: async (context) => {
      const machine = context.machine();
      await makeRepository(machine, { tasks: 3 });
      await addLargeHistory(machine);
      return [await nightjarNight(machine), await nightOf(context, { tasks: 3 })];
    },
  },
  {
    name: 'cache',
    work: 'a prepared night, with the default cache',
    against: 'the shell loop, with `setup` in both checkouts',
    target: { most: 1 / 4, words: '4 times faster' },
    measure: async (context) => {
      const { night } = context;
      if (!night) return 'it needs --night DIR';
      return medians(3, () => againstShell(context, (machine) => copyRepository(machine, night)));
    },
  },
  {
    name: 'files',
    work: '10 tasks in a repository of 20,000 files',
    against: 'the shell loop',
    target: { most: 1.2 },
    measure: (context) => againstShell(context, (machine) => makeRepository(machine, { tasks: 10, files: 20_000 })),
  },
  {
    name: 'status',
    work: '`status`, 10,000 tasks and 50,000 log lines',
    against: 'a tenth of that',
    target: { most: 12, megabytes: 400 },
    measure: async (context) => {
      const [large, small] = [await statusOf(context, 10_000), await statusOf(context, 1000)];
      return medians(3, async () => [await large(), await small()]);
    },
  },
  {
    name: 'status-release',
    work: 'the same',
    against: '0.2.0',
    target: { most: 1 / 3, words: '3 times faster' },
    measure: async (context) => {
      if (!context.release) return 'it needs --release FILE';
      const status = await statusOf(context, 10_000);
      return medians(3, async () => [await status(), await status(context.release)]);
    },
  },
  {
    name: 'memory',
    work: 'a run of 3 tasks, with 20,000 merged ones and 100,000 log lines',
    against: 'one with no log',
    target: { megabytes: 300 },
    measure: async (context) => {
      const machine = context.machine();
      await makeRepository(machine, { tasks: 20_003 });
      await inventHistory(machine, 3);
      await machine.git(['reset', '--quiet', '--hard']);
      const sample = await machine.nightjar(['run']);
      if (!/^3 attempts/m.test(sample.stdout)) throw new Error(`The run did not do 3 tasks:\n${sample.stdout}`);
      return [sample, await nightOf(context, { tasks: 3 })];
    },
  },
  {
    name: 'tasks',
    work: 'a task in a run of 1,000',
    against: 'one in a run of 100',
    target: { least: 0.8, most: 1.2, megabytes: 250 },
    measure: async (context) => [await perTask(context, 1000), await perTask(context, 100)],
  },
  {
    name: 'help',
    work: '`nightjar --help`',
    against: '`node -e 0`',
    target: { most: 2 },
    measure: (context) => {
      const machine = context.machine();
      const node = (...args: string[]): Promise<Sample> => machine.time(process.execPath, args);
      return medians(21, async () => [await node(cli, '--help'), await node('-e', '0')]);
    },
  },
];

async function nightOf(context: Context, shape: Shape): Promise<Night> {
  const machine = context.machine();
  await makeRepository(machine, shape);
  return nightjarNight(machine);
}

function inProcess(context: Context): Promise<Night> {
  sleepyInProcess ??= nightOf(context, sleepy);
  return sleepyInProcess;
}

async function perTask(context: Context, tasks: number): Promise<Sample> {
  const { seconds, megabytes } = await nightOf(context, { tasks });
  return { seconds: seconds / tasks, megabytes };
}

async function againstShell(context: Context, prepare: (machine: Machine) => Promise<void>): Promise<[Night, Night]> {
  const [ours, theirs] = [context.machine(), context.machine()];
  for (const machine of [ours, theirs]) await prepare(machine);
  const [shell, nightjar] = [await shellNight(theirs), await nightjarNight(ours)];
  if (nightjar.tree !== shell.tree) throw new Error('nightjar and the shell loop landed different trees.');
  return [nightjar, shell];
}

async function statusOf(context: Context, tasks: number): Promise<(program?: string) => Promise<Sample>> {
  const machine = context.machine();
  await makeRepository(machine, { tasks });
  await inventHistory(machine);
  return async (program) => {
    const sample = await machine.nightjar(['status'], program);
    if (!sample.stdout.endsWith(`\n${tasks} merged`)) throw new Error(`status did not find ${tasks} merged tasks.`);
    return sample;
  };
}

/** The two sides take turns, so that a busy spell slows both. Time is the median, and memory the most seen. */
async function medians(times: number, pair: () => Promise<[Sample, Sample]>): Promise<[Sample, Sample]> {
  const pairs: [Sample, Sample][] = [];
  while (pairs.length < times) pairs.push(await pair());
  const median = (samples: Sample[]): Sample => ({
    seconds: samples.map(({ seconds }) => seconds).sort((a, b) => a - b)[Math.floor(times / 2)] ?? Number.NaN,
    megabytes: Math.max(...samples.map(({ megabytes }) => megabytes ?? Number.NaN)),
  });
  return [median(pairs.map(([figure]) => figure)), median(pairs.map(([, reference]) => reference))];
}
