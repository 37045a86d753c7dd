import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { plainText } from '../../workers/lib/text.ts';
import type { Logs } from '../log/logs.ts';
import type { Project } from '../project/project.ts';
import { saveState } from '../project/saved-state.ts';
import { reply } from '../queue/answering.ts';
import { Queue } from '../queue/queue.ts';
import { type TaskStatus, taskWithId } from '../queue/task-status.ts';
import { savedAdvice } from '../report/advice/saved-advice.ts';
import { describeBestAttempt } from '../report/best-attempt.ts';
import { codeAsWords } from '../report/format.ts';
import { placeOf } from '../tasks/task.ts';
import { edit, findEditor, waitHint } from './editor.ts';
import type { Options } from './options.ts';
import { indented, print, warn } from './output.ts';
import { readProject, tasksNamed } from './read-project.ts';

interface Flags {
  edit?: boolean;
  force?: boolean;
  note?: string;
}

export async function main(ids: string[], options: Options & Flags): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const chosen = tasksNamed(project, statuses, ids);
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
  if (queue.issues().get(id)?.url === status.file) {
    warn(`${id} is an issue. Edit it there, and the next run takes the new text: ${status.file}`);
    return 1;
  }
  if (queue.isFromRemote(status.file)) {
    warn(`${status.file} is newer on ${project.settings.remote} than in your checkout. Pull first.`);
    return 1;
  }
  const failure = editWithNotes(editor, project, status);
  if (failure) {
    warn(`${failure} Any edits saved in ${status.file} are kept, but the task was not requeued.`);
    return 1;
  }

  // A split brings new ids, and a file that cannot be read stands under one of its own.
  const known = new Map(before.map((each) => [each.id, each]));
  const touched = (await Queue.open(project))
    .statuses()
    .filter((each) => each.id === id || (each.file === status.file && isNewOrBroken(each, known.get(each.id))));
  const same = touched.find((each) => each.id === id);
  if (!same && touched.every(({ state }) => state !== 'invalid')) print(`${id} is no longer in ${status.file}.`);
  const code = await requeue(project, touched, flags);
  if (code === 1 && touched.length === 1 && same?.task?.revision === status.task?.revision) warn(waitHint);
  return code;
}

function isNewOrBroken(now: TaskStatus, before: TaskStatus | undefined): boolean {
  return !before || (now.state === 'invalid' && before.state !== 'invalid');
}

async function requeue(project: Project, chosen: TaskStatus[], { force = false, note }: Flags): Promise<number> {
  const accepted = chosen.filter((status) => {
    const objection = whyNotRequeue(status, force || note !== undefined);
    if (objection) warn(objection);
    return !objection;
  });
  // Before the requeue, at which a run that is watching may start the task.
  const ids = accepted.map(({ id }) => id);
  for (const status of accepted) {
    const { id, state, tries, proposal } = status;
    const requeued = (): void => project.logs.addToJournal({ event: 'requeued', task: id, after: tries });
    if (state === 'closed') requeued();
    const objection = note && (await reply(project, status, note));
    if (objection) warn(objection);
    // A note on a change that has passed is no reason to throw it away.
    if (state !== 'closed' && tries > 0 && !(note && proposal && !force)) requeued();
  }
  if (accepted.length > 0) await saveState(project);
  if (note && accepted.length > 0)
    print('Your note is a reply, which reaches no other task. `nightjar reply` says the same in one step.');

  const after = (await Queue.open(project)).statuses();
  for (const id of ids) {
    const status = taskWithId(after, id);
    print([`${id} is ${codeAsWords(status.state)}.`, status.detail].filter(Boolean).join(' '));
  }
  if (chosen.some(({ state }) => state === 'invalid')) return 2;
  return accepted.length === chosen.length ? 0 : 1;
}

function whyNotRequeue(
  { id, state, detail, file, line, task, attempts, current, failures }: TaskStatus,
  force: boolean,
): string | undefined {
  switch (state) {
    case 'invalid':
      return detail ?? `${id} is invalid.`;
    case 'merged':
      return `${id} has merged. Write a new task for a further change, or revert its commit first.`;
    case 'closed':
      return undefined;
    case 'running':
      return `${id} is running. If you edit ${file}, that attempt is not merged and the new version is queued.`;
    case 'held':
      return `${id} is on hold. Take \`hold: true\` out of ${file}:${line} first.`;
    default: {
      const rewritten = attempts.length > 0 && attempts.at(-1)?.revision !== task?.revision;
      const tried = state === 'set_aside' || current.length > 0 || failures > 0;
      if (force || rewritten || !tried) return undefined;
      return `${id} has not changed since it was last tried. Rewrite it in ${placeOf({ file, line })}, give the agent a hint with \`nightjar reply\`, or try it as it is with --force.`;
    }
  }
}

/** Opens a task's file, and as a second file what is known of its failure. Returns what `edit` does. */
function editWithNotes(editor: string, { root, logs }: Project, status: TaskStatus): string | undefined {
  const folder = mkdtempSync(join(tmpdir(), 'nightjar-'));
  const path = join(folder, `${status.id}.notes.txt`);
  const notes = plainText(notesOn(status, logs));
  writeFileSync(path, notes);
  const failure = edit(editor, [join(root, status.file), path]);
  if (readFileSync(path, { encoding: 'utf8', flag: 'a+' }) === notes) rmSync(folder, { recursive: true });
  else warn(`You edited the notes file, which is not part of the task. It is kept in ${path}.`);
  return failure;
}

function notesOn(status: TaskStatus, logs: Logs): string {
  const { id, file, line, detail, task, current, kept } = status;
  const last = current.at(-1);
  const failingLines = last && logs.failingLines(last.id);
  const advice = savedAdvice(logs, status);
  const paragraphs = [
    `Notes on ${id}. Make your changes in ${file}, from line ${line}.`,
    [detail, describeBestAttempt(current)].filter(Boolean).join('\n'),
    advice?.draft && `${advice.agent} suggests: ${advice.why}\n\n${advice.draft}`,
    failingLines &&
      `Failing lines${task?.hidden ? ', which may quote hidden tests: keep those out of the spec' : ''}\n${indented(failingLines)}`,
    kept && `The agent's latest work\n    git show ${kept}`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
