/** Maps in order, `lanes` at a time. It rejects only once every lane has stopped, so that nothing is left running. */
export async function inLanes<T, R>(items: readonly T[], lanes: number, work: (item: T) => Promise<R>): Promise<R[]> {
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
