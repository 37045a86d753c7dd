import { once } from 'node:events';
import { RecentMap } from '../../workers/lib/collections.ts';

/** Only the last few trees are ever asked about again, and a result may hold all its tests' names. */
const treesKept = 64;

interface Lookup<T> {
  result: Promise<T>;
  /** Absent once the result is in. */
  underWay?: { waiting: number; abort: AbortController };
}

/** What is known of each tree, or is being found out. Finding out goes on for as long as anyone waits for it. */
export class TreeCache<T> {
  readonly #lookups = new RecentMap<string, Lookup<T>>(treesKept);

  async get(tree: string, signal: AbortSignal, find: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { result, underWay } = this.#lookups.get(tree) ?? this.#start(tree, signal, find);
    if (!underWay) return result;

    signal.throwIfAborted();
    underWay.waiting += 1;
    const done = new AbortController();
    await Promise.race([result, once(signal, 'abort', { signal: done.signal })]).finally(() => done.abort());
    underWay.waiting -= 1;
    if (signal.aborted && underWay.waiting === 0) {
      this.#lookups.delete(tree);
      underWay.abort.abort(signal.reason);
      await Promise.allSettled([result]);
    }
    signal.throwIfAborted();
    return result;
  }

  set(tree: string, result: T): void {
    this.#lookups.set(tree, { result: Promise.resolve(result) });
  }

  has(tree: string): boolean {
    return this.#lookups.get(tree) !== undefined;
  }

  isUnderWay(tree: string): boolean {
    return this.#lookups.get(tree)?.underWay !== undefined;
  }

  /** A result that is still to come is kept. */
  forget(tree: string): void {
    if (!this.isUnderWay(tree)) this.#lookups.delete(tree);
  }

  #start(tree: string, signal: AbortSignal, find: (signal: AbortSignal) => Promise<T>): Lookup<T> {
    signal.throwIfAborted();
    const abort = new AbortController();
    const lookup: Lookup<T> = { result: find(abort.signal), underWay: { waiting: 0, abort } };
    lookup.result.then(
      () => {
        lookup.underWay = undefined;
      },
      // A fault says nothing of the tree, so the next to ask tries again.
      () => this.#lookups.get(tree) === lookup && this.#lookups.delete(tree),
    );
    this.#lookups.set(tree, lookup);
    return lookup;
  }
}
