// Where `add` and `import` write new tasks.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { Project } from '../project/project.ts';
import { Queue } from '../queue/queue.ts';
import { schemaComment } from '../tasks/json-schema.ts';

export interface TaskFolder {
  project: Project;
  queue: Queue;
  /** From the repository's root. */
  folder: string;
}

export async function openTaskFolder(project: Project): Promise<TaskFolder> {
  const { root, settings } = project;
  return { project, queue: await Queue.open(project), folder: relative(root, resolve(root, settings.tasks)) };
}

/** Those of merged tasks whose files are gone too. */
export function knownIds({ queue }: TaskFolder): string[] {
  const { tasks, invalid } = queue.tasks();
  return [...[...tasks, ...invalid].map(({ id }) => id), ...queue.history.landings.keys()];
}

/** What has this id, if anything does. A task whose file is gone keeps its history, and would count as merged. */
export function ownerOfId({ project, queue, folder }: TaskFolder, id: string): string | undefined {
  const same = (other: string): boolean => other.toLowerCase() === id.toLowerCase();
  const { tasks, invalid } = queue.tasks();
  return (
    [...tasks, ...invalid].find((task) => same(task.id))?.file ??
    [join(folder, `${id}.yaml`)].find((file) => existsSync(join(project.root, file))) ??
    ([...queue.history.landings.keys()].some(same) ? `a task that has landed on ${project.branch}` : undefined)
  );
}

export function modeline({ project, folder }: TaskFolder): string {
  return `${schemaComment(project.root, join(folder, 'task.yaml'), 'task')}\n`;
}

export function createTaskFile({ project, folder }: TaskFolder, name: string, text: string | Buffer): string {
  const file = join(folder, `${name}.yaml`);
  mkdirSync(join(project.root, folder), { recursive: true });
  writeFileSync(join(project.root, file), text, { flag: 'wx', flush: true });
  return file;
}
