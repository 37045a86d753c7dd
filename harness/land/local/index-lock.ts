import { linkSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readLines } from '../../../workers/lib/files.ts';

/** An editor's `git status` holds the lock for moments. One held longer is a person writing a commit message. */
const retrying = { tries: 50, pause: 100 };

/** Two names of one file. git tells the user to delete the first, and the second then still shows the landing. */
const names = { lock: 'index.lock', note: 'nightjar-lock' };

interface HeldLanding {
  from: string;
  to: string;
  /** When it began, by the file system's clock. */
  began: number;
}

/** git's own lock on a checkout. While a killed landing holds it, no commit of the user's can undo the change. */
export async function lockIndex(gitDir: string, from: string, to: string): Promise<boolean> {
  const [lock, note] = [join(gitDir, names.lock), join(gitDir, names.note)];
  if (landingIn(lock)?.to === to) return true;
  const isNew = landingIn(note)?.to !== to;
  if (isNew) {
    rmSync(note, { force: true });
    writeFileSync(note, `nightjar ${from} ${to}\n`, { flush: true });
  }
  for (let tries = 0; tries < retrying.tries; tries += 1) {
    try {
      // A link appears whole or not at all, so the lock is never there without saying whose it is.
      linkSync(note, lock);
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      await sleep(retrying.pause);
    }
  }
  if (isNew) rmSync(note);
  return false;
}

/** A lock of the user's own git stays. */
export function unlockIndex(gitDir: string): void {
  if (landingIn(join(gitDir, names.lock))) rmSync(join(gitDir, names.lock), { force: true });
  rmSync(join(gitDir, names.note), { force: true });
}

/** The landing that took this checkout's lock and has not given it back. */
export function heldLanding(gitDir: string): HeldLanding | undefined {
  return landingIn(join(gitDir, names.lock)) ?? landingIn(join(gitDir, names.note));
}

function landingIn(file: string): HeldLanding | undefined {
  const [owner, from, to] = readLines(file)[0]?.split(' ') ?? [];
  return owner === 'nightjar' && from && to ? { from, to, began: statSync(file).mtimeMs } : undefined;
}
