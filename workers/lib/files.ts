// git leaves out the files and folders that would be empty, and so do the stores.
import {
  chmodSync,
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { createRequire } from 'node:module';

export function readLines(path: string): string[] {
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
}

export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** Takes all rights from the group and from others, if it exists and is this user's. */
export function makePrivate(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || (stats.mode & 0o077) === 0 || stats.uid !== process.getuid?.()) return;
  try {
    chmodSync(path, stats.mode & 0o7700);
  } catch (error) {
    // The file system is read-only, or has no modes.
    if (!['EROFS', 'EPERM', 'ENOTSUP'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
}

export function isWithinAny(path: string, folders: string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/** The real paths of those that exist. */
export function realPaths(paths: string[]): string[] {
  return [...new Set(paths.filter(existsSync).map((path) => realpathSync.native(path)))];
}

/** This release of the package ships no types. */
function native(): {
  tryLock(fd: number): boolean;
  waitForLockSync(fd: number): void;
  swapSync(a: string, b: string): void;
} {
  return createRequire(import.meta.url)('fs-native-extensions');
}

/** The system keeps the lock until the file is closed or the process ends, however it ends, so it is never stale. */
export function tryLock(fd: number): boolean {
  return native().tryLock(fd);
}

/** The same lock, for a file that nobody holds for longer than a write takes. */
export function waitForLock(fd: number): void {
  native().waitForLockSync(fd);
}

/** In one step. */
export function swapFiles(a: string, b: string): void {
  native().swapSync(a, b);
}

/** Waits until the file or folder is on the disk, if there is one. */
export function syncFile(path: string | Buffer): void {
  if (!existsSync(path)) return;
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

const causes: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EISDIR: 'is a folder',
  EACCES: 'may not be read by this user',
  ELOOP: 'is a link that leads in a circle',
};

export function whyUnreadable(error: unknown): string {
  const code = String((error as NodeJS.ErrnoException).code);
  return causes[code] ?? `cannot be read (${code})`;
}
