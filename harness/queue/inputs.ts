// The user's files that the queue is read from.
import type { Project } from '../project/project.ts';
import { treeOfInputs } from '../project/saved-inputs.ts';
import { filesOf } from '../tasks/task-schema.ts';
import { lessonsPath } from './lessons.ts';
import type { Queue } from './queue.ts';

/** The tasks whose change waits on a branch, though their files are gone or broken. */
export function withoutTheirFiles({ logs }: Project, queue: Queue): string[] {
  const readable = new Set(queue.recentTasks().tasks.map(({ id }) => id));
  const latest = new Map(logs.attempts.read().map((line) => [line.task, line]));
  return [...latest.values()]
    .filter(({ task, outcome }) => outcome === 'proposed' && !readable.has(task) && !queue.history.landings.has(task))
    .filter(({ kept = '' }) => queue.history.branches.has(kept))
    .map(({ task }) => task);
}

/** Returns the tree for `saveState`. A run that finds the files gone must not replace the only copy. */
export function storeInputs(project: Project, queue: Queue): Promise<string> {
  const { tasks, invalid } = queue.recentTasks();
  const open = tasks.filter(({ id }) => !queue.history.landings.has(id));
  const paths = [
    'nightjar.yaml',
    lessonsPath(project),
    ...[...open, ...invalid].map(({ file }) => file),
    ...open.flatMap(filesOf).map(({ from }) => from),
  ];
  const areGone = tasks.length === 0 || invalid.length > 0 || withoutTheirFiles(project, queue).length > 0;
  return treeOfInputs(project, paths, areGone);
}
