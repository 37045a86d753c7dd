// Work that an earlier attempt left, as a later one takes it over.
import { rawPath } from '../../workers/git/paths.ts';
import { changesBetween, commitTree, overlay, type Work } from '../../workers/git/trees.ts';
import type { Project } from '../project/project.ts';
import type { Answers } from '../queue/answers.ts';
import { filesIn } from '../queue/drafts.ts';
import type { ResumePoint } from '../queue/resume-point.ts';
import type { Task } from '../tasks/task.ts';
import { placedPaths } from '../tasks/task-schema.ts';

/**
 * Only the agent's part, and a person's. The given and hidden files that it came with may since have been replaced or
 * withdrawn, and no agent may see the hidden ones.
 */
export async function withoutPlacedFiles(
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
