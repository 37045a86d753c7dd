/** Runs steps one at a time, in the order they came. One that fails does not hold up the next. */
export class Mutex {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#last.then(step);
    this.#last = result.catch(() => undefined);
    return result;
  }
}

/** Maps in order, `lanes` at a time. It rejects only once every lane has stopped, so that nothing is left running. */
export async function mapLimit<T, R>(items: readonly T[], lanes: number, work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const waiting = items.entries();
  const lane = async (): Promise<void> => {
    for (const [at, item] of waiting) results[at] = await work(item);
  };
  for (const end of await Promise.allSettled(Array.from({ length: lanes }, lane))) {
    if (end.status === 'rejected') throw end.reason;
  }
  return results;
}
