import { join, relative, resolve } from 'node:path';
import { copyCommits } from '../../workers/git/stores.ts';
import { commitTree, mergeWork, overlay, unresolvedFiles, type Work } from '../../workers/git/trees.ts';
import type { AttemptJob, Commit } from '../../workers/protocol/jobs.ts';
import type { RefutedClaim } from '../../workers/protocol/review.ts';
import { jobBasics, type Verifier } from '../land/verifier.ts';
import { ownFiles } from '../log/logs.ts';
import type { Project } from '../queue/project.ts';
import { ignoreRules } from '../queue/repository.ts';
import { retold } from '../queue/retold.ts';
import type { Task } from '../queue/task.ts';
import type { Assignment } from './decide.ts';
import { placeFiles } from './given.ts';
import type { Inheritance } from './inheritance.ts';
import type { Night } from './night.ts';

/** The reviewer is shown those whose files are unchanged, and older ones seldom are. */
const refutedKept = 200;

/** Whether earlier work can still be had. If the cache was cleared, it comes back from the task's branch. */
export async function fetchWork({ git, stores }: Project, { commit }: Work): Promise<boolean> {
  const has = ['cat-file', '-e', commit];
  if (await stores.private.says(has)) return true;
  if (!(await git.says(has))) return false;
  await copyCommits(git, stores.private, commit, stores.published);
  return true;
}

/** All that a worker is told. Nothing of the hidden tests is in it. */
export async function attemptJob(
  night: Night,
  verifier: Verifier,
  {
    tip,
    attempt,
    assignment,
    inherited,
  }: { tip: Commit; attempt: number; assignment: Assignment; inherited: Inheritance },
): Promise<AttemptJob> {
  const { project, baseline } = night;
  const { roles, workspace_suite } = project.settings;
  const { task, attemptId } = verifier;
  const { id, spec, test, test_may_pass, may_change } = task;
  const agent = assignment.agent.spec;
  const given = task.given.map(({ to }) => to);
  const replaced = await Promise.all(given.map((path) => project.stores.public.resolve(`${tip.commit}:${path}`)));
  const ownsTests = may_change.length > 0 || replaced.some(Boolean);
  return {
    ...jobBasics(project, task),
    ...(await startingPoint(night, task, tip, inherited)),
    ...{ id: attemptId, attemptId, attempt, base: tip.commit, agent, workspace_suite },
    task: { id, spec, test, test_may_pass, given, may_change },
    escalate: task.agent || roles.escalate?.name === agent.name ? undefined : roles.escalate,
    review: roles.review && { reviewer: roles.review, refuted: refutedClaims(project) },
    protect: [...project.settings.protect, ...ownPaths(project)],
    ignore: ignoreRules(project),
    baseTests: ownsTests ? undefined : await baseline.testsOn(tip, verifier),
    previous: inherited.setback && retold(project.logs, task, inherited.setback),
  };
}

/** What the agent finds in its workspace: the tip, the given files, and any earlier work. */
async function startingPoint(
  night: Night,
  task: Task,
  tip: Commit,
  { work, finished }: Inheritance,
): Promise<Pick<AttemptJob, 'start' | 'carried'>> {
  const { stores } = night.project;
  const given = await placeFiles(night, task.given, tip.commit);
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
  return { start, carried: { ...carried, conflicts, finished: finished === true && conflicts.length === 0 } };
}

function ownPaths({ root, settings, logs }: Project): string[] {
  const paths = [resolve(root, settings.tasks), ...ownFiles.map((name) => join(logs.dir, name))];
  return paths
    .map((path) => relative(root, path).replace(/[*?[\]{}()!+@]/g, '\\$&'))
    .filter((path) => !path.startsWith('..'));
}

function refutedClaims({ logs }: Project): RefutedClaim[] {
  return logs.journal
    .read()
    .flatMap((entry) => (entry.event === 'refuted' ? entry.claims : []))
    .slice(-refutedKept);
}
