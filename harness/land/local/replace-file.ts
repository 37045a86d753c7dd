// An editor takes no lock, so the user can save a file between any look at it and the next step. Each function here
// first takes the file away in one step, and then looks: a file that is not the one that was `seen` goes back.
import { linkSync, lstatSync, renameSync, rmSync, type Stats } from 'node:fs';
import { swapFiles } from '../../../workers/lib/files.ts';

/** Puts `staged` in the place of `path`. `seen` is undefined where there was no file. */
export function replaceFile(path: Buffer, staged: Buffer, seen: Stats | undefined): void {
  try {
    if (seen) swapFiles(staged.toString(), path.toString());
    else linkSync(staged, path);
  } catch (error) {
    // Else the file system cannot do this, the name is not UTF-8, or it is a submodule's folder.
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') renameSync(staged, path);
    return;
  }
  if (seen && !isSame(staged, seen)) renameSync(staged, path);
  else rmSync(staged);
}

/** `aside` is a free name on the same file system. */
export function removeFile(path: Buffer, aside: Buffer, seen: Stats): void {
  renameSync(path, aside);
  if (!isSame(aside, seen)) replaceFile(path, aside, undefined);
  rmSync(aside, { force: true });
}

function isSame(path: Buffer, seen: Stats): boolean {
  const now = lstatSync(path);
  return now.ino === seen.ino && now.mtimeMs === seen.mtimeMs && now.size === seen.size;
}
