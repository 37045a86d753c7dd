// Moves cached paths between a checkout and a folder of the cache. Only whole paths move, and no link is followed.
import { lstatSync, mkdirSync, renameSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { type Matcher, matcher } from '../../checks/globs.ts';
import { parents, readablePath } from '../../git/paths.ts';
import { removeTree } from '../../lib/remove-tree.ts';
import type { SandboxedCheckout } from '../checkout.ts';
import { Leftovers, rootsOf } from '../leftovers.ts';

export interface CachedPath {
  root: keyof ReturnType<typeof rootsOf>;
  path: string;
  /** Setup deleted it. */
  isGone?: boolean;
}

/** Why a copy would not be what setup made. */
export interface Unfit {
  unfit: string;
}

/** Hooks and settings, as husky writes them, change no check. These may. */
const inHistory = /^\.git\/(?:refs|objects|modules|packed-refs|shallow)(?:\/|$)/;

/** From before setup. What it returns tells all that has been written since. */
export async function watchWrites(
  checkout: SandboxedCheckout,
  within: { timeLimit: number; signal: AbortSignal },
): Promise<() => Promise<CachedPath[] | Unfit>> {
  const { sandbox } = checkout;
  // Starting a container makes the places for its mounts.
  if (sandbox.changedElsewhere) await sandbox.run({ script: 'true', ...within });
  const atStart = new Set(await sandbox.changedElsewhere?.());
  // Watching for reads sets each file's times anew, to the millisecond.
  const files = await Leftovers.fromNowOn(
    checkout,
    ({ ino, size, mode, mtimeMs }) => `${ino} ${size} ${mode} ${Math.round(mtimeMs)}`,
  );
  const roots = rootsOf(checkout);

  return async () => {
    const elsewhere = (await sandbox.changedElsewhere?.())?.findLast((path) => !atStart.has(path));
    if (elsewhere) return { unfit: `setup wrote ${elsewhere}, which is outside the checkout and HOME` };
    const { added, altered } = await files.changes();
    const outputs: CachedPath[] = [];
    for (const [at, onHost] of [...altered, ...added].map(readablePath).entries()) {
      const root = (['workspace', 'home'] as const).find((each) => `${onHost}/`.startsWith(`${roots[each]}/`)) ?? 'tmp';
      const path = relative(roots[root], onHost);
      if (root === 'workspace' && inHistory.test(path)) return { unfit: "setup changed git's history" };
      if (root === 'workspace' && path.startsWith('.git/')) continue;
      // What was in a folder that is gone went with it, and may now lie behind a link.
      if (at < altered.length && outputs.some((each) => each.root === root && path.startsWith(`${each.path}/`)))
        continue;
      const stats = lstatSync(onHost, { throwIfNoEntry: false });
      if (at < altered.length ? stats?.isDirectory() : !stats)
        return { unfit: `what setup did to ${path || root} cannot be copied` };
      outputs.push({ root, path, isGone: stats ? undefined : true });
    }
    return outputs;
  };
}

/** All that `globs` name. */
export async function namedOutputs(checkout: SandboxedCheckout, globs: string[]): Promise<CachedPath[]> {
  const wanted = {
    workspace: globs.filter((glob) => !glob.startsWith('~/')),
    home: globs.filter((glob) => glob.startsWith('~/')).map((glob) => glob.slice('~/'.length)),
  };
  const outputs: CachedPath[] = [];
  for (const root of ['workspace', 'home'] as const)
    for (const path of wanted[root].length > 0 ? await find(rootsOf(checkout)[root], '', matcher(wanted[root])) : [])
      outputs.push({ root, path });
  return outputs;
}

/** Moves them out of the checkout, and into `folder`. */
export function takeOutputs(checkout: SandboxedCheckout, outputs: CachedPath[], folder: string): void {
  for (const { root, path, isGone } of outputs)
    if (!isGone) move(join(rootsOf(checkout)[root], path), join(folder, root, path));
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
  for (const { root, path, isGone } of outputs) {
    const to = join(rootsOf(checkout)[root], path);
    await removeTree(to);
    if (!isGone) move(join(folder, root, path), to);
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
