import { linkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readLines } from '../../../workers/lib/files.ts';

/** An editor's `git status` holds the lock for moments. One held longer is a person writing a commit message. */
const retrying = { tries: 50, pause: 100 };

/** git's own lock on a checkout. While a killed landing holds it, no commit of the user's can undo the change. */
export async function lockIndex(gitDir: string, from: string, to: string): Promise<boolean> {
  const lock = join(gitDir, 'index.lock');
  const draft = join(gitDir, 'nightjar-lock');
  if (heldLanding(gitDir)?.to === to) return true;
  rmSync(draft, { force: true });
  writeFileSync(draft, `nightjar ${from} ${to}\n`);
  try {
    for (let tries = 0; tries < retrying.tries; tries += 1) {
      try {
        // A link appears whole or not at all, so the lock is never there without saying whose it is.
        linkSync(draft, lock);
        return true;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
        await sleep(retrying.pause);
      }
    }
    return false;
  } finally {
    rmSync(draft);
  }
}

export function unlockIndex(gitDir: string): void {
  rmSync(join(gitDir, 'index.lock'), { force: true });
}

/** The landing that holds this checkout's lock, if the lock is ours. */
export function heldLanding(gitDir: string): { from: string; to: string } | undefined {
  const [owner, from, to] = readLines(join(gitDir, 'index.lock'))[0]?.split(' ') ?? [];
  return owner === 'nightjar' && from && to ? { from, to } : undefined;
}
