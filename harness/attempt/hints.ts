// What earlier runs have to tell an agent. None of it is a model's opinion.
import type { Git } from '../../workers/git/git.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { clipWithCount } from '../../workers/lib/text.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { isAbout } from '../queue/lessons.ts';
import type { RunContext } from '../run/context.ts';
import type { Task } from '../tasks/task.ts';

/** In characters. Every request to the model carries them, and one must not crowd out the rest. */
const room = { lessons: 8000, lesson: 2000 };
/** More would be a list of the project's files. */
const mostSimilar = 3;
/** A change to more files than this was a sweep, and says nothing about where to look. */
const mostFiles = 20;

/** The task's own and then the others, each newest first, until the room is used up. */
export function lessonsFor({ queue, say }: RunContext, { id }: Task): string[] {
  const { lessons, problem } = queue.lessons();
  if (problem) say(problem);
  let used = 0;
  return lessons
    .toReversed()
    .sort((a, b) => Number(isAbout(b, id)) - Number(isAbout(a, id)))
    .map((lesson) => clipWithCount(lesson, room.lesson))
    .filter(({ length }) => {
      used += length;
      return used <= room.lessons;
    });
}

/** Merged tasks with similar specs, the closest first, and those of their files that are still there. */
export async function similarMerges(
  { queue, project }: RunContext,
  { id, spec }: Task,
  tip: Commit,
): Promise<{ task: string; files: string[] }[]> {
  const merges = queue.history.mergesLike(`${id}: ${spec}`).slice(0, mostSimilar);
  if (merges.length === 0) return [];
  const commits = merges.map(({ landing }) => landing.commit);
  const changed = await filesChanged(project.git, commits);
  const changes = merges
    .map(({ task, landing }) => ({ task, files: changed.get(landing.commit) ?? [] }))
    .filter(({ files }) => files.length <= mostFiles);
  const named = changes.flatMap(({ files }) => files.map((path) => `:(literal)${path}`));
  if (named.length === 0) return [];
  const list = ['ls-tree', '-r', '-z', '--name-only', tip.commit];
  const listed = await project.stores.private.fields([...list, '--', ...named]);
  const present = new Set(listed.map(readablePath));
  return changes
    .map(({ task, files }) => ({ task, files: files.filter((path) => present.has(path)) }))
    .filter(({ files }) => files.length > 0);
}

/** By commit. git prints each one's id, and then its files. */
async function filesChanged(git: Git, commits: string[]): Promise<Map<string, string[]>> {
  const changed = new Map<string, string[]>(commits.map((commit) => [commit, []]));
  const input = `${commits.join('\n')}\n`;
  let files: string[] | undefined;
  for (const field of await git.fields(['diff-tree', '--stdin', '-r', '-z', '--name-only'], { input })) {
    if (changed.has(field)) files = changed.get(field);
    else files?.push(readablePath(field));
  }
  return changed;
}
