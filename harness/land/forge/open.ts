import type { Project } from '../../project/project.ts';
import type { Forge } from './forge.ts';
import { GitHub } from './github.ts';

/** The forge of the project's remote. */
export function openForge(project: Project, signal?: AbortSignal): Forge {
  return new GitHub(project, signal);
}
