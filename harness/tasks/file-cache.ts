import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { whyUnreadable } from '../../workers/lib/files.ts';

/** Files that stand in for those on disk, by their paths from the repository's root. */
export type ExtraFiles = ReadonlyMap<string, Buffer>;

/** File times are coarse, up to two seconds: a file this young may change again and keep its signature. */
const settlingTime = 2000;

export interface CachedFile<T> {
  /** The stat signature, or the very buffer of an extra file. */
  version?: string | Buffer;
  digest: string;
  value: T;
}

/** Keeps what was made from each file for as long as the file's contents stay the same. */
export class FileCache<T> {
  readonly #root: string;
  readonly #largest: number;
  readonly #make: (path: string, bytes: Buffer) => T;
  readonly entries: Map<string, CachedFile<T>>;

  constructor(
    root: string,
    largest: number,
    make: (path: string, bytes: Buffer) => T,
    entries = new Map<string, CachedFile<T>>(),
  ) {
    this.entries = entries;
    this.#root = root;
    this.#largest = largest;
    this.#make = make;
  }

  get(path: string, extra: ExtraFiles): { digest: string; value: T } | { problem: string } {
    const known = this.entries.get(path);
    const tooLarge = { problem: `is larger than ${this.#largest / 1e6} MB` };
    let bytes = extra.get(path);
    let version: CachedFile<T>['version'] = bytes;
    if (bytes) {
      if (known?.version === bytes) return known;
      if (bytes.length > this.#largest) return tooLarge;
    } else {
      try {
        const absolute = resolve(this.#root, path);
        const stat = statSync(absolute, { bigint: true });
        const signature = `${stat.ino} ${stat.size} ${stat.mtimeNs} ${stat.ctimeNs}`;
        if (known?.version === signature) return known;
        if (!stat.isFile()) return { problem: stat.isDirectory() ? 'is a folder' : 'is not a regular file' };
        if (stat.size > this.#largest) return tooLarge;
        if (Date.now() - Number(stat.ctimeMs) > settlingTime) version = signature;
        bytes = readFileSync(absolute);
      } catch (error) {
        return { problem: whyUnreadable(error) };
      }
    }
    const digest = createHash('sha256').update(bytes).digest('hex');
    const entry = { version, digest, value: known?.digest === digest ? known.value : this.#make(path, bytes) };
    this.entries.set(path, entry);
    return entry;
  }

  /** Whether the file is as it was when it was last asked for. */
  isUnchanged(path: string, extra: ExtraFiles): boolean {
    const known = this.entries.get(path);
    const now = this.get(path, extra);
    return 'digest' in now && now.digest === known?.digest;
  }

  keepOnly(paths: ReadonlySet<string>): void {
    for (const path of this.entries.keys()) if (!paths.has(path)) this.entries.delete(path);
  }
}
