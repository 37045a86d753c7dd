import { formatDuration } from '../../workers/protocol/durations.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { findTask } from '../queue/find-task.ts';
import { formatCost } from '../report/figures.ts';
import { look } from './look.ts';
import type { Options } from './options.ts';
import { localTime, print, printJson, printTable, warn } from './output.ts';

export async function main(tasks: string[], options: Options): Promise<number> {
  const { project, statuses } = await look(options.C);
  const log = project.logs.attempts;
  for (const id of tasks) findTask([...statuses, ...log.read().map(({ task }) => ({ id: task }))], id);

  const attempts = log.read().filter(({ task }) => tasks.length === 0 || tasks.includes(task));
  if (options.json) printJson({ attempts });
  else if (attempts.length === 0) print('There are no attempts.');
  else printAttempts(attempts);
  for (const line of log.unreadable) warn(`${log.path}:${line}: this line cannot be read, and was left out.`);
  return 0;
}

export function printAttempts(attempts: readonly AttemptLine[]): void {
  printTable(
    attempts.map((line) => [
      localTime(line.started).slice(0, -3),
      `${line.task} #${line.attempt}`,
      line.outcome,
      line.reason,
      line.agent ?? '-',
      formatDuration(line.seconds * 1000),
      line.cost === null ? '-' : formatCost(line.cost),
      line.detail,
    ]),
  );
}
