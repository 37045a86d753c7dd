// A task's files reach the agent and land. One that git ignores may never have been meant to leave this machine.
import { join, relative, resolve } from 'node:path';
import { secretsIn } from '../../workers/checks/guards/secret-values.ts';
import type { TreeEntry } from '../../workers/git/trees.ts';
import { isWithin, realPaths } from '../../workers/lib/files.ts';
import { isSource } from '../../workers/lib/source-files.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Project } from '../project/project.ts';
import { ignoredAmong, isUntracked } from '../project/repository.ts';
import type { RunContext } from '../run/context.ts';
import type { FileMapping } from '../tasks/task.ts';
import { filesOf } from '../tasks/task-schema.ts';

/** Ends the attempt at an ignored file that holds secrets, or that someone else may have named. `entries` are those of `files`. */
export async function refuseIgnored(context: RunContext, files: FileMapping[], entries: TreeEntry[]): Promise<void> {
  const { project, queue } = context;
  const sources = files.map(({ from, base }) =>
    base || queue.isFromRemote(from) ? undefined : sourceOf(project, from),
  );
  const paths = [...sources, ...files.map(({ to }) => to)].filter((path) => path !== undefined);
  const ignored = new Set(await ignoredAmong(project, [...new Set(paths)]));
  for (const [at, { from, to }] of files.entries()) {
    const source = sources[at] && ignored.has(sources[at]) ? sources[at] : undefined;
    const namedBy = source && (await committedTaskWith(context, from));
    if (source && namedBy) throw new Halt({ reason: 'given_secret', path: source, namedBy });
    // Code is full of `key = …`.
    const path = source && !isSource(source) ? source : ignored.has(to) && to;
    const contents = (): Promise<string> => project.stores.private.text(['cat-file', 'blob', entries[at]?.id ?? '']);
    if (path && (await secretsIn(path, await contents())).length > 0) throw new Halt({ reason: 'given_secret', path });
  }
}

/** The file's path, with links followed. Undefined in the tasks folder, where tests and fixtures wait until they land. */
function sourceOf({ root, settings }: Project, from: string): string | undefined {
  const real = (path: string): string => realPaths([path])[0] ?? path;
  const [top, tasks, file] = [real(root), real(resolve(root, settings.tasks)), real(join(root, from))];
  return isWithin(file, tasks) && !isWithin(top, tasks) ? undefined : relative(top, file);
}

/** Whoever can commit to the repository can have written that task file. */
async function committedTaskWith({ project, queue }: RunContext, source: string): Promise<string | undefined> {
  const naming = queue.recentTasks().tasks.filter((task) => filesOf(task).some(({ from }) => from === source));
  for (const { file } of naming) {
    const isOutside = !isWithin(resolve(project.root, file), project.root);
    if (queue.isFromRemote(file) || !(isOutside || (await isUntracked(project, file)))) return file;
  }
  return undefined;
}
