import { join, relative, resolve } from 'node:path';
import { literalGlob } from '../../workers/checks/globs.ts';
import { isWithin } from '../../workers/lib/files.ts';
import { ownFiles } from '../log/logs.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';
import { filesOf } from '../tasks/task-schema.ts';
import { lessonsPath } from './lessons.ts';

/** Globs of nightjar's own files in the repository. The tasks folder may hold the project's source as well. */
export function ownPaths(project: Project, tasks: readonly Task[]): string[] {
  const { root, settings, logs } = project;
  const folder = relative(root, resolve(root, settings.tasks));
  const listed = tasks.flatMap(filesOf).filter(({ from, to }) => from !== to && isWithin(from, folder));
  const files = [
    lessonsPath(project),
    ...listed.map(({ from }) => from),
    ...ownFiles.map((name) => relative(root, join(logs.dir, name))),
  ];
  return [`${literalGlob(folder)}/**/*.{yaml,yml}`, ...new Set(files.map(literalGlob))].filter(
    (glob) => !glob.startsWith('..'),
  );
}
