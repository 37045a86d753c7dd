import { existsSync } from 'node:fs';
import type { Stores } from '../../git/stores.ts';
import { removeTree } from '../../lib/remove-tree.ts';
import { discard } from '../checkout.ts';
import type { Copy } from './copy.ts';

/** An agent's copy never goes to a clean run. A clean run's, which may have been beside hidden tests, never goes to an agent. */
export type User = 'agent' | 'checks';

interface Spare {
  entry: string;
  /** Absent while nobody has had it. */
  user?: User;
  copy: Promise<Copy | undefined>;
}

const all = new Set<SpareCopies>();
process.on('beforeExit', () => {
  for (const copies of all) copies.deleteSpares();
});

/** The copies of cache entries that no checkout has now. Checking a used one takes a fraction of the time of a new one. */
export class SpareCopies {
  readonly #stores: Stores;
  #spares: Spare[] = [];
  /** Whether to make a new one ahead, while a job runs: at first, and after one has come back unfit. */
  #needsNew = true;

  constructor(stores: Stores) {
    this.#stores = stores;
    all.add(this);
  }

  /** A copy that is the caller's alone. `entry` is the entry's id. */
  async take(entry: string, user: User, make: () => Promise<Copy>): Promise<Copy> {
    const outdated = this.#spares.filter((spare) => spare.entry !== entry);
    this.#spares = this.#spares.filter((spare) => spare.entry === entry);
    for (const spare of outdated) spare.copy.then((copy) => copy && discard(this.#stores, copy.folder)).catch(() => {});

    const copy = (await this.#spare(entry, user)) ?? (await this.#spare(entry, undefined)) ?? (await make());
    if (this.#needsNew && this.#spares.every((spare) => spare.user)) {
      this.#needsNew = false;
      this.#spares.push({ entry, copy: make().catch(() => undefined) });
    }
    return copy;
  }

  /** `checking` gives what `copy` has become, if that can be used again. */
  giveBack(entry: string, user: User, copy: Copy, checking: Promise<Copy | undefined>): void {
    const checked = async (): Promise<Copy | undefined> => {
      const fit = await checking.catch(() => undefined);
      if (fit) return fit;
      this.#needsNew = true;
      await discard(this.#stores, copy.folder).catch(() => {});
      return undefined;
    };
    this.#spares.push({ entry, user, copy: checked() });
  }

  deleteSpares(): void {
    // What stays is the next sweep's.
    for (const spare of this.#spares.splice(0))
      spare.copy.then((copy) => copy && removeTree(copy.folder)).catch(() => {});
  }

  async #spare(entry: string, user: User | undefined): Promise<Copy | undefined> {
    for (;;) {
      const at = this.#spares.findIndex((spare) => spare.entry === entry && spare.user === user);
      if (at < 0) return undefined;
      const copy = await this.#spares.splice(at, 1)[0]?.copy;
      // The cleanup removes spare copies too.
      if (copy && existsSync(copy.folder)) return copy;
    }
  }
}
