import { copyCommits } from '../../workers/git/stores.ts';
import { commitTree, mergeWork, overlay, type Work } from '../../workers/git/trees.ts';
import type { AttemptJob, Commit } from '../../workers/protocol/jobs.ts';
import type { Project } from '../queue/project.ts';
import type { Task } from '../queue/task.ts';
import type { Night } from './night.ts';

/** Whether earlier work can still be had. If the cache was cleared, it comes back from the task's branch. */
export async function fetchWork({ git, stores }: Project, { commit }: Work): Promise<boolean> {
  const has = ['cat-file', '-e', commit];
  if (await stores.private.says(has)) return true;
  if (!(await git.says(has))) return false;
  await copyCommits(git, stores.private, commit, stores.published);
  return true;
}

/** What the agent finds in its workspace: the tip, the given files, and any earlier work. */
export async function startingPoint(
  { project, queue }: Night,
  task: Task,
  tip: Commit,
  earlier: Work | undefined,
): Promise<Pick<AttemptJob, 'start' | 'carried'>> {
  const { stores } = project;
  const given = await queue.entries(task.given);
  const withGiven = async (tree: string, message: string): Promise<Commit> => {
    const whole = await overlay(stores, tree, given);
    return whole === tip.tree
      ? tip
      : { tree: whole, commit: await commitTree(stores.private, whole, tip.commit, message) };
  };

  const start = await withGiven(tip.tree, `The files that came with ${task.id}`);
  if (!earlier) return { start };
  const merged = await mergeWork(stores.private, earlier, tip.commit);
  const conflicts = merged.conflicts.filter((path) => !task.given.some(({ to }) => to === path));
  return { start, carried: { ...(await withGiven(merged.tree, `Earlier work on ${task.id}`)), conflicts } };
}
