import { lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { SandboxedCheckout } from '../checkout.ts';
import { byChangeTime, Leftovers, rootsOf } from '../leftovers.ts';
import { type CachedPath, canPlace, placeOutputs, takeOutputs } from './outputs.ts';

/** One copy of a cache entry. It serves one checkout after another, for as long as none alters it. */
export class Copy {
  /** Where it is between checkouts. */
  readonly folder: string;
  readonly #outputs: CachedPath[];
  readonly #asMade: Leftovers;
  #whenPlaced = '';

  private constructor(folder: string, outputs: CachedPath[], asMade: Leftovers) {
    this.folder = folder;
    this.#outputs = outputs;
    this.#asMade = asMade;
  }

  /** `folder` has just been copied from the entry. */
  static async in(folder: string, outputs: CachedPath[]): Promise<Copy> {
    const moving = new Set(singleFiles(outputs, (root) => join(folder, root)).map(({ ino }) => ino));
    const stamp = (file: Stats): string => (moving.has(file.ino) ? `${file.ino}` : byChangeTime(file));
    return new Copy(folder, outputs, await Leftovers.within([folder], stamp));
  }

  async moveInto(checkout: SandboxedCheckout): Promise<void> {
    await placeOutputs(checkout, this.#outputs, this.folder);
    this.#whenPlaced = this.#singleFilesIn(checkout);
  }

  /** Once the sandbox has closed. It has left the checkout when the call returns, and resolves to whether it is as it was made. */
  async takeBack(checkout: SandboxedCheckout): Promise<boolean> {
    // Where times are coarse, a change may leave them as they were.
    if (Number.isInteger(lstatSync(this.folder).ctimeMs)) return false;
    if (!canPlace(checkout, this.#outputs) || this.#singleFilesIn(checkout) !== this.#whenPlaced) return false;
    takeOutputs(checkout, this.#outputs, this.folder);
    return this.#asMade.remove();
  }

  #singleFilesIn(checkout: SandboxedCheckout): string {
    return singleFiles(this.#outputs, (root) => rootsOf(checkout)[root])
      .map(byChangeTime)
      .join();
  }
}

/** The outputs that are no folders. Each move gives them a new change time, so theirs is compared within the checkout. */
function singleFiles(outputs: CachedPath[], folderOf: (root: CachedPath['root']) => string): Stats[] {
  return outputs
    .filter(({ isGone }) => !isGone)
    .map(({ root, path }) => lstatSync(join(folderOf(root), path)))
    .filter((stats) => !stats.isDirectory());
}
