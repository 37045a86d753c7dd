import { Halt } from '../../workers/protocol/faults.ts';
import { openQueueAndRecover } from '../attempt/recover.ts';
import { revertTask } from '../land/revert.ts';
import { openProject } from '../project/project.ts';
import { addLesson } from '../queue/lessons.ts';
import { findTask } from '../queue/task-status.ts';
import type { RunEvent } from '../run/context.ts';
import { openRun } from '../run/context.ts';
import { lockProject } from './lock-project.ts';
import type { Options } from './options.ts';
import { indented, print, warn } from './output.ts';
import { abortOnSignal } from './signals.ts';

export async function main([id = '']: string[], options: Options & { why?: string }): Promise<number> {
  const project = await lockProject(await openProject(options.C, 'optional'));
  if (!project) return 1;
  const tell = (event: RunEvent): void => {
    if (event.kind === 'note') warn(event.text);
  };
  const queue = await openQueueAndRecover(project, tell);
  // A merged task's file may be gone.
  if (!queue.history.landings.has(id) && !project.settings.remote) findTask(queue.statuses(), id);

  const signal = abortOnSignal(new Halt({ reason: 'stopped', message: 'It was stopped.' }));
  const context = await openRun(project, queue, 'revert', { workers: 1, signal, tell });
  print(`Reverting ${id}, if the suite passes without it on a fresh checkout of ${project.branch}…`);
  const { passed, message, excerpt } = await revertTask(context, id, signal, options.why).finally(() =>
    context.dispatcher.close?.(),
  );
  if (passed) {
    print(message);
    if (options.why) print(`Your reason is saved in ${addLesson(project, id, options.why)}, for agents to read.`);
    return 0;
  }
  warn([`${id} was not reverted. ${message}`, excerpt && indented(excerpt)].filter(Boolean).join('\n\n'));
  return 1;
}
