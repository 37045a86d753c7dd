import { lstatSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { rawPath } from '../git/paths.ts';
import type { SandboxedCheckout } from './checkout.ts';

/** The synchronous calls are several times faster, so other jobs get their turn after this many files. */
const filesPerTurn = 2000;

/** Knows a sandbox's files as they were at one moment: those of its checkout, its HOME and its /tmp. */
export class Leftovers {
  readonly #roots: string[];
  readonly #stamps = new Map<string, string>();

  private constructor({ hostWorkspace, home }: Pick<SandboxedCheckout, 'hostWorkspace' | 'home'>) {
    this.#roots = [hostWorkspace, home, join(dirname(home), 'tmp')].map(rawPath);
  }

  /** No command may be running, now or during `remove`. */
  static async fromNowOn(checkout: Pick<SandboxedCheckout, 'hostWorkspace' | 'home'>): Promise<Leftovers> {
    const leftovers = new Leftovers(checkout);
    await leftovers.#walk((path, stamp) => Boolean(leftovers.#stamps.set(path, stamp)));
    return leftovers;
  }

  /** Deletes what has been added. Returns whether all is then as it was: nothing else was changed or deleted. */
  async remove(): Promise<boolean> {
    const added: string[] = [];
    let same = 0;
    await this.#walk((path, stamp) => {
      const before = this.#stamps.get(path);
      if (before === undefined) added.push(path);
      else if (before === stamp) same += 1;
      return before !== undefined;
    });
    try {
      for (const path of added) await rm(Buffer.from(path, 'latin1'), { recursive: true });
    } catch {
      return false;
    }
    return same === this.#stamps.size;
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
        const stamp = stats.isDirectory() ? `${stats.mode}` : `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
        if (visit(path, stamp) && stats.isDirectory())
          for (const name of readdirSync(onDisk, 'latin1')) pending.push(`${path}/${name}`);
      } catch {
        // What cannot be read never counts as the same.
        visit(`${path}/`, crypto.randomUUID());
      }
    }
  }
}
