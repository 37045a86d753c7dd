import { existsSync } from 'node:fs';
import type { Stores } from '../../git/stores.ts';
import { discard, type SandboxedCheckout } from '../checkout.ts';
import type { Copy } from './copy.ts';

/** A copy that an agent has had never goes to a clean run. Nor does one that was beside hidden tests go to an agent. */
export type User = 'agent' | 'checks';

interface Spare {
  entry: string;
  /** Absent while nobody has had it. */
  user?: User;
  copy: Promise<Copy | undefined>;
}

/** The copies of cache entries that no checkout has now. Checking a used one takes a fraction of the time of a new one. */
export class Copies {
  readonly #stores: Stores;
  #spares: Spare[] = [];

  constructor(stores: Stores) {
    this.#stores = stores;
  }

  /** A copy that is the caller's alone. `entry` is the entry's id. */
  async take(entry: string, user: User, make: () => Promise<Copy>): Promise<Copy> {
    const outdated = this.#spares.filter((spare) => spare.entry !== entry);
    this.#spares = this.#spares.filter((spare) => spare.entry === entry);
    for (const spare of outdated) void spare.copy.then((copy) => copy && discard(this.#stores, copy.folder));

    const copy = (await this.#spare(entry, user)) ?? (await this.#spare(entry, undefined)) ?? (await make());
    // One is made ahead, while this job runs.
    if (this.#spares.every((spare) => spare.user)) this.#spares.push({ entry, copy: make().catch(() => undefined) });
    return copy;
  }

  /** Once the checkout's sandbox has closed. */
  giveBack(entry: string, user: User, copy: Copy, checkout: SandboxedCheckout): void {
    const checked = async (): Promise<Copy | undefined> => {
      if (await copy.takeBack(checkout).catch(() => false)) return copy;
      await discard(this.#stores, copy.folder).catch(() => {});
      return undefined;
    };
    this.#spares.push({ entry, user, copy: checked() });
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
