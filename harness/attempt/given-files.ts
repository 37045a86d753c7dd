// The user's own files that go into a task's change: given ones, and hidden ones.

import { homedir } from 'node:os';
import { join } from 'node:path';
import { isAttributeFile } from '../../workers/git/attributes.ts';
import { mergeAdditions } from '../../workers/git/merge-additions.ts';
import { rawPath } from '../../workers/git/paths.ts';
import { commitTree, entriesOf, mergeWork, overlay, type TreeEntry } from '../../workers/git/trees.ts';
import { groupBy } from '../../workers/lib/collections.ts';
import { isWithin, realPaths } from '../../workers/lib/files.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import { refuseUnrunEarly } from '../land/unrun-hidden.ts';
import { copiedFiles } from '../project/copied-files.ts';
import { filtersOf } from '../project/filters/filters.ts';
import type { Project } from '../project/project.ts';
import type { RunContext } from '../run/context.ts';
import type { FileMapping, Task } from '../tasks/task.ts';
import { refuseIgnored } from './given-secrets.ts';

/**
 * The user's files as they go onto `tip`. One that stays at its own path was written against the user's checkout,
 * and a drafted one against its own base. Either may be behind the target. Laid over the tip whole, it would undo what has landed in that file since.
 */
export async function placeFiles(context: RunContext, files: FileMapping[], tip: string): Promise<TreeEntry[]> {
  const { project, queue } = context;
  const { git, stores, branch } = project;
  const entries = await storedEntries(context, files, tip);
  await refuseIgnored(context, files, entries);
  const isInPlace = ({ from, to }: FileMapping): boolean => from === to && !queue.isFromRemote(from);
  const shared = files.some(isInPlace) ? await git.text(['merge-base', 'HEAD', tip], { allow: [1, 128] }) : '';
  const merged = new Map<string, TreeEntry>();
  for (const [base, written] of groupBy(files, (file) => file.base ?? (isInPlace(file) ? shared : ''))) {
    if (!base || base === tip) continue;
    const paths = new Set(written.map(({ to }) => rawPath(to)));
    const edited = await overlay(
      stores,
      base,
      entries.filter(({ path }) => paths.has(path)),
    );
    const edits = { base, commit: await commitTree(stores.private, edited, base, "The user's files") };
    const { tree, conflicts } = await mergeWork(stores, edits, tip);
    for (const entry of await entriesOf(stores.private, tree)) if (paths.has(entry.path)) merged.set(entry.path, entry);
    for (const path of conflicts) {
      const entry = merged.get(rawPath(path));
      const versions = { first: `${tip}:${path}`, base: `${base}:${path}`, second: `${edited}:${path}` };
      // Drafts add cases at the end of a file, as others do.
      const id = entry && written[0]?.base && (await mergeAdditions(stores, versions));
      if (!entry || !id) throw new Halt({ reason: 'given_conflicts', paths: conflicts, branch });
      merged.set(entry.path, { ...entry, id });
    }
  }
  return entries.map((entry) => merged.get(entry.path) ?? entry);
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
