import { copyCommits } from '../../workers/git/packs.ts';
import { commitTree, mergeWork, overlay, unresolvedFiles, type Work } from '../../workers/git/trees.ts';
import type { AttemptJob, Commit } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';
import type { RunContext } from '../run/context.ts';
import type { Task } from '../tasks/task.ts';
import { placeFiles } from './given-files.ts';
import type { Inheritance } from './resume-point.ts';

type Carried = NonNullable<AttemptJob['carried']>;

/** Whether earlier work can still be had. If the cache was cleared, it comes back from the task's branch. */
export async function fetchWork({ git, stores }: Project, { commit }: Pick<Work, 'commit'>): Promise<boolean> {
  const has = ['cat-file', '-e', commit];
  if (await stores.private.succeeds(has)) return true;
  if (!(await git.succeeds(has))) return false;
  await copyCommits(git, stores.private, commit, stores.published);
  return true;
}

/** What the agent finds in its workspace: the tip, the given files, and any earlier work. */
export async function startingPoint(
  context: RunContext,
  task: Task,
  tip: Commit,
  { work }: Inheritance,
): Promise<Pick<AttemptJob, 'start' | 'carried'>> {
  const { stores } = context.project;
  const given = await placeFiles(context, task.given, tip.commit);
  const withGiven = async (tree: string, message: string): Promise<Commit> => {
    const whole = await overlay(stores, tree, given);
    return whole === tip.tree
      ? tip
      : { tree: whole, commit: await commitTree(stores.private, whole, tip.commit, message) };
  };

  const start = await withGiven(tip.tree, `The files that came with ${task.id}`);
  if (!work) return { start };
  const merged = await mergeWork(stores.private, work, tip.commit);
  // Markers may also be left over from an attempt that was cut off while it resolved them.
  const marked = await unresolvedFiles(stores.private, tip.commit, merged.tree);
  const conflicts = [...new Set([...merged.conflicts, ...marked])].filter(
    (path) => !task.given.some(({ to }) => to === path),
  );
  const carried = await withGiven(merged.tree, `Earlier work on ${task.id}`);
  return { start, carried: { ...carried, conflicts, state: stateOnTip(work, conflicts) } };
}

/** Work that was done needs an agent again where it conflicts. */
function stateOnTip({ state }: NonNullable<Inheritance['work']>, conflicts: string[]): Carried['state'] {
  if (state === 'unfinished') return state;
  return state !== 'cut_off' && conflicts.length === 0 ? 'finished' : 'cut_off';
}
