// Drafts, and what the next attempt and the morning need of a failure. Each of these files is written once.
import { existsSync, lstatSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { contentsOf } from '../../workers/git/blobs.ts';
import { modes, type TreeEntry } from '../../workers/git/trees.ts';
import type { Project } from '../project/project.ts';
import { storeEntry, writeNew } from '../project/saved-state.ts';
import type { RemoteState } from './remote-state.ts';
import { sharedFile } from './selection.ts';

const prefix = 'file.';

/** In bytes. Forges refuse large files, and one such would keep everything else from being shared. */
export const largestShared = 25_000_000;

export async function takeFiles({ git, logs }: Project, { entries }: RemoteState): Promise<void> {
  const missing = [...entries.values()].flatMap((entry) => {
    const path = entry.path.startsWith(prefix) ? entry.path.slice(prefix.length).replaceAll('+', '/') : '';
    return sharedFile.test(path) && !existsSync(join(logs.dir, path)) ? { ...entry, file: join(logs.dir, path) } : [];
  });
  const contents = await contentsOf(
    git,
    missing.map(({ id }) => id),
  );
  for (const { id, mode, file } of missing) {
    const bytes = contents.get(id);
    mkdirSync(dirname(file), { recursive: true });
    if (bytes) writeNew(file, bytes, mode === modes.program ? 0o755 : 0o644);
  }
}

export async function fileEntries({ git, logs }: Project, there: RemoteState, paths: string[]): Promise<TreeEntry[]> {
  const entries: TreeEntry[] = [];
  for (const path of paths) {
    const [name, file] = [prefix + path.replaceAll('/', '+'), join(logs.dir, path)];
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > largestShared) continue;
    const mode = stats.mode & 0o100 ? modes.program : modes.file;
    entries.push(there.entries.get(name) ?? (await storeEntry(git, { path: name, mode }, readFileSync(file))));
  }
  return entries;
}
