import { secretOrOversized } from '../../workers/checks/guards/guards.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween, overlay } from '../../workers/git/trees.ts';
import { type AttemptLine, reachedCleanRun } from '../log/attempt-line.ts';
import { redactorOfProject } from '../project/copied-files.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';
import { placedPaths } from '../tasks/task-schema.ts';

export interface SanitizedWork {
  /** A commit or a tree. */
  tree: string;
  leftOut: string[];
}

/**
 * The work without its secrets and oversized files, since an object is hard to get out of a repository again.
 * The private store keeps the whole, and the next attempt goes on from that.
 */
export async function sanitizedWork(
  project: Project,
  line: AttemptLine,
  work: string,
  task: Task | undefined,
): Promise<SanitizedWork> {
  if (reachedCleanRun(line)) return { tree: work, leftOut: [] };
  const { stores, settings } = project;
  const redact = await redactorOfProject(project);
  const mayChange = task ? [...task.may_change, ...placedPaths(task)] : [];
  // A worker's keys are not known here, so any file may be the one that holds them.
  const leftOut = await (settings.redis && line.reason === 'secret'
    ? changesBetween(stores.private, line.base, work)
    : secretOrOversized(stores, { from: line.base, to: work, protect: [], mayChange, redact }));
  const entries = leftOut.map(({ path, before }) => ({ path, ...before }));
  return { tree: await overlay(stores, work, entries), leftOut: leftOut.map(({ path }) => redact(readablePath(path))) };
}
