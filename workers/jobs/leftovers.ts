import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { rawPath } from '../git/paths.ts';
import type { SandboxedCheckout } from './checkout.ts';

/** The synchronous calls are several times faster, so other jobs get their turn after this many files. */
const filesPerTurn = 2000;

type Stamp = (file: Stats) => string;

/** No command can set this time. */
export const byChangeTime: Stamp = ({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`;

/** The folders to which a sandbox's commands can write, on the host. */
export function rootsOf({
  hostWorkspace,
  home,
}: Pick<SandboxedCheckout, 'hostWorkspace' | 'home'>): Record<'workspace' | 'home' | 'tmp', string> {
  return { workspace: hostWorkspace, home, tmp: join(dirname(home), 'tmp') };
}

/** Knows a sandbox's files as they were at one moment: those of its checkout, its HOME and its /tmp. */
export class Leftovers {
  readonly #roots: string[];
  readonly #stamp: Stamp;
  readonly #stamps = new Map<string, string>();

  private constructor(roots: string[], stamp: Stamp) {
    this.#roots = roots.map(rawPath);
    this.#stamp = stamp;
  }

  /** No command may be running, now or during a later call. */
  static fromNowOn(checkout: Pick<SandboxedCheckout, 'hostWorkspace' | 'home'>, stamp?: Stamp): Promise<Leftovers> {
    return Leftovers.within(Object.values(rootsOf(checkout)), stamp);
  }

  /** The same for any folders. */
  static async within(roots: string[], stamp: Stamp = byChangeTime): Promise<Leftovers> {
    const leftovers = new Leftovers(roots, stamp);
    await leftovers.#walk((path, each) => Boolean(leftovers.#stamps.set(path, each)));
    return leftovers;
  }

  /** Raw paths on the host. A folder that was added stands for all that is in it. `altered` has those that are gone too. */
  async changes(): Promise<{ added: string[]; altered: string[] }> {
    const added: string[] = [];
    const altered = new Set(this.#stamps.keys());
    await this.#walk((path, stamp) => {
      const before = this.#stamps.get(path);
      if (before === undefined) added.push(path);
      else if (before === stamp) altered.delete(path);
      return before !== undefined;
    });
    return { added, altered: [...altered] };
  }

  /** Deletes what has been added. Returns whether all is then as it was: nothing else was changed or deleted. */
  async remove(): Promise<boolean> {
    const { added, altered } = await this.changes();
    try {
      for (const path of added) await rm(Buffer.from(path, 'latin1'), { recursive: true });
    } catch {
      return false;
    }
    return altered.length === 0;
  }

  /** Goes into a folder if `visit` returns true. Links are not followed. */
  async #walk(visit: (path: string, stamp: string) => boolean): Promise<void> {
    const pending = [...this.#roots];
    for (let count = 1, path = pending.pop(); path !== undefined; count += 1, path = pending.pop()) {
      if (count % filesPerTurn === 0) await yieldTurn();
      const onDisk = Buffer.from(path, 'latin1');
      try {
        const stats = lstatSync(onDisk);
        // A folder's time moves with its entries, and those are compared themselves.
        const stamp = stats.isDirectory() ? `${stats.mode}` : this.#stamp(stats);
        if (visit(path, stamp) && stats.isDirectory())
          for (const name of readdirSync(onDisk, 'latin1')) pending.push(`${path}/${name}`);
      } catch {
        // What cannot be read never counts as the same.
        visit(`${path}/`, crypto.randomUUID());
      }
    }
  }
}
