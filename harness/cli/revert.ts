import type { RevertResult } from '../land/revert.ts';
import { openProject } from '../project/project.ts';
import { addLesson } from '../queue/lessons.ts';
import { Queue } from '../queue/queue.ts';
import { findId } from '../queue/task-status.ts';
import { askRun } from './ask-run.ts';
import type { Options } from './options.ts';
import { indented, print, warn } from './output.ts';

export async function main([typed = '']: string[], options: Options & { why?: string }): Promise<number> {
  const project = await openProject(options.C, 'optional');
  const queue = await Queue.open(project);
  // A merged task's file may be gone.
  const known = [...new Set([...queue.history.landings.keys(), ...queue.statuses().map(({ id }) => id)])];
  // With a remote, the task may be known only after the run has fetched.
  const isAhead = project.settings.remote && !known.some((id) => id.startsWith(typed));
  const id = isAhead ? typed : findId([], known, typed);

  print(`Reverting ${id}, if the suite passes without it on a fresh checkout of ${project.branch}…`);
  const done = await askRun<RevertResult>(project, { do: 'revert', task: id, why: options.why });
  const { passed = false, message = 'It was stopped.', excerpt } = done?.result ?? {};
  if (passed) {
    print(message);
    if (options.why) print(`Your reason is saved in ${addLesson(project, id, options.why)}, for agents to read.`);
    return 0;
  }
  warn([`${id} was not reverted. ${message}`, excerpt && indented(excerpt)].filter(Boolean).join('\n\n'));
  return 1;
}
