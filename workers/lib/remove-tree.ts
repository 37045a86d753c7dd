import { lstatSync } from 'node:fs';
import { chmod, lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { spawnDetached } from './spawn.ts';

/** Deletes folders even if they hold read-only ones, as Go's module cache does. Links are never followed. */
export async function removeTree(...dirs: string[]): Promise<void> {
  const present = dirs.filter((dir) => lstatSync(dir, { throwIfNoEntry: false }));
  if (present.length === 0) return;
  // The system's `rm` is several times faster than node:fs.
  const { code } = await spawnDetached('rm', ['-rf', '--', ...present], { env: { PATH: process.env.PATH } }).exited;
  if (code === 0) return;
  for (const dir of present) {
    await unlock(dir);
    await rm(dir, { recursive: true, force: true, maxRetries: 2 });
  }
}

async function unlock(dir: string): Promise<void> {
  try {
    if (!(await lstat(dir)).isDirectory()) return;
    await chmod(dir, 0o700);
    for (const entry of await readdir(dir, { withFileTypes: true })) {
      if (entry.isDirectory()) await unlock(join(dir, entry.name));
    }
  } catch {
    // The `rm` that follows reports whatever stays.
  }
}
