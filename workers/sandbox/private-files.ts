// Files of the host that a sandbox must not show, though it shows what lies beside them.
import { accessSync, closeSync, constants, lstatSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';

/** What this user can read under `folder` and others cannot, such as root's keys in /etc. A closed folder is named whole. */
export function closedToOthers(folder: string): string[] {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    try {
      const stats = lstatSync(path);
      if (stats.mode & constants.S_IROTH) return stats.isDirectory() ? closedToOthers(path) : [];
      accessSync(path, constants.R_OK);
      return path;
    } catch {
      // It is gone, or closed to this user too.
      return [];
    }
  });
}

/** A script may be the user's own, with a password in it. */
export function isCompiled(path: string): boolean {
  return startOf(path, 4) === '\x7fELF';
}

/** Empty if it cannot be read. */
export function startOf(path: string, bytes: number): string {
  const start = Buffer.alloc(bytes);
  try {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      readSync(fd, start);
    } finally {
      closeSync(fd);
    }
  } catch {
    return '';
  }
  return start.toString('latin1');
}
