import { emptyCovers } from '../../workers/checks/covers.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { entriesOf } from '../../workers/git/trees.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';

/** Ends the attempt if `covers` names no code on `tip`: no test could then catch a planted fault. */
export async function refuseEmptyCovers(
  { stores, settings }: Project,
  { covers, given }: Task,
  tip: string,
): Promise<void> {
  if (covers.length === 0) return;
  const paths = (await entriesOf(stores.private, tip)).map(({ path }) => readablePath(path));
  const globs = emptyCovers(covers, [...paths, ...given.map(({ to }) => to)], settings.test_files);
  if (globs.length > 0) throw new Halt({ reason: 'covers_nothing', globs });
}
