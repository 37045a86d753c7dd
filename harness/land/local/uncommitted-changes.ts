import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import type { Git } from '../../../workers/git/git.ts';
import { onDisk, parents } from '../../../workers/git/paths.ts';
import { type Blob, type FileChange, modes } from '../../../workers/git/trees.ts';

/** Whether something is as the branch had it, as the change leaves it, or neither, and so the user's. */
type Side = 'before' | 'after' | 'theirs';

export interface Surveyed extends FileChange {
  index: Side;
  disk: Side;
}

const absent: Blob = { mode: modes.absent, id: '' };
const foreign: Blob = { mode: '', id: '' };

/** Compares each path that a landing changes with the user's index and files. */
export async function survey(git: Git, root: string, changes: FileChange[], trustModes: boolean): Promise<Surveyed[]> {
  const changed = new Set(changes.map(({ path }) => path));
  const [index, disk] = await Promise.all([readIndex(git, changed), readDisk(git, root, changed)]);
  return changes.map((change) => ({
    ...change,
    index: side(index.get(change.path) ?? absent, change, true),
    disk: side(disk.get(change.path) ?? absent, change, trustModes),
  }));
}

function side(found: Blob, { before, after }: FileChange, trustModes: boolean): Side {
  const kind = (mode: string): string => (trustModes || mode !== modes.program ? mode : modes.file);
  const is = (blob: Blob): boolean =>
    kind(blob.mode) === kind(found.mode) && (found === absent || blob.id === found.id);
  if (is(after)) return 'after';
  return is(before) ? 'before' : 'theirs';
}

async function readIndex(git: Git, changed: Set<string>): Promise<Map<string, Blob>> {
  const found = new Map<string, Blob>();
  const folders = new Map([...changed].flatMap((path) => parents(path).map((parent) => [parent, path])));
  for (const line of await git.fields(['ls-files', '--stage', '-z'])) {
    const tab = line.indexOf('\t');
    const path = line.slice(tab + 1);
    if (changed.has(path)) {
      const [mode = '', id = '', stage] = line.slice(0, tab).split(' ');
      found.set(path, stage === '0' ? { mode, id } : foreign);
      continue;
    }
    // Staged work where the change wants a folder, or inside what it turns into a file.
    const clash = folders.get(path) ?? parents(path).find((parent) => changed.has(parent));
    if (clash) found.set(clash, foreign);
  }
  return found;
}

async function readDisk(git: Git, root: string, changed: Set<string>): Promise<Map<string, Blob>> {
  const stat = (path: string): Stats | undefined => lstatSync(onDisk(root, path), { throwIfNoEntry: false });
  const holdsForeign = (folder: string): boolean =>
    readdirSync(onDisk(root, folder), 'latin1').some((name) => {
      const path = `${folder}/${name}`;
      return stat(path)?.isDirectory() ? holdsForeign(path) : !changed.has(path);
    });

  const found = new Map<string, Blob>();
  const files: { path: string; mode: string }[] = [];
  for (const path of changed) {
    const blocker = parents(path).find((parent) => !stat(parent)?.isDirectory());
    if (blocker) {
      if (stat(blocker) && !changed.has(blocker)) found.set(path, foreign);
      continue;
    }
    const stats = stat(path);
    if (stats?.isFile()) files.push({ path, mode: stats.mode & 0o100 ? modes.program : modes.file });
    else if (stats?.isSymbolicLink()) {
      const input = readlinkSync(onDisk(root, path), 'buffer');
      found.set(path, { mode: modes.link, id: await git.text(['hash-object', '--stdin'], { input }) });
    } else if (stats && (!stats.isDirectory() || holdsForeign(path))) found.set(path, foreign);
  }
  if (files.length > 0) {
    const quoted = files.map(({ path }) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`);
    const input = Buffer.from(quoted.join(''), 'latin1');
    const ids = (await git.text(['hash-object', '--stdin-paths'], { input })).split('\n');
    for (const [at, { path, mode }] of files.entries()) found.set(path, { mode, id: ids[at] ?? '' });
  }
  return found;
}
