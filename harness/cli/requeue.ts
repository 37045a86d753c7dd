import { findTask } from '../queue/find-task.ts';
import { Queue } from '../queue/queue.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { look } from './look.ts';
import type { Options } from './options.ts';
import { print, warn } from './output.ts';
import { stateName } from './status.ts';

export async function main(ids: string[], options: Options & { force?: boolean }): Promise<number> {
  const { project, statuses } = await look(options.C);
  const chosen = [...new Set(ids)].map((id) => findTask(statuses, id));
  const accepted = chosen.filter((status) => {
    const objection = objectionTo(status, options.force === true);
    if (objection) warn(objection);
    else if (status.tries > 0) project.logs.note({ event: 'requeued', task: status.id, after: status.tries });
    return !objection;
  });

  const after = (await Queue.open(project)).statuses();
  for (const { id } of accepted) {
    const status = findTask(after, id);
    print([`${id} is ${stateName(status)}.`, status.detail].filter(Boolean).join(' '));
  }
  if (chosen.some(({ state }) => state === 'invalid')) return 2;
  return accepted.length === chosen.length ? 0 : 1;
}

function objectionTo(
  { id, state, detail, file, line, task, attempts, current, failures }: TaskStatus,
  force: boolean,
): string | undefined {
  switch (state) {
    case 'invalid':
      return detail ?? `${id} is invalid.`;
    case 'merged':
      return `${id} has merged. Write a new task for a further change, or revert its commit first.`;
    case 'running':
      return `${id} is running. An edit to ${file} keeps that attempt from landing, and queues the new version.`;
    case 'held':
      return `${id} is on hold. Take \`hold: true\` out of ${file}:${line} first.`;
    default: {
      const rewritten = attempts.length > 0 && attempts.at(-1)?.revision !== task?.revision;
      const tried = state === 'set_aside' || current.length > 0 || failures > 0;
      if (force || rewritten || !tried) return undefined;
      return `${id} has not changed since it was last tried. Rewrite it in ${file}:${line}, or try it as it is with --force.`;
    }
  }
}
