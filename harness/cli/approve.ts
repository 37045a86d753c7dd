import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../../workers/lib/errors.ts';
import { awaitsApproval, succeeded } from '../log/attempt-line.ts';
import type { Draft } from '../log/journal-entry.ts';
import { tryLockProject } from '../project/lock.ts';
import type { Project } from '../project/project.ts';
import { openProject } from '../project/project.ts';
import { filesIn, saveDraft } from '../queue/drafts.ts';
import { Queue } from '../queue/queue.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { findTask } from '../queue/task-status.ts';
import { codeAsWords } from '../report/format.ts';
import type { RunEvent } from '../run/context.ts';
import { StopRequest } from '../run/stop-request.ts';
import { runQueue } from '../schedule/run.ts';
import type { Task } from '../tasks/task.ts';
import { needsTests } from '../tasks/task.ts';
import { confirm } from './confirm.ts';
import { edit, findEditor } from './editor.ts';
import type { Options } from './options.ts';
import { print, warn } from './output.ts';
import { readProject } from './read-project.ts';
import { abortOnSignal } from './signals.ts';

export async function main(ids: string[], options: Options & { edit?: boolean }): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const chosen = [...new Set(ids)].map((id) => findTask(statuses, id));
  const editor = options.edit ? findEditor('leave out --edit') : undefined;
  const accepted: TaskStatus[] = [];
  for (const status of chosen) {
    const objection = await approve(project, status, editor);
    if (objection) warn(objection);
    else accepted.push(status);
  }

  const hasChange = accepted.some(
    ({ state, reason, isApproved }) => state === 'proposed' || reason === 'approved' || isApproved,
  );
  const earlier = project.logs.attempts.read().length;
  if (hasChange) await landApproved(options.C);
  const attempts = project.logs.attempts.read().slice(earlier);
  const shown = new Set([...accepted.map(({ id }) => id), ...attempts.map(({ task }) => task)]);
  for (const status of (await Queue.open(project)).statuses()) if (shown.has(status.id)) print(describe(status));
  const allLanded = attempts.every((line) => succeeded(line) && line.reason !== 'checkout_in_the_way');
  return accepted.length === chosen.length && allLanded ? 0 : 1;
}

/** Returns why it was not approved, if it was not. */
async function approve(project: Project, status: TaskStatus, editor: string | undefined): Promise<string | undefined> {
  const { id, state, reason, task, tries } = status;
  const { logs } = project;
  if (!task) return status.detail ?? `${id} is invalid.`;
  if (state === 'merged') return `${id} has merged.`;
  const waits =
    (state === 'proposed' && awaitsApproval({ reason: reason ?? '' })) || reason === 'approved' || status.isApproved;
  if (!task.draft && editor) return `${id} has no drafted tests to edit.`;
  if (!task.draft && !waits) {
    const hint = needsTests(task) ? `Run \`nightjar draft ${id}\` first.` : `It is ${codeAsWords(state)}.`;
    return `${id} has no drafted tests and no change that waits for approval. ${hint}`;
  }

  const edited = editor && task.draft ? editDraft(editor, project, task, task.draft) : undefined;
  if (typeof edited === 'string') return edited;
  // Someone who finds the tests wrong may just quit the editor.
  if (
    editor &&
    !edited &&
    process.stdin.isTTY &&
    !(await confirm('You changed nothing. Approve the tests as they are?'))
  )
    return `${id} was not approved.`;
  const attempt = waits ? status.current.at(-1)?.id : undefined;
  logs.addToJournal({ event: 'approved', task: id, draft: (edited ?? task.draft)?.id, attempt });
  if (state === 'set_aside' && (edited || reason === 'test_disputed'))
    logs.addToJournal({ event: 'requeued', task: id, after: tries });
  return undefined;
}

/** Returns the new draft if a file was changed, or a sentence if the edit failed. */
function editDraft(editor: string, { logs }: Project, task: Task, draft: Draft): Draft | string | undefined {
  const folder = mkdtempSync(join(tmpdir(), 'nightjar-'));
  const files = filesIn(draft).map(({ path, name }) => ({
    path,
    frozen: logs.path('drafts', name),
    copy: join(folder, path),
  }));
  for (const { frozen, copy } of files) cpSync(frozen, copy);
  const failure = edit(
    editor,
    files.map(({ copy }) => copy),
  );
  const gone = files.find(({ copy }) => !existsSync(copy));
  if (failure || gone)
    return `${failure ?? `${gone?.path} is gone.`} ${task.id} was not approved. Any edits are in ${folder}.`;

  const read = files.map(({ path, frozen, copy }) => ({
    path,
    bytes: readFileSync(copy),
    isProgram: (statSync(frozen).mode & 0o100) !== 0,
    frozen,
  }));
  const paths = (some: Draft['given']): string[] => some.map(({ path }) => path);
  const keys = {
    ...draft,
    given: paths(draft.given),
    hidden: draft.hidden && { ...draft.hidden, files: paths(draft.hidden.files) },
  };
  const isEdited = read.some(({ bytes, frozen }) => !bytes.equals(readFileSync(frozen)));
  const saved = isEdited ? saveDraft(logs, task, keys, read) : undefined;
  rmSync(folder, { recursive: true });
  return saved;
}

/** A run that calls no agent and sends nothing. If one is going already, that run lands them. */
async function landApproved(folder: string): Promise<void> {
  try {
    const held = tryLockProject(await openProject(folder, 'required'));
    if (!held) return;
    const stop = new StopRequest();
    const signal = abortOnSignal(new Error('It was stopped.'));
    signal.addEventListener('abort', () => stop.now({ reason: 'stopped', message: 'The approval was stopped.' }));
    const tell = (event: RunEvent): void => {
      if (event.kind === 'note') warn(event.text);
      if (event.kind === 'started') warn(`Making the clean run of ${event.task}`);
      // The user is waiting, so nothing is retried after a pause.
      if (event.kind === 'ended' && event.line.outcome === 'fault') stop.finish(event.line.detail);
    };
    const options = {
      only: [],
      workers: held.settings.workers,
      watch: false,
      onlyApproved: true,
      isWatched: true,
      stop,
      tell,
    };
    await runQueue(held, options).finally(held.release);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warn(error.message);
  }
}

function describe({ id, state, reason, detail, landing, task }: TaskStatus): string {
  if (state === 'merged') return `${id} has merged as ${landing?.commit.slice(0, 7)}.`;
  if (state === 'queued' && !reason)
    return `The tests of ${id} are approved. Its change lands as soon as it passes them in a run.`;
  const isEdited = reason === 'approved' && task?.draft;
  if (isEdited)
    return `${id} is approved. The next run checks its change against the tests as they now are, and lands it.`;
  const next = state === 'set_aside' ? `\`nightjar show ${id}\` says what to do.` : '';
  return [`${id} is ${codeAsWords(state)}.`, detail, next].filter(Boolean).join(' ');
}
