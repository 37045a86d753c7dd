import { lstatSync, type Stats } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { readablePath } from '../../git/paths.ts';
import type { Stores } from '../../git/stores.ts';
import type { SandboxedCheckout } from '../checkout.ts';
import { byChangeTime, Leftovers, rootsOf } from '../leftovers.ts';
import { type CachedPath, canPlace, placeOutputs, takeOutputs } from './outputs.ts';
import { runTool } from './system-tools.ts';

/** Tools rewrite a few files of their own caches. Beyond this many, a new copy is quicker. */
const mostCopiedAgain = 50;

/** One copy of a cache entry. It serves one checkout after another, and is checked after each. */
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

  /**
   * Once the sandbox has closed. It has left the checkout when the call returns. Resolves to a copy that is as setup
   * made it, if that took little. `source` is the entry's folder.
   */
  async takeBack(checkout: SandboxedCheckout, stores: Stores, source: string): Promise<Copy | undefined> {
    // Where times are coarse, a change may leave them as they were.
    if (Number.isInteger(lstatSync(this.folder).ctimeMs)) return undefined;
    if (!canPlace(checkout, this.#outputs) || this.#singleFilesIn(checkout) !== this.#whenPlaced) return undefined;
    takeOutputs(checkout, this.#outputs, this.folder);
    const { added, altered } = await this.#asMade.changes();
    if (altered.length > mostCopiedAgain) return undefined;
    // What is below an altered folder goes with it, and may now lie behind a link.
    const topmost = (paths: string[]): string[] =>
      paths.filter((path) => !altered.some((other) => path.startsWith(`${other}/`)));
    for (const path of topmost([...added, ...altered]))
      await rm(Buffer.from(path, 'latin1'), { recursive: true, force: true });
    for (const path of topmost(altered).map(readablePath))
      await runTool(stores, 'cp', ['-a', join(source, relative(this.folder, path)), path]);
    return altered.length > 0 ? Copy.in(this.folder, this.#outputs) : this;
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
