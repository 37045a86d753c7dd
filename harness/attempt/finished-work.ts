// What earlier attempts have left of a task's work.

import { mergeWork, type Work } from '../../workers/git/trees.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { ResumePoint } from '../queue/resume-point.ts';
import type { ReadyStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { withoutPlacedFiles } from './earlier-work.ts';
import { startingPoint } from './job.ts';
import { fetchWork } from './task-branch.ts';

type Standing = Pick<ReadyStatus, 'task' | 'answers'>;

/** As an agent may see it. */
export async function earlierWork(
  { project }: RunContext,
  { task, answers }: Standing,
  { work }: ResumePoint,
): Promise<ResumePoint['work']> {
  if (!work || !(await fetchWork(project, work))) return undefined;
  return { ...work, ...(await withoutPlacedFiles(project, task, work, answers)) };
}

/** Work that has passed stays as it is, unless its drafted tests have to be laid over it again. */
export async function workToLand(
  context: RunContext,
  status: Standing,
  resume: ResumePoint,
  tip: Commit,
): Promise<Work | Outcome> {
  const { project } = context;
  const { task } = status;
  const { work } = resume;
  if (!work || !(await fetchWork(project, work))) return { reason: 'conflict', workGone: true };
  const isAsItWas = task.draft?.id === work.source?.facts?.draft;
  if (!task.draft || (isAsItWas && (await mergeWork(project.stores, work, tip.commit)).conflicts.length === 0))
    return work;
  const { carried } = await startingPoint(context, task, tip, await earlierWork(context, status, resume));
  if (carried?.conflicts.length === 0) return { base: tip.commit, commit: carried.commit };
  // The clean run finds the same conflict, and the work is kept.
  return isAsItWas
    ? work
    : { reason: 'conflict', problem: { kind: 'merge_conflict', paths: carried?.conflicts ?? [] } };
}
