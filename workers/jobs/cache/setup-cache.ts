import { randomUUID } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { Stores } from '../../git/stores.ts';
import { namesIn, realPaths } from '../../lib/files.ts';
import { removeTree } from '../../lib/remove-tree.ts';
import { downloadFolders } from '../../sandbox/downloads.ts';
import { discard, type SandboxedCheckout, scratchPath } from '../checkout.ts';
import { Copy } from './copy.ts';
import type { CachedPath, Unfit } from './outputs.ts';
import type { Reads } from './reads.ts';
import { SpareCopies, type User } from './spare-copies.ts';
import { runTool } from './system-tools.ts';

/** The target's entry, the one before it for attempts still under way, and one for another branch or image. */
const entriesKept = 3;

const goCache = '.cache/go-build';
/** The only part of an entry that grows. */
const compiledFolder = 'compiled';

const manifestFile = 'manifest.json';
/** In an entry. It is as old as the start of its setup. */
const beganFile = 'began';

/** What setup made, or why that is not kept. */
export type Contents = { outputs: CachedPath[]; reads?: Reads; canShareCompiled: boolean } | Unfit;

/** Setup ran on `commit`. `id` tells an entry from an earlier one with the same name. */
export type CacheEntry = Contents & { name: string; commit: string; id: string };
type FitEntry = Exclude<CacheEntry, Unfit>;

/**
 * One repository's entries, each a folder named by its key and commit. An entry appears by one rename, never changes,
 * and ends with its manifest, so there is nothing to lock and a kill leaves no half of one.
 */
export class SetupCache {
  static readonly #all = new WeakMap<Stores, SetupCache>();

  /** The fills under way in this process, by key. */
  readonly filling = new Map<string, Promise<unknown>>();
  /** By entry: the check that the target has failed on its copy, while it is not known to fail that without one. */
  readonly doubted = new Map<string, string>();
  /** The checks that it is known to fail without one. */
  readonly failsAnyway = new Set<string>();
  readonly #stores: Stores;
  readonly #dir: string;
  readonly #copies: SpareCopies;

  private constructor(stores: Stores) {
    this.#stores = stores;
    this.#dir = join(stores.dir, 'cache');
    this.#copies = new SpareCopies(stores);
  }

  static of(stores: Stores): SetupCache {
    const setupCache = SetupCache.#all.get(stores) ?? new SetupCache(stores);
    SetupCache.#all.set(stores, setupCache);
    return setupCache;
  }

  entriesFor(key: string): CacheEntry[] {
    return namesIn(this.#dir).flatMap((name) => (name.startsWith(`${key}-`) && this.#read(name)) || []);
  }

  /** Whether anything in these files and folders has changed since the entry's setup began. */
  async isOlderThan({ name }: CacheEntry, paths: string[]): Promise<boolean> {
    if (paths.length === 0) return false;
    const newer = [...paths, '-cnewer', join(this.#dir, name, beganFile), '-print', '-quit'];
    // It exits with 1 at a folder that it may not read, and that setup could not read either.
    return (await runTool(this.#stores, 'find', newer, [1])) !== '';
  }

  /** In milliseconds. */
  ageOf({ name }: CacheEntry): number {
    return Date.now() - (statSync(join(this.#dir, name, beganFile), { throwIfNoEntry: false })?.mtimeMs ?? 0);
  }

  /** Copies what package managers had downloaded into a HOME where no command has run. It is no loss if that fails. */
  async shareDownloads(entry: CacheEntry, home: string): Promise<void> {
    if ('unfit' in entry) return;
    const [from] = realPaths([join(this.#dir, entry.name, 'home')]);
    for (const folder of from ? [...downloadFolders, ...(entry.canShareCompiled ? [goCache] : [])] : []) {
      const [source, target] = [join(from ?? '', folder), join(home, folder)];
      // A link on the way could lead anywhere on the host.
      if (realPaths([source])[0] !== source || existsSync(target)) continue;
      mkdirSync(dirname(target), { recursive: true });
      await runTool(this.#stores, 'cp', ['-a', source, target]).catch(() => removeTree(target));
    }
  }

  /**
   * Adds what Go has compiled in a HOME where only the entry's own commit has run. Go finds each result by a hash of
   * all that went into it, so another commit gets only what it would have compiled itself.
   */
  async keepCompiled(entry: CacheEntry, home: string): Promise<void> {
    if ('unfit' in entry || !entry.canShareCompiled) return;
    const { name } = entry;
    const source = join(realPaths([home])[0] ?? home, goCache);
    const kept = join(this.#dir, name, compiledFolder);
    if (realPaths([source])[0] !== source || !this.#read(name)) return;
    // A copy that is cut short is a miss to Go, which checks each file's size.
    await runTool(this.#stores, 'cp', ['-Rn', `${source}/.`, kept], [1]).catch(() => {});
  }

  /** Whether any entry has what Go compiled. */
  get hasCompiled(): boolean {
    return namesIn(this.#dir).some((name) => existsSync(join(this.#dir, name, compiledFolder)));
  }

  /** Into a HOME where no command has run. Returns whether there was anything to share. */
  async shareCompiled({ name }: CacheEntry, home: string): Promise<boolean> {
    const [kept, target] = [join(this.#dir, name, compiledFolder), join(home, goCache)];
    const isClear = [dirname(target), target].every(
      (path) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true,
    );
    if (!existsSync(kept) || !isClear) return false;
    mkdirSync(target, { recursive: true });
    await runTool(this.#stores, 'cp', ['-Rn', `${kept}/.`, target], [1]).catch(() => {});
    // As `go clean -testcache` does, so that each test really runs.
    rmSync(join(target, 'testexpire.txt'), { force: true, recursive: true });
    writeFileSync(join(target, 'testexpire.txt'), `${Date.now()}000000\n`);
    return true;
  }

  async clear(): Promise<void> {
    for (const name of namesIn(this.#dir)) await this.drop(name);
  }

  #read(name: string): CacheEntry | undefined {
    try {
      return JSON.parse(readFileSync(join(this.#dir, name, manifestFile), 'utf8'));
    } catch {
      return undefined;
    }
  }

  /** Makes the folder `draft` the entry for `key` and `commit`, unless another process was quicker. */
  async put(
    { key, commit, began }: { key: string; commit: string; began: Date },
    draft: string,
    contents: Contents,
  ): Promise<void> {
    const name = `${key}-${commit}`;
    for (const folder of [this.#dir, draft]) mkdirSync(folder, { recursive: true });
    writeFileSync(join(draft, beganFile), '');
    utimesSync(join(draft, beganFile), began, began);
    writeFileSync(join(draft, manifestFile), JSON.stringify({ ...contents, name, commit, id: randomUUID() }));
    if (this.#read(name)) return discard(this.#stores, draft);
    // A kill may have left the remains of one.
    await this.drop(name);
    renameSync(draft, join(this.#dir, name));

    const lastUse = (other: string): number =>
      statSync(join(this.#dir, other), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const others = readdirSync(this.#dir).filter((other) => other !== name);
    for (const other of others.sort((a, b) => lastUse(b) - lastUse(a)).slice(entriesKept - 1)) await this.drop(other);
  }

  async drop(name: string): Promise<void> {
    // First, since without it what remains is no entry, however far the deletion gets.
    rmSync(join(this.#dir, name, manifestFile), { force: true });
    await discard(this.#stores, join(this.#dir, name));
  }

  /** A copy that is this checkout's alone until its end. Counts as a use. */
  async copyFor(checkout: SandboxedCheckout, entry: FitEntry, user: User): Promise<Copy> {
    const now = new Date();
    utimesSync(join(this.#dir, entry.name), now, now);
    const copy = await this.#copies.take(entry.id, user, () => this.#copy(entry));
    const source = join(this.#dir, entry.name);
    checkout.beforeRemoval(() =>
      this.#copies.giveBack(entry.id, user, copy, copy.takeBack(checkout, this.#stores, source)),
    );
    return copy;
  }

  // A copy, not an overlay mount: on one, `rm -rf node_modules` and renaming a package's folder both fail.
  /** `cp -a` copies links as links, and from coreutils 9 on shares blocks where the file system can. */
  async #copy({ name, id, outputs }: FitEntry): Promise<Copy> {
    const copy = scratchPath(this.#stores);
    try {
      const parts = namesIn(join(this.#dir, name)).filter((part) => part !== compiledFolder);
      mkdirSync(copy);
      await runTool(this.#stores, 'cp', ['-a', ...parts.map((part) => join(this.#dir, name, part)), copy]);
      if (this.#read(name)?.id !== id) throw new Error('the entry was evicted while it was copied');
      return await Copy.in(copy, outputs);
    } catch (error) {
      await discard(this.#stores, copy);
      throw error;
    }
  }
}
