// Moves cached paths between a checkout and a folder of the cache. Only whole paths move, and no link is followed.
import { lstatSync, mkdirSync, renameSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Matcher, matcher } from '../../checks/globs.ts';
import { parents } from '../../git/paths.ts';
import { removeTree } from '../../lib/remove-tree.ts';
import type { SandboxedCheckout } from '../checkout.ts';

export interface CachedPath {
  root: 'workspace' | 'home';
  path: string;
}

function rootsOf(checkout: SandboxedCheckout): Record<CachedPath['root'], string> {
  return { workspace: checkout.hostWorkspace, home: checkout.home };
}

/** Moves all that `globs` name out of the checkout, and into `folder`. */
export async function takeOutputs(checkout: SandboxedCheckout, globs: string[], folder: string): Promise<CachedPath[]> {
  const wanted = {
    workspace: globs.filter((glob) => !glob.startsWith('~/')),
    home: globs.filter((glob) => glob.startsWith('~/')).map((glob) => glob.slice('~/'.length)),
  };
  const outputs: CachedPath[] = [];
  for (const root of ['workspace', 'home'] as const) {
    const from = rootsOf(checkout)[root];
    for (const path of wanted[root].length > 0 ? await find(from, '', matcher(wanted[root])) : []) {
      move(join(from, path), join(folder, root, path));
      outputs.push({ root, path });
    }
  }
  return outputs;
}

/** Whether the way to each place is clear. A checkout's link on the way could lead anywhere on the host. */
export function canPlace(checkout: SandboxedCheckout, outputs: CachedPath[]): boolean {
  return outputs.every(({ root, path }) =>
    parents(path).every(
      (place) => lstatSync(join(rootsOf(checkout)[root], place), { throwIfNoEntry: false })?.isDirectory() ?? true,
    ),
  );
}

/** Moves them from `folder` into a checkout where no command has run, and where `canPlace` holds. */
export async function placeOutputs(checkout: SandboxedCheckout, outputs: CachedPath[], folder: string): Promise<void> {
  for (const { root, path } of outputs) {
    const to = join(rootsOf(checkout)[root], path);
    await removeTree(to);
    move(join(folder, root, path), to);
  }
}

async function find(root: string, folder: string, matches: Matcher): Promise<string[]> {
  const found: string[] = [];
  for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (path === '.git') continue;
    if (matches(path)) found.push(path);
    else if (entry.isDirectory()) found.push(...(await find(root, path, matches)));
  }
  return found;
}

function move(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
}
