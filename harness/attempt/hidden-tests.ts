import { homedir } from 'node:os';
import { join } from 'node:path';
import type { TreeEntry } from '../../workers/git/trees.ts';
import { isWithin, realPaths } from '../../workers/lib/files.ts';
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import type { Project } from '../project/project.ts';
import type { Queue } from '../queue/queue.ts';
import type { Task } from '../tasks/task.ts';

/** Says so if an agent could read the task's hidden tests. `entries` are those of its hidden files. */
export async function hiddenExposed(
  project: Project,
  queue: Queue,
  task: Task,
  entries: TreeEntry[],
): Promise<Ending | undefined> {
  const { stores } = project;
  if (!task.hidden) return undefined;
  if (entries.length === 0) {
    const what = `the hidden test in ${task.file}`;
    if (isMounted(project, task.file)) return exposed(what, 'that file lies under sandbox.mounts');
    return (await stores.public.resolve(`target:${task.file}`)) ? exposed(what, 'that file is committed') : undefined;
  }

  const given = queue.tasks().tasks.flatMap((other) => other.given.map(({ from }) => from));
  for (const [at, { from }] of task.hidden.files.entries()) {
    if (given.includes(from)) return exposed(from, 'a task has it as a given file');
    if (isMounted(project, from)) return exposed(from, 'it lies under sandbox.mounts');
    const size = await stores.public.text(['cat-file', '-s', entries[at]?.id ?? ''], { allow: [128] });
    // An empty file, such as an __init__.py, gives nothing away.
    if (Number(size) > 0) return exposed(from, `its contents are in the history of ${project.branch}`);
  }
  return undefined;
}

function exposed(what: string, how: string): Ending {
  const detail = `An agent could read ${what}, as ${how}. Change or move it, or make it a given file.`;
  return ending('bad_task', 'hidden_exposed', detail);
}

/** A mount of a folder above the repository does not count, since sandboxes cover the repository there. */
function isMounted({ settings, root }: Project, path: string): boolean {
  const mounts = realPaths(settings.sandbox.mounts.map((mount) => mount.replace(/^~(?=\/|$)/, homedir())));
  const [top = root, file = root] = realPaths([root, join(root, path)]);
  return mounts.some((mount) => isWithin(mount, top) && isWithin(file, mount));
}
