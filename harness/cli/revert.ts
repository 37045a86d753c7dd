import { ending, Halt } from '../../workers/protocol/outcomes.ts';
import { findTask } from '../queue/find-task.ts';
import { addLesson } from '../queue/lessons.ts';
import { openProject } from '../queue/project.ts';
import type { NightEvent } from '../schedule/night.ts';
import { openNight } from '../schedule/open-night.ts';
import { revertTask } from '../schedule/revert.ts';
import { takeOver } from '../schedule/take-over.ts';
import { hold } from './hold.ts';
import type { Options } from './options.ts';
import { indented, print, warn } from './output.ts';
import { abortOnSignal } from './signals.ts';

export async function main([id = '']: string[], options: Options & { why?: string }): Promise<number> {
  const project = await hold(await openProject(options.C, 'optional'));
  if (!project) return 1;
  const tell = (event: NightEvent): void => {
    if (event.kind === 'note') warn(event.text);
  };
  const queue = await takeOver(project, tell);
  // A merged task's file may be gone.
  if (!queue.history.landings.has(id) && !project.settings.remote) findTask(queue.statuses(), id);

  const signal = abortOnSignal(new Halt(ending('superseded', 'stopped', 'It was stopped.')));
  const night = await openNight(project, queue, 'revert', { workers: 1, signal, tell });
  print(`Taking back ${id}, if the suite passes without it on a fresh checkout of ${project.branch}…`);
  const { outcome, detail, excerpt } = await revertTask(night, id, signal, options.why).finally(() =>
    night.dispatcher.close?.(),
  );
  if (outcome === 'merged' || outcome === 'proposed') {
    print(detail);
    if (options.why) print(`Your reason is now a lesson in ${addLesson(project, [id], 'reverted', options.why)}.`);
    return 0;
  }
  warn([`${id} was not reverted. ${detail}`, excerpt && indented(excerpt)].filter(Boolean).join('\n\n'));
  return 1;
}
