// Work that has not landed travels as a pack for each commit, inside the state. As commits it would meet the server's
// rules for pushes, and one failed attempt that touched a workflow file would keep the whole state from being pushed.
// Only what is in the user's repository is shared, and work comes there without its secrets.
import { contentsOf, sizesOf } from '../../workers/git/blobs.ts';
import { packRange, unpack } from '../../workers/git/packs.ts';
import type { TreeEntry } from '../../workers/git/trees.ts';
import { worktreesOn } from '../land/local/worktrees.ts';
import type { Project } from '../project/project.ts';
import { storeEntry } from '../project/saved-state.ts';
import type { Refs } from './merge-refs.ts';
import type { RemoteState } from './remote-state.ts';
import { largestShared } from './shared-files.ts';

const prefix = 'work.';

export async function localRefs({ git }: Project): Promise<Refs> {
  const format = '--format=%(refname) %(objectname)';
  const listed = await git.text(['for-each-ref', format, 'refs/heads/nightjar/', 'refs/nightjar/kept/']);
  return Object.fromEntries(listed.split('\n').flatMap((line) => (line ? [line.split(' ')] : [])));
}

/** Brings in the commits that this repository lacks. They go to no store that a sandbox can read. */
export async function takeWork(project: Project, there: RemoteState): Promise<void> {
  const commits = [...there.entries.keys()].flatMap((name) => /^work\.([0-9a-f]+)$/.exec(name)?.[1] ?? []);
  const present = await sizesOf(project.git, commits);
  for (const commit of commits) if (!present.has(commit)) await unpackWork(project, there, commit);
}

async function unpackWork({ git }: Project, { entries }: RemoteState, commit: string): Promise<void> {
  const id = entries.get(prefix + commit)?.id;
  const pack = id && (await contentsOf(git, [id])).get(id);
  // A damaged pack costs that work alone.
  if (pack) await unpack(git, pack).catch(() => undefined);
}

export async function workEntries(project: Project, there: RemoteState, commits: string[]): Promise<TreeEntry[]> {
  const { git, targetRef } = project;
  const wanted = [...new Set(commits)];
  const entries = wanted.flatMap((commit) => there.entries.get(prefix + commit) ?? []);
  const unshared = wanted.filter((commit) => !there.entries.has(prefix + commit));
  for (const commit of (await sizesOf(git, unshared)).keys()) {
    const pack = await packRange(git, [commit], [targetRef]).catch(() => undefined);
    if (pack && pack.length <= largestShared) entries.push(await storeEntry(git, { path: prefix + commit }, pack));
  }
  return entries;
}

/** Without `to`, it deletes the ref. False if that has to wait: the branch is checked out, or the commit's base is not here. */
export async function moveRef(
  project: Project,
  there: RemoteState,
  { ref, from = '', to }: { ref: string; from?: string; to?: string },
): Promise<boolean> {
  const { git, targetRef } = project;
  const branch = /^refs\/heads\/(.*)/.exec(ref)?.[1];
  if (branch && from && (await worktreesOn(project, branch)).length > 0) return false;
  if (!to) return git.succeeds(['update-ref', '-d', ref, from]);
  const isWhole = (): Promise<boolean> => git.succeeds(['rev-list', '--objects', '--quiet', to, `^${targetRef}`, '--']);
  if (!(await isWhole())) {
    // A kill may have cut the unpacking short.
    await unpackWork(project, there, to);
    if (!(await isWhole())) return false;
  }
  return git.succeeds(['update-ref', '--create-reflog', '-m', 'nightjar: shared', ref, to, from]);
}
