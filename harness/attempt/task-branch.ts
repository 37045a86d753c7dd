// The branch `nightjar/<task>`, which holds a task's finished steps and its latest work that did not land.

import { copyCommits } from '../../workers/git/packs.ts';
import { nightjarIdentity, type Stores } from '../../workers/git/stores.ts';
import type { Work } from '../../workers/git/trees.ts';
import { worktreesOn } from '../land/local/worktrees.ts';
import { isKnownHead } from '../land/remote-branch.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Project } from '../project/project.ts';
import { isBeaten } from '../queue/candidates.ts';
import type { GitHistory, KeptBranch } from '../queue/git-history.ts';
import { keptRef, taskBranch } from '../queue/names.ts';

/** Whether earlier work can still be had. If the cache was cleared, it comes back from the task's branch. */
export async function fetchWork({ git, stores }: Project, { commit }: Pick<Work, 'commit'>): Promise<boolean> {
  const has = ['cat-file', '-e', commit];
  if (await stores.private.succeeds(has)) return true;
  if (!(await git.succeeds(has))) return false;
  await copyCommits(git, stores.private, commit, stores.published);
  return true;
}

/** The work as a commit that follows the last finished step, if there is one. */
export async function commitAfter(
  stores: Stores,
  step: string | undefined,
  { base, commit }: Work,
  message: string,
): Promise<string> {
  const hasBase = step && (await stores.private.succeeds(['merge-base', '--is-ancestor', base, step]));
  const parents = [step, !hasBase && base].flatMap((parent) => (parent ? ['-p', parent] : []));
  return stores.private.text(['commit-tree', ...parents, `${commit}^{tree}`], { input: message });
}

/** Returns the branch's name. It is a branch of the attempt's own if the usual one is the user's, or a better candidate's. */
export async function putOnBranch(
  project: Project,
  history: GitHistory,
  line: AttemptLine,
  commit: string,
): Promise<string> {
  const { git, stores, logs } = project;
  await copyCommits(stores.private, git, commit, line.base);
  await history.readBranches(line.task);
  const usual = taskBranch(line.task);
  const beaten = isBeaten(line, logs.attempts.read());
  // No id holds an @, so this name is no other task's.
  const name = !beaten && (await isOurs(project, history, usual)) ? usual : `${usual}@${line.attempt}`;
  const { commit: old = '', unfinished } = history.branches.get(name) ?? {};
  // A change that has passed may be better than whatever replaces it.
  const isRebuild = line.outcome === 'proposed' && line.rounds === 0;
  if (old && old !== commit && !unfinished && !isRebuild) await keepUnderRef(project, line.task, old);
  await git.run(['update-ref', '--create-reflog', '-m', `nightjar: ${line.id}`, `refs/heads/${name}`, commit, old]);
  await history.readBranches(line.task);
  return name;
}

/** Whatever then becomes of its branch, git keeps the commit. It is passed over if the repository lacks it. */
export async function keepUnderRef({ git }: Project, task: string, commit: string): Promise<void> {
  await git.run(['update-ref', keptRef(task, commit), commit], { allow: [128] });
}

/** For a closed task: its work stays, and its branches go. */
export async function putAway(project: Project, history: GitHistory, task: string): Promise<void> {
  for (const [, { commit }] of branchesOf(history, task)) await keepUnderRef(project, task, commit);
  await dropBranches(project, history, task);
}

function branchesOf({ branches }: GitHistory, task: string): [string, KeptBranch][] {
  return [...branches].filter(([name]) => name.replace(/@\d+$/, '') === taskBranch(task));
}

export async function dropBranches(project: Project, history: GitHistory, task: string): Promise<void> {
  for (const [name, { commit }] of branchesOf(history, task)) {
    if (!(await isOurs(project, history, name))) continue;
    await project.git.run(['update-ref', '-d', `refs/heads/${name}`, commit], { allow: [1, 128] });
    history.branches.delete(name);
  }
}

/** A branch that the user has checked out is theirs, and so is one with commits of theirs that were not adopted. */
async function isOurs(project: Project, history: GitHistory, name: string): Promise<boolean> {
  const branch = history.branches.get(name);
  if (!branch) return true;
  const proposed = project.logs.journalEntries('judged').some(({ line }) => line.commit === branch.commit);
  const isKnown = proposed || branch.committer === nightjarIdentity.email || isKnownHead(project, branch.commit);
  return isKnown && (await worktreesOn(project, name)).length === 0;
}
