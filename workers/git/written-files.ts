// What was written where git does not look, going by the times on disk. Paths are raw, and a folder's ends with a slash.
import { type BigIntStats, lstatSync, readdirSync } from 'node:fs';
import { onDisk, parents } from './paths.ts';

/** An ignored folder may be huge. */
const mostLookedAt = 10_000;

/** Undefined if it is missing or closed, or if a link leads to it. */
export function statsOf(root: string, path: string): BigIntStats | undefined {
  const own = path.replace(/\/$/, '');
  const isReal = !own.split('/').includes('..') && parents(own).every((folder) => lstat(root, folder)?.isDirectory());
  return isReal ? lstat(root, own) : undefined;
}

/** The files at or below `place` that have changed since then. A folder that `isSkipped` stands for all that is in it. */
export function writtenSince(
  root: string,
  place: string,
  since: bigint,
  isSkipped: (path: string) => boolean,
): string[] {
  const written: string[] = [];
  const queue = statsOf(root, place) ? [place.replace(/\/$/, '')] : [];
  for (const path of queue) {
    const stats = lstat(root, path);
    const isFolder = stats?.isDirectory();
    if (isFolder && !isSkipped(path) && queue.length < mostLookedAt)
      for (const name of namesIn(root, path)) queue.push(`${path}/${name}`);
    else if (stats && stats.ctimeNs > since) written.push(isFolder ? `${path}/` : path);
  }
  return written;
}

export function namesIn(root: string, folder: string): string[] {
  try {
    return readdirSync(onDisk(root, folder), 'latin1').filter((name) => name !== '.git');
  } catch {
    return [];
  }
}

function lstat(root: string, path: string): BigIntStats | undefined {
  try {
    return lstatSync(onDisk(root, path), { bigint: true });
  } catch {
    return undefined;
  }
}
