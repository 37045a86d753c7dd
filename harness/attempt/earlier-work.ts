// Work that an earlier attempt left, as a later one takes it over.
import { rawPath } from '../../workers/git/paths.ts';
import { changesBetween, commitTree, mergeWork, overlay, type Work } from '../../workers/git/trees.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { Project } from '../project/project.ts';
import type { Answers } from '../queue/answers.ts';
import { filesIn } from '../queue/drafts.ts';
import type { ResumePoint } from '../queue/resume-point.ts';
import type { ReadyStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import type { Task } from '../tasks/task.ts';
import { placedPaths } from '../tasks/task-schema.ts';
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

/**
 * Only the agent's part, and a person's. The given and hidden files that it came with may since have been replaced or
 * withdrawn, and no agent may see the hidden ones.
 */
async function withoutPlacedFiles(
  { stores, logs }: Project,
  task: Task,
  { base, commit, source }: NonNullable<ResumePoint['work']>,
  { ownVersions }: Pick<Answers, 'ownVersions'>,
): Promise<Work> {
  if (!source) return { base, commit };
  const { draft: id, placed = [] } = source.facts ?? {};
  const draft = id && logs.journalEntries('drafted').find((entry) => entry.draft?.id === id)?.draft;
  const paths = [...placed, ...placedPaths(task), ...(draft ? filesIn(draft).map(({ path }) => path) : [])];
  const raw = new Set(paths.filter((path) => !ownVersions.has(path)).map(rawPath));
  if (raw.size === 0) return { base, commit };
  const changes = await changesBetween(stores.private, base, commit);
  const asBefore = changes.filter(({ path }) => raw.has(path)).map(({ path, before }) => ({ path, ...before }));
  if (asBefore.length === 0) return { base, commit };
  const tree = await overlay(stores, commit, asBefore);
  return { base, commit: await commitTree(stores.private, tree, base, `Earlier work on ${task.id}`) };
}
