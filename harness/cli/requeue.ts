import type { Project } from '../project/project.ts';
import { addLesson } from '../queue/lessons.ts';
import { Queue } from '../queue/queue.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { findTask } from '../queue/task-status.ts';
import { spaced } from '../report/figures.ts';
import { findEditor, waitHint } from './editor.ts';
import type { Options } from './options.ts';
import { print, warn } from './output.ts';
import { readProject } from './read-project.ts';
import { rewrite } from './rewrite.ts';

interface Flags {
  edit?: boolean;
  force?: boolean;
  note?: string;
}

export async function main(ids: string[], options: Options & Flags): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const chosen = [...new Set(ids)].map((id) => findTask(statuses, id));
  if (!options.edit) return requeue(project, chosen, options);

  const editor = findEditor('rewrite the task and leave out --edit');
  let worst = 0;
  for (const { id } of chosen) worst = Math.max(worst, await editAndRequeue(editor, project, id, options));
  return worst;
}

async function editAndRequeue(editor: string, project: Project, id: string, flags: Flags): Promise<number> {
  const queue = await Queue.open(project);
  const before = queue.statuses();
  const status = before.find((each) => each.id === id);
  // An edit for an earlier task of the same file has removed it.
  if (!status) return 0;
  if (status.state === 'merged' || status.state === 'running') return requeue(project, [status], flags);
  if (queue.isFromRemote(status.file)) {
    warn(`${status.file} is newer on ${project.settings.remote} than in your checkout. Pull first.`);
    return 1;
  }
  const failure = rewrite(editor, project, status);
  if (failure) {
    warn(`${failure} Whatever it saved in ${status.file} stands.`);
    return 1;
  }

  // A split brings new ids, and a file that cannot be read stands under one of its own.
  const known = new Map(before.map((each) => [each.id, each]));
  const touched = (await Queue.open(project))
    .statuses()
    .filter((each) => each.id === id || (each.file === status.file && isNews(each, known.get(each.id))));
  const same = touched.find((each) => each.id === id);
  if (!same && touched.every(({ state }) => state !== 'invalid')) print(`${id} is no longer in ${status.file}.`);
  const code = await requeue(project, touched, flags);
  if (code === 1 && touched.length === 1 && same?.task?.revision === status.task?.revision) warn(waitHint);
  return code;
}

function isNews(now: TaskStatus, before: TaskStatus | undefined): boolean {
  return !before || (now.state === 'invalid' && before.state !== 'invalid');
}

async function requeue(project: Project, chosen: TaskStatus[], { force = false, note }: Flags): Promise<number> {
  const accepted = chosen.filter((status) => {
    const objection = objectionTo(status, force);
    if (objection) warn(objection);
    return !objection;
  });
  // Before the requeue, at which a run that is watching may start the task.
  const ids = accepted.map(({ id }) => id);
  if (note && ids.length > 0) print(`Your note is now a lesson in ${addLesson(project, ids, 'requeued', note)}.`);
  else if (note) warn('Your note was not saved.');
  for (const { id, tries } of accepted)
    if (tries > 0) project.logs.addToJournal({ event: 'requeued', task: id, after: tries });

  const after = (await Queue.open(project)).statuses();
  for (const id of ids) {
    const status = findTask(after, id);
    print([`${id} is ${spaced(status.state)}.`, status.detail].filter(Boolean).join(' '));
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
