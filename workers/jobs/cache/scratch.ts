// Work on large trees. It is done by the system's own programs, which are several times faster than node:fs at it,
// and in a folder that the sweep after a kill empties.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Stores } from '../../git/stores.ts';
import { Fault } from '../../protocol/outcomes.ts';
import { ownerAt } from '../../sandbox/owner.ts';
import { MARK_VARIABLE } from '../../sandbox/processes.ts';
import { removeTree } from '../../sandbox/remove-tree.ts';

/** Enough for tens of gigabytes on a slow disk. */
const deadline = 30 * 60_000;

/** A name that nothing has yet. */
export function scratchPath(stores: Stores): string {
  const { scratch } = ownerAt(stores.dir);
  mkdirSync(scratch, { recursive: true });
  return join(scratch, randomUUID());
}

/** Returns its standard output. It bears the mark by which the sweep finds it. */
export async function runTool(stores: Stores, file: string, args: string[], allow: number[] = []): Promise<string> {
  const { exitCode, stdout, stderr, shortMessage } = await execa(file, args, {
    env: { PATH: process.env.PATH, LC_ALL: 'C', [MARK_VARIABLE]: `${ownerAt(stores.dir).id}-cache` },
    extendEnv: false,
    stdin: 'ignore',
    // Ctrl-C must not reach it: the job that waits for it decides how that ends.
    detached: true,
    timeout: deadline,
    reject: false,
  });
  if (exitCode !== undefined && [0, ...allow].includes(exitCode)) return stdout;
  if (/No space left on device|quota exceeded/.test(stderr)) throw new Fault('disk', 'The disk is full.');
  throw new Error(stderr.split('\n')[0] || shortMessage);
}

/** Takes a folder away at once, and deletes it in the background. */
export async function discard(stores: Stores, dir: string): Promise<void> {
  if (!existsSync(dir)) return;
  try {
    const doomed = scratchPath(stores);
    renameSync(dir, doomed);
    void runTool(stores, 'rm', ['-rf', doomed])
      .catch(() => removeTree(doomed))
      // What stays is the next sweep's.
      .catch(() => {});
  } catch {
    // A full disk has no room even for a new name.
    await removeTree(dir);
  }
}
