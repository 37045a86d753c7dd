// The user's own files that go into a task's change: given ones, and hidden ones.

import { isUtf8 } from 'node:buffer';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isAttributeFile } from '../../workers/git/attributes.ts';
import { isFile, isPresent } from '../../workers/git/blobs.ts';
import { rawPath, readablePath } from '../../workers/git/paths.ts';
import {
  type Blob,
  changesBetween,
  commitTree,
  entriesOf,
  mergeWork,
  overlay,
  type TreeEntry,
  type Work,
} from '../../workers/git/trees.ts';
import { isWithin, realPaths } from '../../workers/lib/files.ts';
import { Halt, outcomeOf } from '../../workers/protocol/faults.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import { refuseUnrunEarly } from '../land/unrun-hidden.ts';
import { copiedFiles } from '../project/copied-files.ts';
import { filtersOf } from '../project/filters/filters.ts';
import type { Project } from '../project/project.ts';
import type { RunContext } from '../run/context.ts';
import type { FileMapping, Task } from '../tasks/task.ts';
import { refuseIgnored } from './given-secrets.ts';

/**
 * The files as they go onto `tip`. One of the user's that stays at its own path was written against their checkout, and a
 * drafted one against its own base. Either may be behind the target. Laid over the tip whole, it would undo what has
 * landed in that file since.
 */
export async function placeFiles(context: RunContext, files: FileMapping[], tip: string): Promise<TreeEntry[]> {
  const { project, queue } = context;
  const { git, stores, branch } = project;
  const entries = await storedEntries(context, files, tip);
  await refuseIgnored(context, files, entries);
  const isInPlace = ({ from, to, base }: FileMapping): boolean => !base && from === to && !queue.isFromRemote(from);
  const inPlace = new Set(files.filter(isInPlace).map(({ to }) => rawPath(to)));
  const base = inPlace.size > 0 ? await git.text(['merge-base', 'HEAD', tip], { allow: [1, 128] }) : '';
  let merged: TreeEntry[] = [];
  if (base && base !== tip) {
    const edited = await overlay(
      stores,
      base,
      entries.filter(({ path }) => inPlace.has(path)),
    );
    const edits = { base, commit: await commitTree(stores.private, edited, base, "The user's files") };
    const { tree, conflicts } = await mergeWork(stores, edits, tip);
    if (conflicts.length > 0) throw new Halt({ reason: 'given_conflicts', paths: conflicts, branch });
    merged = (await entriesOf(stores.private, tree)).filter(({ path }) => inPlace.has(path));
  }
  const placed: TreeEntry[] = [];
  for (const [at, entry] of entries.entries()) {
    const written = files[at]?.base;
    if (!written) placed.push(merged.find(({ path }) => path === entry.path) ?? entry);
    else placed.push(written === tip ? entry : await combinedWith(project, entry, { written, tip }));
  }
  return placed;
}

/** A drafted file is a change against the commit that it was written on. */
async function combinedWith(
  { stores, branch }: Project,
  entry: TreeEntry,
  { written, tip }: { written: string; tip: string },
): Promise<TreeEntry> {
  const git = stores.private;
  const path = readablePath(entry.path);
  const change = (await changesBetween(git, written, tip)).find((each) => each.path === entry.path);
  if (!change || change.after.id === entry.id) return entry;
  const read = async (blob: Blob): Promise<string | undefined> => {
    const bytes = isFile(blob) ? (await git.run(['cat-file', 'blob', blob.id])).stdout : undefined;
    return bytes && isUtf8(bytes) ? bytes.toString() : undefined;
  };
  const [first, second] = [await read(change.after), await read(entry)];
  const base = isPresent(change.before) ? await read(change.before) : '';
  const { combine } = await import('../../workers/checks/drafts/combine.ts');
  const isText = first !== undefined && base !== undefined && second !== undefined;
  const input = isText ? await combine(stores, path, { first, base, second }) : undefined;
  if (input === undefined) throw new Halt({ reason: 'given_conflicts', paths: [path], branch });
  return { ...entry, id: await git.text(['hash-object', '-w', '--stdin'], { input }) };
}

export function draftedFiles({ given, hidden }: Pick<Task, 'given' | 'hidden'>): FileMapping[] {
  return [...given, ...(hidden?.files ?? [])].filter(({ base }) => base);
}

/** The drafted files as they go onto `tip`, but with each fuller version where its writer left it. */
export async function draftAsWritten(context: RunContext, task: Task, tip: string): Promise<TreeEntry[]> {
  const hidden = await placeFiles(context, draftedFiles({ ...task, given: [] }), tip);
  const written = hidden.map((entry) => {
    const from = task.draft?.hidden?.files.find(({ path }) => rawPath(path) === entry.path)?.from;
    return from ? { ...entry, path: rawPath(from) } : entry;
  });
  return [...(await placeFiles(context, draftedFiles({ given: task.given }), tip)), ...written];
}

/**
 * The task's change on top of `parent`, and the hidden files that go over that tree. Its drafted files are not merged as
 * lines but placed anew, since other drafts may have added to them.
 */
export async function changeOnto(
  context: RunContext,
  { task, work, hidden }: { task: Task; work: Work; hidden: TreeEntry[] },
  parent: string,
): Promise<{ tree: string; hidden: TreeEntry[]; conflicts: string[] }> {
  const { stores } = context.project;
  const merged = await mergeWork(stores, work, parent);
  const given = draftedFiles({ given: task.given });
  const unseen = draftedFiles({ ...task, given: [] });
  const conflicts = merged.conflicts.filter((path) => ![...given, ...unseen].some(({ to }) => to === path));
  const place = async (files: FileMapping[]): Promise<TreeEntry[]> =>
    files.length > 0 ? placeFiles(context, files, parent) : [];
  try {
    const [tree, anew] = [await overlay(stores, merged.tree, await place(given)), await place(unseen)];
    return { tree, conflicts, hidden: hidden.map((old) => anew.find(({ path }) => path === old.path) ?? old) };
  } catch (error) {
    const outcome = outcomeOf(error);
    if (outcome.reason !== 'given_conflicts') throw error;
    return { tree: merged.tree, hidden, conflicts: [...conflicts, ...outcome.paths] };
  }
}

/** In the order of `files`, each put through the filter of its destination. */
async function storedEntries({ project, queue }: RunContext, files: FileMapping[], tip: string): Promise<TreeEntry[]> {
  const { stores, branch } = project;
  const filters = filtersOf(project);
  const entries = await queue.entries(files);
  const attributes = entries.filter(({ path }) => isAttributeFile(path));
  const rules = await overlay(stores, tip, attributes);
  if (!(await filters.areNamedIn(rules))) return entries;

  // A file from the remote is as git stores it at its source, and may need no more than to stay so.
  const toClean: TreeEntry[] = [];
  for (const [at, entry] of entries.entries()) {
    const from = files[at]?.from ?? '';
    const [source] = queue.isFromRemote(from) ? await filters.filtered(tip, [{ ...entry, path: rawPath(from) }]) : [];
    if (source?.path === entry.path) continue;
    const [smudged] = source && !filters.obstacleTo(source) ? await filters.smudge([source], 'private') : [];
    toClean.push({ ...entry, id: smudged?.id ?? entry.id });
  }
  const { stored, problem } = await filters.clean(rules, toClean);
  if (problem?.filter === 'lfs' && problem.obstacle === 'not_configured')
    throw new Halt({ reason: 'given_lfs', paths: problem.paths, branch });
  if (problem) throw new Halt({ reason: 'filtered_path', problem });
  return entries.map((entry) => stored.find(({ path }) => path === entry.path) ?? entry);
}

/** The task's hidden files, placed as given ones are. Ends the attempt if an agent could read its hidden tests. */
export async function hiddenFiles(context: RunContext, task: Task, tip: string): Promise<TreeEntry[]> {
  if (!task.hidden) return [];
  const { project, queue } = context;
  const { stores, branch } = project;
  const exposed = (path: string, how: 'mounted' | 'copied' | 'committed' | 'given'): Halt =>
    new Halt({ reason: 'hidden_exposed', path, isTaskFile: path === task.file, how, branch });

  const copied = (await copiedFiles(project))?.files.map(({ path }) => path) ?? [];
  const entries = await placeFiles(context, task.hidden.files, tip);
  if (entries.length === 0) {
    // The hidden test is only a command, which stands in the task's file.
    if (isMounted(project, task.file)) throw exposed(task.file, 'mounted');
    if (copied.includes(task.file)) throw exposed(task.file, 'copied');
    if (await stores.public.resolve(`target:${task.file}`)) throw exposed(task.file, 'committed');
    return [];
  }
  const given = queue.tasks().tasks.flatMap((other) => other.given.map(({ from }) => from));
  for (const [at, { from, base }] of task.hidden.files.entries()) {
    if (given.includes(from)) throw exposed(from, 'given');
    if (isMounted(project, from)) throw exposed(from, 'mounted');
    if (copied.includes(from)) throw exposed(from, 'copied');
    // A drafted file is in the history once its task has been reverted, and the user cannot move it.
    if (base) continue;
    const size = await stores.public.text(['cat-file', '-s', entries[at]?.id ?? ''], { allow: [128] });
    // An empty file, such as an __init__.py, gives nothing away.
    if (Number(size) > 0) throw exposed(from, 'committed');
  }
  return entries;
}

/** Ends the attempt if it is plain already that nothing would run the task's hidden files. */
export function refuseUnrunHidden(
  context: RunContext,
  checkRunner: CheckRunner,
  hidden: TreeEntry[],
  base: string,
): Promise<void> {
  const given = (): Promise<TreeEntry[]> => placeFiles(context, checkRunner.task.given, base);
  return refuseUnrunEarly(context.project, checkRunner, { base, hidden, given });
}

/** A mount of a folder above the repository does not count, since sandboxes cover the repository there. */
function isMounted({ settings, root }: Project, path: string): boolean {
  const mounts = realPaths(settings.sandbox.mounts.map((mount) => mount.replace(/^~(?=\/|$)/, homedir())));
  const [top = root, file = root] = realPaths([root, join(root, path)]);
  return mounts.some((mount) => isWithin(mount, top) && isWithin(file, mount));
}
