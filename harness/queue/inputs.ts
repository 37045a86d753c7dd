// The user's files that the queue is read from.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { rawPath, readablePath, zeroTerminated } from '../../workers/git/paths.ts';
import { isWithin } from '../../workers/lib/files.ts';
import { redactorOfProject } from '../project/copied-files.ts';
import type { Project } from '../project/project.ts';
import { treeOfInputs } from '../project/saved-inputs.ts';
import { filesOf } from '../tasks/task-schema.ts';
import { lessonsPath } from './lessons.ts';
import type { Queue } from './queue.ts';

/** In bytes. */
const largestFile = 4_000_000;

/** The tasks whose change waits on a branch, though their files are gone or broken. */
export function withoutTheirFiles({ logs }: Project, queue: Queue): string[] {
  const readable = new Set(queue.recentTasks().tasks.map(({ id }) => id));
  const gone = logs.attempts.read().filter(({ task }) => !queue.history.landings.has(task) && !readable.has(task));
  return [...new Map(gone.map((line) => [line.task, line])).values()]
    .filter(({ outcome }) => outcome === 'proposed')
    .filter(({ kept = '' }) => queue.history.branches.has(kept))
    .map(({ task }) => task);
}

/** Returns the tree for `saveState`. A run that finds the files gone must not replace the only copy. */
export async function storeInputs(project: Project, queue: Queue): Promise<string | undefined> {
  if (await mayEncrypt(project)) return undefined;
  const { tasks, invalid } = queue.recentTasks();
  const open = tasks.filter(({ id }) => !queue.history.landings.has(id));
  const paths = await fitForGit(project, [
    'nightjar.yaml',
    lessonsPath(project),
    ...[...open, ...invalid].map(({ file }) => file),
    ...open.flatMap(filesOf).map(({ from }) => from),
  ]);
  const areGone = tasks.length === 0 || invalid.length > 0 || withoutTheirFiles(project, queue).length > 0;
  return treeOfInputs(project, paths, areGone);
}

/** Settings and tasks may quote what such a repository has only in encrypted form. */
async function mayEncrypt({ git }: Project): Promise<boolean> {
  const grep = ['grep', '--cached', '--no-color', '-hoE', 'filter=[^[:space:]]+', '--', ':(glob)**/.gitattributes'];
  return /filter=(?!lfs$)/m.test(await git.text(grep, { allow: [1] }));
}

/** Leaves out what the user keeps out of git, or in it only through a filter, and whatever holds a known secret. */
async function fitForGit(project: Project, paths: string[]): Promise<string[]> {
  const { git, settings } = project;
  const root = realpathSync(project.root);
  const plain = [...new Set(paths)].filter((path) => {
    const file = join(root, path);
    const stats = statSync(file, { throwIfNoEntry: false });
    return !path.startsWith('../') && stats?.isFile() && stats.size <= largestFile && realpathSync(file) === file;
  });
  const input = zeroTerminated(plain.map(rawPath));
  const [ignored, attributes, redact] = await Promise.all([
    git.fields(['check-ignore', '-z', '--stdin'], { input, allow: [1] }),
    git.fields(['check-attr', '-z', '--stdin', 'filter'], { input }),
    redactorOfProject(project),
  ]);
  const folder = relative(project.root, resolve(project.root, settings.tasks));
  const isOwn = (path: string): boolean => path === 'nightjar.yaml' || (folder !== '' && isWithin(path, folder));
  // Three fields for each: the path, the attribute and its value.
  const filtered = attributes.filter(
    (_, at) => at % 3 === 0 && !/^(unspecified|unset)$/.test(attributes[at + 2] ?? ''),
  );
  const left = new Set([...ignored.map(readablePath).filter((path) => !isOwn(path)), ...filtered.map(readablePath)]);
  return plain.filter((path) => {
    if (left.has(path)) return false;
    const text = readFileSync(join(root, path), 'utf8');
    return redact(text) === text;
  });
}
