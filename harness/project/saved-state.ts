// A copy of the two logs and the drafts, under a git ref, from which a logs folder that was removed is made again.
// It is one commit with no parent. A log is kept in pieces, so that saving it stores only its end.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Git } from '../../workers/git/git.ts';
import { identityVariables } from '../../workers/git/stores.ts';
import { entriesOf, modes, type TreeEntry } from '../../workers/git/trees.ts';
import { namesIn } from '../../workers/lib/files.ts';
import type { Logs } from '../log/logs.ts';
import { keepLogsPrivate } from '../log/private-logs.ts';
import { type Repository, syncRef } from './repository.ts';

export const stateRef = 'refs/nightjar/state';
const inputsFolder = 'inputs';
/** The tree in which the user's own files are kept. */
export const savedInputs = `${stateRef}:${inputsFolder}`;

export const logNames = ['attempts.jsonl', 'journal.jsonl'] as const;
const draftPrefix = 'draft.';
export const pieceSize = 1024 * 1024;
/** Two commands may save at the same moment, and the one that loses saves again. */
const mostTries = 5;

type Kept = Pick<Repository, 'git' | 'commonDir'> & { logs: Logs; share?(): Promise<void> };

async function savedState({ git }: Kept): Promise<{ commit?: string; entries: TreeEntry[] }> {
  const commit = await git.resolve(stateRef);
  return { commit, entries: commit ? await entriesOf(git, commit) : [] };
}

/** Without `inputs`, that tree stays as it is. With `share_state`, the remote gets the logs too. */
export async function saveState(project: Kept, inputs?: string): Promise<void> {
  await saveCopy(project, inputs);
  // It has said why it failed, and the next exchange carries the same lines.
  await project.share?.().catch(() => {});
}

async function saveCopy(project: Kept, inputs?: string): Promise<void> {
  const { git } = project;
  for (let tries = 1; ; tries += 1) {
    await keepLogsInPlace(project);
    const { commit: old = '', entries } = await savedState(project);
    const listing = await entriesNow(project, entries);
    const hasInputs = entries.some(({ path }) => path.startsWith(`${inputsFolder}/`));
    const folder = inputs ?? (hasInputs && (await git.resolve(`${old}:${inputsFolder}`)));
    if (folder) listing.push({ mode: '40000', id: folder, path: inputsFolder });
    const commit = await commitState(git, listing);
    const { code } = await git.run(['update-ref', stateRef, commit, old], { allow: tries < mostTries ? [1, 128] : [] });
    if (code === 0) return syncRef(project, stateRef);
  }
}

export async function commitState(git: Git, listing: TreeEntry[], parent?: string): Promise<string> {
  // `mktree` reads no settings, and so would not wait for the disk.
  const input = Buffer.concat(
    listing
      .toSorted((a, b) => (a.path < b.path ? -1 : 1))
      .flatMap(({ mode, id, path }) => [Buffer.from(`${mode} ${path}\0`), Buffer.from(id, 'hex')]),
  );
  const tree = await git.text(['hash-object', '-w', '-t', 'tree', '--stdin'], { input });
  return git
    .with({ env: identityVariables })
    .text(['commit-tree', '--no-gpg-sign', ...(parent ? ['-p', parent] : []), '-m', "nightjar's logs", tree]);
}

/** It starts no process if the entry `before` has these bytes. */
export async function storeEntry(
  git: Git,
  { path, mode = modes.file }: { path: string; mode?: string },
  bytes: Buffer,
  before?: TreeEntry,
): Promise<TreeEntry> {
  if (before && before.id === blobId(bytes, before.id)) return before;
  return { path, mode, id: await git.text(['hash-object', '-w', '--stdin'], { input: bytes }) };
}

export function pieceName(log: string, number: number): string {
  return `${log}.${String(number).padStart(6, '0')}`;
}

async function entriesNow({ git, logs }: Kept, saved: TreeEntry[]): Promise<TreeEntry[]> {
  const known = new Map(saved.map((entry) => [entry.path, entry]));
  const stored = (path: string, bytes: Buffer, mode?: string): Promise<TreeEntry> =>
    storeEntry(git, { path, mode }, bytes, known.get(path));
  const entries: TreeEntry[] = [];
  const piece = Buffer.allocUnsafe(pieceSize);
  for (const name of logNames.filter((each) => existsSync(logs.path(each)))) {
    const file = await open(logs.path(name));
    try {
      for (let number = 0; ; number += 1) {
        const { bytesRead } = await file.read(piece, 0, pieceSize, number * pieceSize);
        if (bytesRead > 0) entries.push(await stored(pieceName(name, number), piece.subarray(0, bytesRead)));
        if (bytesRead < pieceSize) break;
      }
    } finally {
      await file.close();
    }
  }
  // A draft's file is named by its contents.
  for (const name of namesIn(logs.path('drafts'))) {
    const file = logs.path('drafts', name);
    const mode = statSync(file).mode & 0o100 ? modes.program : modes.file;
    entries.push(known.get(draftPrefix + name) ?? (await stored(draftPrefix + name, readFileSync(file), mode)));
  }
  return entries;
}

function blobId(bytes: Buffer, sample: string): string {
  const hash = createHash(sample.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

/** For a command that writes the logs. From now on, the absence of the drafts folder shows that they were removed. */
export async function keepLogsInPlace(project: Kept): Promise<void> {
  if (existsSync(project.logs.path('drafts'))) return;
  await restoreState(project);
  mkdirSync(project.logs.path('drafts'), { recursive: true });
  keepLogsPrivate(project.logs);
}

/** Brings back what is missing. While nothing is, it starts no process. */
export async function restoreState(project: Kept): Promise<void> {
  const { git, logs } = project;
  if (existsSync(logs.path('journal.jsonl')) && existsSync(logs.path('drafts'))) return;
  const { commit, entries } = await savedState(project);
  if (!commit) return;
  const contents = async ({ id }: TreeEntry): Promise<Buffer> => (await git.run(['cat-file', 'blob', id])).stdout;
  const drafts: (TreeEntry & { bytes: Buffer })[] = [];
  for (const entry of entries.filter(({ path }) => path.startsWith(draftPrefix)))
    drafts.push({ ...entry, bytes: await contents(entry) });
  const texts: { name: (typeof logNames)[number]; bytes: Buffer }[] = [];
  for (const name of logNames) {
    const pieces: Buffer[] = [];
    for (const entry of entries.filter(({ path }) => path.startsWith(name))) pieces.push(await contents(entry));
    if (pieces.length > 0) texts.push({ name, bytes: Buffer.concat(pieces) });
  }

  mkdirSync(logs.path('drafts'), { recursive: true });
  for (const { path, mode, bytes } of drafts)
    writeNew(logs.path('drafts', path.slice(draftPrefix.length)), bytes, mode === modes.program ? 0o755 : 0o644);
  // The journal comes last, so that a restore that is cut off is done again.
  for (const { name, bytes } of texts) writeNew(logs.path(name), bytes, 0o600);
  keepLogsPrivate(logs);
}

/** Whole or not at all, and never over a file that a run has written again. */
export function writeNew(path: string, bytes: Buffer, mode: number): void {
  const part = `${path}.${process.pid}.part`;
  writeFileSync(part, bytes, { mode, flush: true });
  if (existsSync(path)) rmSync(part);
  else renameSync(part, path);
}
