import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { combine } from '../../workers/checks/drafts/combine.ts';
import { dropsAnything } from '../../workers/checks/test-edits.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { succeeded } from '../log/attempt-line.ts';
import type { Draft } from '../log/journal-entry.ts';
import type { Project } from '../project/project.ts';
import { openProject } from '../project/project.ts';
import { approve, whyNotApprove } from '../queue/answering.ts';
import { filesIn, keysOf, saveDraft } from '../queue/drafts.ts';
import { Queue } from '../queue/queue.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { codeAsWords } from '../report/format.ts';
import type { Task } from '../tasks/task.ts';
import { askRun } from './ask-run.ts';
import { confirm } from './confirm.ts';
import { edit, findEditor } from './editor.ts';
import type { Options } from './options.ts';
import { print, warn } from './output.ts';
import { readProject, tasksNamed } from './read-project.ts';

export async function main(ids: string[], options: Options & { edit?: boolean }): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const chosen = tasksNamed(project, statuses, ids);
  const editor = options.edit ? findEditor('leave out --edit') : undefined;
  const accepted: string[] = [];
  for (const status of chosen) {
    const objection = editor ? await editAndApprove(project, status, editor) : await approve(project, status);
    if (objection) warn(objection);
    else accepted.push(status.id);
  }
  return (await landAndReport(project, accepted)) && accepted.length === chosen.length ? 0 : 1;
}

/** Lands what was approved, and says what became of each of these tasks. Returns whether all went well. */
export async function landAndReport(project: Project, ids: string[]): Promise<boolean> {
  const statusesNow = async (): Promise<TaskStatus[]> => (await Queue.open(project)).statuses();
  const earlier = project.logs.attempts.read().length;
  if ((await statusesNow()).some(({ id, state, approval }) => (approval || state === 'running') && ids.includes(id)))
    await landApproved(project.root);
  const attempts = project.logs.attempts.read().slice(earlier);
  for (const { task, outcome, detail } of attempts) if (outcome === 'fault') warn(`${task}: ${detail}`);
  const shown = new Set([...ids, ...attempts.map(({ task }) => task)]);
  for (const status of await statusesNow()) if (shown.has(status.id)) print(describe(status));
  return attempts.every((line) => succeeded(line) && line.reason !== 'checkout_in_the_way');
}

/** Returns why it was not approved, if it was not. */
async function editAndApprove(project: Project, status: TaskStatus, editor: string): Promise<string | undefined> {
  const { id, task } = status;
  const objection = whyNotApprove(status);
  if (!task?.draft?.test || objection)
    return task && !task.draft?.test && status.state !== 'merged' ? `${id} has no drafted tests to edit.` : objection;
  const edited = await editDraft(editor, project, task, task.draft);
  if (typeof edited === 'string') return edited;
  // Someone who finds the tests wrong may just quit the editor.
  if (!edited && process.stdin.isTTY && !(await confirm('You changed nothing. Approve the tests as they are?')))
    return `${id} was not approved.`;
  return approve(project, status, edited?.id);
}

/** Returns the new draft if a file was changed, or a sentence if the edit failed. */
async function editDraft(
  editor: string,
  project: Project,
  task: Task,
  draft: Draft,
): Promise<Draft | string | undefined> {
  const { logs } = project;
  const folder = mkdtempSync(join(tmpdir(), 'nightjar-'));
  const files = filesIn(draft).map(({ path, name, from = path }) => ({
    path: from,
    frozen: logs.path('drafts', name),
    copy: join(folder, from),
  }));
  for (const { frozen, copy } of files) cpSync(frozen, copy);
  const failure = edit(
    editor,
    files.map(({ copy }) => copy),
  );
  const gone = files.find(({ copy }) => !existsSync(copy));
  const problem = failure ?? (gone ? `${gone.path} is gone.` : await carryIntoHidden(project, draft, folder));
  if (problem) return `${problem} ${task.id} was not approved. Any edits are in ${folder}.`;

  const read = files.map(({ path, frozen, copy }) => ({
    path,
    bytes: readFileSync(copy),
    isProgram: (statSync(frozen).mode & 0o100) !== 0,
    frozen,
  }));
  const { given, hidden } = keysOf(draft);
  const keys = { ...draft, given, hidden, approved: undefined };
  const isEdited = read.some(({ bytes, frozen }) => !bytes.equals(readFileSync(frozen)));
  const saved = isEdited ? saveDraft(logs, task, keys, read) : undefined;
  rmSync(folder, { recursive: true });
  return saved;
}

/** It is the fuller, hidden version of a file that lands, so that gets the edits to the visible one. Returns why it cannot. */
async function carryIntoHidden({ stores, logs }: Project, draft: Draft, folder: string): Promise<string | undefined> {
  for (const { path, from } of draft.hidden?.files ?? []) {
    const visible = draft.given.find((file) => file.path === path);
    if (!from || !visible) continue;
    const read = (...parts: string[]): string => readFileSync(join(...parts), 'utf8');
    const [first, base, second] = [read(folder, path), read(logs.path('drafts', visible.name)), read(folder, from)];
    const both = await combine(stores, path, { first, base, second });
    if (both !== undefined) writeFileSync(join(folder, from), both);
    else if (await dropsAnything(path, first, second))
      return `${from} lands in the place of ${path}, and your edits to that do not fit it. Make them in both.`;
  }
  return undefined;
}

/** Through the run that is going, or one that calls no agent and sends nothing. */
async function landApproved(folder: string): Promise<void> {
  try {
    await askRun(await openProject(folder, 'required'), { do: 'approve' });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warn(error.message);
  }
}

function describe({ id, state, reason, detail, landing, task, approval }: TaskStatus): string {
  if (state === 'merged') return `${id} has merged as ${landing?.commit.slice(0, 7)}.`;
  if (task?.draft?.kind && (state === 'queued' || state === 'running') && !approval)
    return `The plan of ${id} is approved. Its change will wait for your approval too.`;
  if (state === 'queued' && !reason && !detail)
    return `The tests of ${id} are approved. Its change lands as soon as it passes them in a run.`;
  if (state === 'running') return `${id} is approved. The run that is at work on it lands it.`;
  if (state === 'queued' && reason === 'conflict') {
    const then =
      task?.kind === 'change' && task.draft?.approved
        ? ', and it lands once it passes the tests that you approved'
        : '';
    return `${id} is queued. ${detail} An agent carries it over in the next run${then}.`;
  }
  const next = state === 'set_aside' ? `\`nightjar show ${id}\` says what to do.` : '';
  return [`${id} is ${codeAsWords(state)}.`, detail, next].filter(Boolean).join(' ');
}
