import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { posix, relative, resolve } from 'node:path';
import { whyUnreadable } from '../../workers/lib/files.ts';
import type { ExtraFiles } from './file-cache.ts';

/** Dot-files, and what Emacs and office programs leave beside an open file. */
const ignored = /^(\.|#|~\$)/;
export const yamlName = /\.ya?ml$/i;

/** The task files' paths from the repository's root, sorted. A folder that cannot be listed comes with the reason. */
export function listTaskFiles(root: string, folder: string, extra: ExtraFiles): Map<string, string | undefined> {
  const top = relative(root, resolve(root, folder));
  const found = new Map<string, string | undefined>();
  const visited = new Set<string>();
  const folders = [top];
  for (const current of folders) {
    let entries: Dirent[];
    try {
      const real = realpathSync(resolve(root, current));
      if (visited.has(real)) continue;
      visited.add(real);
      entries = readdirSync(real, { withFileTypes: true });
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== 'ENOENT') found.set(current, code === 'ENOTDIR' ? 'is a file' : whyUnreadable(error));
      continue;
    }
    for (const entry of entries.filter(({ name }) => !ignored.test(name))) {
      const path = `${current}/${entry.name}`;
      if (entry.isDirectory() || (entry.isSymbolicLink() && leadsToFolder(resolve(root, path)))) folders.push(path);
      else if (yamlName.test(entry.name)) found.set(path, undefined);
    }
  }
  for (const path of extra.keys()) {
    if (!path.startsWith(`${top}/`) || !yamlName.test(path)) continue;
    const names = posix.relative(top, path).split('/');
    if (!names.some((name) => ignored.test(name))) found.set(path, undefined);
  }
  return new Map([...found].sort(([a], [b]) => (a < b ? -1 : 1)));
}

function leadsToFolder(link: string): boolean {
  try {
    return statSync(link).isDirectory();
  } catch {
    return false;
  }
}
