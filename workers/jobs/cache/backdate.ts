// In a fresh clone, what setup made is newer than the files that it was made from. make goes by that, and would
// otherwise install again in a check, which has no network.
import { lutimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isFile } from '../../git/blobs.ts';
import { checkoutGit, copyIndex } from '../../git/checkout.ts';
import { onDisk } from '../../git/paths.ts';
import type { Stores } from '../../git/stores.ts';
import { changesBetween, entriesOf } from '../../git/trees.ts';
import type { SandboxedCheckout } from '../checkout.ts';
import type { Reads } from './reads.ts';

/**
 * For a checkout of `to` in which no command has run. Gives `time` to the files that are as in `from`, where setup ran,
 * and that lie in the root or beside one that it read.
 */
export async function backdate(
  stores: Stores,
  { dir, hostWorkspace }: SandboxedCheckout,
  { from, to }: { from: string; to: string },
  reads: Reads | undefined,
  time: Date,
): Promise<void> {
  const changed = new Set((await changesBetween(stores.private, from, to)).map(({ path }) => path));
  const folders = reads && new Set(['.', ...reads.files.map(dirname)]);
  for (const entry of await entriesOf(stores.private, to))
    if (isFile(entry) && !changed.has(entry.path) && (folders?.has(dirname(entry.path)) ?? true))
      lutimesSync(onDisk(hostWorkspace, entry.path), time, time);
  // `git diff-index` takes a file with another time for a changed one.
  await checkoutGit(stores, dir).run(['update-index', '-q', '--refresh']);
  copyIndex(join(dir, 'index'), join(hostWorkspace, '.git/index'));
}
