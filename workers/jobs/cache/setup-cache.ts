import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Stores } from '../../git/stores.ts';
import { discard, scratchPath } from '../checkout.ts';
import type { CachedPath } from './outputs.ts';
import { runTool } from './system-tools.ts';

/** The target's entry, the one before it for attempts still under way, and one for another branch or image. */
const entriesKept = 3;

const manifestFile = 'manifest.json';

/** What setup made, or why that is not kept. */
export type Contents = { outputs: CachedPath[] } | { unfit: string };

/** `id` tells an entry from an earlier one with the same key. */
export type CacheEntry = Contents & { key: string; id: string };

/**
 * One repository's entries, each a folder named by its key. An entry appears by one rename, never changes,
 * and ends with its manifest, so there is nothing to lock and a kill leaves no half of one.
 */
export class SetupCache {
  static readonly #all = new WeakMap<Stores, SetupCache>();

  /** The fills under way in this process, by key. */
  readonly filling = new Map<string, Promise<unknown>>();
  readonly #stores: Stores;
  readonly #dir: string;
  /** A copy made ahead, while the job before runs. */
  #prefetched: { id: string; copy: Promise<string | undefined> } | undefined;

  private constructor(stores: Stores) {
    this.#stores = stores;
    this.#dir = join(stores.dir, 'cache');
  }

  static of(stores: Stores): SetupCache {
    const setupCache = SetupCache.#all.get(stores) ?? new SetupCache(stores);
    SetupCache.#all.set(stores, setupCache);
    return setupCache;
  }

  /** Counts as a use. */
  find(key: string): CacheEntry | undefined {
    try {
      const now = new Date();
      utimesSync(join(this.#dir, key), now, now);
      return JSON.parse(readFileSync(join(this.#dir, key, manifestFile), 'utf8'));
    } catch {
      return undefined;
    }
  }

  /** Makes the folder `draft` the entry for `key`, unless another process was quicker. */
  async put(key: string, draft: string, contents: Contents): Promise<void> {
    for (const folder of [this.#dir, draft]) mkdirSync(folder, { recursive: true });
    writeFileSync(join(draft, manifestFile), JSON.stringify({ ...contents, key, id: randomUUID() }));
    if (this.find(key)) return discard(this.#stores, draft);
    // A kill may have left the remains of one.
    await this.drop(key);
    renameSync(draft, join(this.#dir, key));

    const lastUse = (name: string): number => statSync(join(this.#dir, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const others = readdirSync(this.#dir).filter((name) => name !== key);
    for (const name of others.sort((a, b) => lastUse(b) - lastUse(a)).slice(entriesKept - 1)) await this.drop(name);
  }

  async drop(key: string): Promise<void> {
    // First, since without it what remains is no entry, however far the deletion gets.
    rmSync(join(this.#dir, key, manifestFile), { force: true });
    await discard(this.#stores, join(this.#dir, key));
  }

  /** A copy that is the caller's alone. */
  async copy(entry: CacheEntry): Promise<string> {
    const prefetched = this.#prefetched;
    this.#prefetched = undefined;
    const ahead = await prefetched?.copy;
    if (ahead && prefetched?.id !== entry.id) await discard(this.#stores, ahead);
    // The cleanup removes prefetched copies too.
    const usable = ahead && prefetched?.id === entry.id && statSync(ahead, { throwIfNoEntry: false });
    const copy = usable ? ahead : await this.#copy(entry);
    this.#prefetched ??= { id: entry.id, copy: this.#copy(entry).catch(() => undefined) };
    return copy;
  }

  /** `cp -a` copies links as links, and from coreutils 9 on shares blocks where the file system can. */
  async #copy({ key, id }: CacheEntry): Promise<string> {
    const copy = scratchPath(this.#stores);
    try {
      await runTool(this.#stores, 'cp', ['-a', join(this.#dir, key), copy]);
      if (this.find(key)?.id !== id) throw new Error('the entry was evicted while it was copied');
      return copy;
    } catch (error) {
      await discard(this.#stores, copy);
      throw error;
    }
  }
}
