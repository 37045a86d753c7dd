import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import type { Entry } from '../../workers/git/trees.ts';
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import type { Project } from '../queue/project.ts';
import type { Queue } from '../queue/queue.ts';
import type { Task } from '../queue/task.ts';

/** Says so if an agent could read the task's hidden tests. `entries` are those of its hidden files. */
export async function hiddenExposed(
  project: Project,
  queue: Queue,
  task: Task,
  entries: Entry[],
): Promise<Ending | undefined> {
  const { stores, settings, root } = project;
  if (!task.hidden) return undefined;
  const exposed = (what: string, how: string): Ending =>
    ending(
      'bad_task',
      'hidden_exposed',
      `An agent could read ${what}, as ${how}. Change or move it, or make it a given file.`,
    );
  if (entries.length === 0) {
    const committed = await stores.public.resolve(`target:${task.file}`);
    return committed ? exposed(`the hidden test in ${task.file}`, 'that file is committed') : undefined;
  }

  const mounts = settings.sandbox.mounts.map((mount) => mount.replace(/^~(?=\/|$)/, homedir()));
  const given = queue.tasks().tasks.flatMap((other) => other.given.map(({ from }) => from));
  for (const [at, { from }] of task.hidden.files.entries()) {
    if (given.includes(from)) return exposed(from, 'a task has it as a given file');
    if (mounts.some((mount) => !relative(mount, join(root, from)).startsWith('..')))
      return exposed(from, 'it lies under sandbox.mounts');
    const size = await stores.public.text(['cat-file', '-s', entries[at]?.id ?? ''], { allow: [128] });
    // An empty file, such as an __init__.py, gives nothing away.
    if (Number(size) > 0) return exposed(from, `its contents are in the history of ${project.branch}`);
  }
  return undefined;
}
