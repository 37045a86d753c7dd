import { existsSync, realpathSync } from 'node:fs';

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
