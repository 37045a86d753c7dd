// Nothing needs to wait while a checkout is deleted, and one `rm` can take several.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Stores } from '../git/stores.ts';
import { ownerAt } from '../sandbox/owner.ts';
import { removeTree } from '../sandbox/remove-tree.ts';

/** In milliseconds. Short enough that discarded folders cannot fill a disk. */
const gathering = 1000;

const doomed: string[] = [];
process.on('beforeExit', deleteDoomed);

/** A name that nothing has yet, in a folder that the sweep after a kill empties. */
export function scratchPath(stores: Stores): string {
  const { scratch } = ownerAt(stores.dir);
  mkdirSync(scratch, { recursive: true });
  return join(scratch, randomUUID());
}

/** Takes a folder away at once, and deletes it soon after. */
export async function discard(stores: Stores, dir: string): Promise<void> {
  if (!existsSync(dir)) return;
  try {
    const path = scratchPath(stores);
    renameSync(dir, path);
    if (doomed.push(path) === 1) setTimeout(deleteDoomed, gathering).unref();
  } catch {
    // A full disk has no room even for a new name.
    await removeTree(dir);
  }
}

function deleteDoomed(): void {
  // What stays is the next sweep's.
  removeTree(...doomed.splice(0)).catch(() => {});
}
