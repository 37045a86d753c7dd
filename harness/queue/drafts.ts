// The test writer's frozen tests. The journal lists them, and logs/drafts holds each file under its hash. No test
// runner picks them up there, and no sandbox can see them.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { shortHash } from '../../workers/lib/hash.ts';
import { allOf } from '../../workers/lib/shell.ts';
import type { CheckedDraft } from '../../workers/protocol/drafts.ts';
import type { Draft } from '../log/journal-entry.ts';
import type { Logs } from '../log/logs.ts';
import type { Project } from '../project/project.ts';
import type { FileMapping, Task } from '../tasks/task.ts';
import { needsTests } from '../tasks/task.ts';

type Approved = NonNullable<Task['draft']>;

export interface DraftedFile {
  /** Where it was written. */
  path: string;
  bytes: Buffer;
  isProgram: boolean;
}

/** The draft of each task's revision. */
export function draftsIn(logs: Logs): (task: Task) => Draft | undefined {
  const drafts = new Map(
    logs.journalEntries('drafted').map(({ task, revision, draft }) => [`${task} ${revision}`, draft]),
  );
  return ({ id, revision }) => drafts.get(`${id} ${revision}`);
}

/** The task with the draft's tests as its own. One whose files are gone is as good as none. */
export function withDraft({ root, logs }: Project, task: Task, draft: Approved | undefined): Task {
  if (!draft || !needsTests(task) || filesIn(draft).some(({ name }) => !existsSync(logs.path('drafts', name))))
    return task;
  const placed = (files: Draft['given'] = []): FileMapping[] =>
    files.map(({ path, name }) => ({ from: relative(root, logs.path('drafts', name)), to: path, base: draft.base }));
  const files = [...(task.hidden?.files ?? []), ...placed(draft.hidden?.files)];
  const test = allOf([task.hidden?.test, draft.hidden?.test]);
  const hidden = task.hidden || draft.hidden ? { files, test } : undefined;
  return { ...task, draft, test: draft.test, given: [...task.given, ...placed(draft.given)], hidden };
}

export function filesIn({ given, hidden }: Draft): Draft['given'] {
  return [...given, ...(hidden?.files ?? [])];
}

/** A draft's files and commands, as its writer listed them. */
export function keysOf({ test, given, hidden }: Draft): Pick<CheckedDraft, 'test' | 'given' | 'hidden'> {
  return {
    test,
    given: given.map(({ path }) => path),
    hidden: hidden && { ...hidden, files: hidden.files.map(({ path, from = path }) => ({ from, to: path })) },
  };
}

export function contentOf({ test, given, hidden, kind, covers, steps }: Omit<Draft, 'id'>): string {
  return JSON.stringify([test, given, hidden, kind, covers, steps]);
}

/** The files come first, so that a kill leaves either a whole draft or none. With an earlier draft's `id`, it is approved if that was. */
export function saveDraft(
  logs: Logs,
  { id: task, revision }: Task,
  { given, hidden, ...rest }: CheckedDraft & Pick<Draft, 'base' | 'agent' | 'replies'>,
  files: DraftedFile[],
  id?: string,
): Draft {
  mkdirSync(logs.path('drafts'), { recursive: true });
  const stored = files.map(({ path, bytes, isProgram }) => {
    const name = createHash('sha256').update(String(isProgram)).update(bytes).digest('hex');
    writeFileSync(logs.path('drafts', name), bytes, { mode: isProgram ? 0o755 : 0o644, flush: true });
    return { path, name };
  });
  const unseen = stored.flatMap(({ path: from, name }) => {
    const path = hidden?.files.find((file) => file.from === from)?.to;
    return path === undefined ? [] : { path, name, from: from === path ? undefined : from };
  });
  const parts = {
    given: stored.filter(({ path }) => given.includes(path)),
    hidden: hidden && { files: unseen, test: hidden.test },
  };
  const draft = {
    ...rest,
    ...parts,
    // On another base the same files are another change, and may remove what has landed in them.
    id: id ?? shortHash(JSON.stringify([revision, rest.base, contentOf({ ...rest, ...parts })])),
  };
  logs.addToJournal({ event: 'drafted', task, revision, draft });
  return draft;
}

export function voidDraft(logs: Logs, { id: task, revision }: Task): void {
  logs.addToJournal({ event: 'drafted', task, revision });
}

/** It stays the task's draft, so that the writer goes on from it and no edit of a person's is lost. */
export function markOutdated(
  logs: Logs,
  { id: task, revision }: Task,
  { approved: _, ...draft }: Approved,
  finding?: Draft['finding'],
): void {
  logs.addToJournal({ event: 'drafted', task, revision, draft: { ...draft, outdated: true, finding } });
}
