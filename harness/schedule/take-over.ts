import { appendFileSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { readLines } from '../../workers/git/files.ts';
import type { HeldProject } from '../land/lock.ts';
import { recover } from '../land/recover.ts';
import { ownFiles } from '../log/logs.ts';
import type { Project } from '../queue/project.ts';
import { Queue } from '../queue/queue.ts';
import type { Night } from './night.ts';

/** Opens the queue of a repository that has just been taken hold of, and clears what a killed run left there. */
export async function takeOver(project: HeldProject, tell: Night['tell']): Promise<Queue> {
  const queue = await Queue.open(project);
  keepLogsOutOfGit(project);
  for (const line of await recover(project, queue)) tell({ kind: 'ended', line });
  return queue;
}

/** Through `info/exclude`, which changes no file of the project. */
function keepLogsOutOfGit({ root, commonDir, logs }: Project): void {
  const folder = relative(root, logs.dir);
  if (folder.startsWith('..')) return;
  const file = join(commonDir, 'info/exclude');
  const listed = readLines(file);
  const patterns = ownFiles.map((name) => `/${join(folder, name).replace(/[\\*?[]/g, '\\$&')}`);
  const missing = patterns.filter((pattern) => !listed.includes(pattern));
  mkdirSync(join(commonDir, 'info'), { recursive: true });
  if (missing.length > 0) appendFileSync(file, `\n# nightjar's logs\n${missing.join('\n')}\n`);
}
