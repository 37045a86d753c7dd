// Reads back the commits that finished steps left, so that an attempt can go on after them.
import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween, commitTree, overlay, type Work } from '../../workers/git/trees.ts';
import type { Project } from '../project/project.ts';
import { readStep } from '../queue/commit-messages.ts';
import type { ReadyStatus } from '../queue/task-status.ts';
import { stepKeys } from '../tasks/revision.ts';
import type { Task } from '../tasks/task.ts';
import type { Inheritance } from './resume-point.ts';
import { fetchWork } from './starting-point.ts';

interface Position {
  done: number;
  /** The last finished step: its commit, and the work of all steps up to it. */
  last?: { commit: string; work: Work };
  inherited: Inheritance;
}

/** Where to go on: from the work that this revision has left, or else from the last step that still stands. */
export async function resume(project: Project, status: ReadyStatus, { work, setback }: Inheritance): Promise<Position> {
  const onBranch = await lastOnBranch(project, status);
  const left = work?.source?.steps;
  const goesOn = left && left.done >= (onBranch?.done ?? 0);
  const { done = 0, commit } = (goesOn ? left : onBranch) ?? {};
  const last = commit ? await stepAt(project, status.task, commit) : undefined;
  return {
    done,
    last,
    inherited: {
      work: goesOn ? work : last && { ...last.work, state: 'unfinished' },
      // What went wrong in an earlier step has been overcome.
      setback: setback?.steps?.done === done ? setback : undefined,
    },
  };
}

/** The latest commit on the task's branch of a step that, with those before it, still reads as it did. */
async function lastOnBranch(
  project: Project,
  { task, kept }: ReadyStatus,
): Promise<{ done: number; commit: string } | undefined> {
  if (!kept) return undefined;
  const log = ['log', '--first-parent', '--no-show-signature', '-z', '--format=%H%n%B'];
  const records = await project.git.text([...log, `refs/heads/${kept}`, `^${project.targetRef}`, '--']);
  const keys = stepKeys(task);
  for (const record of records.split('\0')) {
    const [commit = ''] = record.split('\n', 1);
    const done = keys.indexOf(readStep(record)?.key ?? '') + 1;
    if (done > 0 && (await fetchWork(project, { commit }))) return { done, commit };
  }
  return undefined;
}

/** A file that the task gave then, and gives no more, is no part of the work: it may have been withdrawn or hidden. */
async function stepAt(project: Project, task: Task, commit: string): Promise<Position['last']> {
  const { stores } = project;
  const step =
    (await fetchWork(project, { commit })) && readStep(await stores.private.text(['cat-file', 'commit', commit]));
  if (!step) return undefined;
  const { base } = step;
  const withdrawn = step.given.filter((path) => !task.given.some(({ to }) => to === path));
  if (withdrawn.length === 0) return { commit, work: { base, commit } };
  const taken = (await changesBetween(stores.private, base, commit))
    .filter(({ path }) => withdrawn.includes(readablePath(path)))
    .map(({ path, before }) => ({ path, ...before }));
  const tree = await overlay(stores, commit, taken);
  return { commit, work: { base, commit: await commitTree(stores.private, tree, base, `Steps of ${task.id}`) } };
}
