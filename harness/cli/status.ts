import { groupBy } from '../../workers/lib/collections.ts';
import { formatDuration } from '../../workers/lib/text.ts';
import type { Ping, Presence } from '../../workers/redis/presence.ts';
import type { State, TaskStatus } from '../queue/task-status.ts';
import { statusJson } from '../queue/task-status.ts';
import { codeAsWords } from '../report/format.ts';
import { inStateSince } from '../report/rebuilds.ts';
import { isRedisUrl } from '../settings/addresses.ts';
import type { Options } from './options.ts';
import { print, printJson, printTable, warn } from './output.ts';
import { readProject } from './read-project.ts';

/** What needs the user comes last, where the eye is when the list is long. */
const order: State[] = [
  'merged',
  'closed',
  'held',
  'waiting',
  'queued',
  'running',
  'blocked',
  'proposed',
  'invalid',
  'set_aside',
];

export async function main(_args: string[], options: Options): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const { redis } = project.settings;
  if (options.json) {
    const ping = redis ? await askRedis(redis) : undefined;
    if (ping && 'problem' in ping) warn(ping.problem);
    printJson({ tasks: statuses.map(statusJson), workers: ping && ('workers' in ping ? ping.workers : null) });
    return 0;
  }
  if (statuses.length === 0)
    print(`There are no tasks. Add one with \`nightjar add\`, or write a file in ${project.settings.tasks}/.`);
  else printTasks(statuses);
  if (redis) printWorkers(await askRedis(redis));
  return 0;
}

function printTasks(statuses: TaskStatus[]): void {
  const sorted = statuses.toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state));
  printTable(sorted.map((status) => [status.id, codeAsWords(status.state), describe(status)]));
  const counts = [...groupBy(sorted, ({ state }) => state)].map(
    ([state, own]) => `${own.length} ${codeAsWords(state)}`,
  );
  print(`\n${counts.join(', ')}`);
}

async function askRedis(url: string): Promise<Ping> {
  if (!isRedisUrl(url))
    return {
      problem: 'Cannot list the workers: `redis` in nightjar.yaml is not a URL. Set the variable that it names.',
    };
  return (await import('../../workers/redis/presence.ts')).pingRedis(url);
}

function printWorkers(ping: Ping): void {
  if ('problem' in ping) print(`\n${ping.problem}`);
  else if (ping.workers.length === 0) print('\nNo worker is connected. Start one with `nightjar worker`.');
  else {
    print('\nWorkers:');
    printTable(ping.workers.map(workerRow));
  }
}

function workerRow({ name, version, jobs, stopping, running }: Presence): string[] {
  const load = (kind: string): string => `${running.filter((job) => job.kind === kind).length}/${jobs}`;
  const doing = [stopping && 'stopping', running.map(({ id }) => id).join(', ') || 'idle'].filter(Boolean).join(': ');
  return [name, version, `${load('attempt')} attempts`, `${load('verify')} clean runs`, doing];
}

function describe(status: TaskStatus): string {
  const since = inStateSince(status);
  const age = since === undefined ? undefined : `${formatDuration(Math.max(1000, Date.now() - since))} ago`;
  return [age, status.detail].filter(Boolean).join(': ');
}
