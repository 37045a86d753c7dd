/** Only the last few trees are ever asked about again, and a result may hold all its tests' names. */
const treesKept = 64;

/** What is known of each tree, or is being found out. */
export class ByTree<T> {
  readonly #results = new Map<string, Promise<T>>();

  get(tree: string, find: () => Promise<T>): Promise<T> {
    const known = this.#results.get(tree) ?? find();
    this.#keep(tree, known);
    return known.catch((error: unknown) => {
      // A fault says nothing of the tree, so the next to ask tries again.
      this.forget(tree);
      throw error;
    });
  }

  set(tree: string, result: T): void {
    this.#keep(tree, Promise.resolve(result));
  }

  forget(tree: string): void {
    this.#results.delete(tree);
  }

  #keep(tree: string, result: Promise<T>): void {
    this.#results.set(tree, result);
    const [oldest] = this.#results.keys();
    if (oldest && this.#results.size > treesKept) this.forget(oldest);
  }
}
