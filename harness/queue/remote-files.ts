import { lstatSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { readablePath } from '../../workers/git/paths.ts';
import { type Blob, changesBetween, type FileChange, modes } from '../../workers/git/trees.ts';
import type { Project } from '../project/project.ts';
import type { TaskReader } from '../tasks/read-tasks.ts';
import { yamlName } from '../tasks/task-folder.ts';
import { lessonsPath } from './lessons.ts';

export interface RemoteFiles {
  contents: Map<string, Buffer>;
  blobs: Map<string, Blob>;
  /** The remote's new lessons file, where the user has changed theirs too. */
  remoteLessons?: Buffer;
}

/**
 * The task files, given files and lessons that a pull would bring to the checkout.
 * Where the user has changed a file too, theirs stands.
 */
export async function readRemoteFiles(project: Project, reader: TaskReader, tip: string): Promise<RemoteFiles> {
  const { git, root, settings } = project;
  const files: RemoteFiles = { contents: new Map(), blobs: new Map() };
  const shared = await git.text(['merge-base', 'HEAD', tip], { allow: [1, 128] });
  const from = shared || (await git.text(['hash-object', '-t', 'tree', '/dev/null']));
  const changes = await changesBetween(git, from, tip);

  async function take(wanted: (path: string, change: FileChange) => boolean): Promise<void> {
    for (const change of changes) {
      const path = readablePath(change.path);
      if (!wanted(path, change) || files.contents.has(path)) continue;
      const onDisk = lstatSync(join(root, path), { throwIfNoEntry: false });
      if (onDisk && (!onDisk.isFile() || (await git.text(['hash-object', '--', path])) !== change.before.id)) continue;
      // A task file that was deleted there reads as an empty one.
      const gone = change.after.mode === modes.absent;
      files.contents.set(path, gone ? Buffer.alloc(0) : (await git.run(['cat-file', 'blob', change.after.id])).stdout);
      files.blobs.set(path, change.after);
    }
  }

  const folder = join(relative(root, resolve(root, settings.tasks)), '/').replace(/^\.?\/$/, '');
  const lessons = lessonsPath(project);
  await take((path) => path === lessons || (path.startsWith(folder) && yamlName.test(path)));
  const given = reader.givenPaths(files.contents);
  await take((path, { after }) => given.has(path) && after.mode !== modes.absent);
  const fromRemote = changes.find(({ path, after }) => readablePath(path) === lessons && after.mode !== modes.absent);
  if (fromRemote && !files.contents.has(lessons))
    files.remoteLessons = (await git.run(['cat-file', 'blob', fromRemote.after.id])).stdout;
  return files;
}
