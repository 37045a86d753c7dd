// git's file names are bytes. A "raw" path holds one byte per character, so that any name survives a round trip.
import { readdirSync } from 'node:fs';
import { groupBy } from '../lib/collections.ts';

export function rawPath(path: string): string {
  return Buffer.from(path).toString('latin1');
}

export function readablePath(raw: string): string {
  return Buffer.from(raw, 'latin1').toString();
}

export function onDisk(folder: string, raw: string): Buffer {
  return Buffer.from(`${rawPath(folder)}/${raw}`, 'latin1');
}

/** Input for a command that takes `-z --stdin`. */
export function zeroTerminated(raw: string[]): Buffer {
  return Buffer.from(raw.map((field) => `${field}\0`).join(''), 'latin1');
}

/** Outermost first. */
export function parents(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** The same for all paths that a Mac's file system takes for one. */
function folded(raw: string): string {
  return readablePath(raw).normalize().toLowerCase();
}

/**
 * Those of `paths` that differ from one of `others` only in case, and are not on disk under their own spelling.
 * A file system that ignores case finds a file under both names.
 */
export function spelledOtherwise(folder: string, paths: string[], others: string[]): string[] {
  if (others.length === 0) return [];
  const spellings = groupBy(others, folded);
  const isListed = (path: string): boolean => {
    const slash = path.lastIndexOf('/');
    try {
      return readdirSync(onDisk(folder, path.slice(0, slash + 1)), 'latin1').includes(path.slice(slash + 1));
    } catch {
      return false;
    }
  };
  return paths.filter(
    (path) => spellings.get(folded(path))?.some((other) => other !== path) && ![...parents(path), path].every(isListed),
  );
}
