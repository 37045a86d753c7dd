export type Graph = ReadonlyMap<string, readonly string[]>;

/** How far to search for a cycle to spell out: one of 10,000 tasks would otherwise be walked 10,000 times. */
const longestSearch = 100;

/** For each id that lies on a cycle, a way from it back to itself, as in `['b', 'c', 'a']` for `a`. */
export function findCycles(graph: Graph): Map<string, string[]> {
  const groups = componentsOf(graph);
  const onward = new Map(
    [...graph].map(([id, needs]) => [id, needs.filter((need) => groups.get(need) === groups.get(id))]),
  );
  const cycles = new Map<string, string[]>();
  for (const [id, [next]] of onward)
    if (next !== undefined) cycles.set(id, cycleThrough(onward, id) ?? [next, '…', id]);
  return cycles;
}

/** Kosaraju's strongly connected components, with explicit stacks. Ids that reach each other share a label. */
function componentsOf(graph: Graph): Map<string, string> {
  const finished: string[] = [];
  const seen = new Set<string>();
  const stack = [...graph.keys()].map((id) => ({ id, done: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    if (top.done) finished.push(top.id);
    if (seen.has(top.id)) continue;
    seen.add(top.id);
    stack.push({ id: top.id, done: true });
    for (const id of graph.get(top.id) ?? []) stack.push({ id, done: false });
  }

  const neededBy = new Map<string, string[]>(finished.map((id) => [id, []]));
  for (const [id, needs] of graph) for (const need of needs) neededBy.get(need)?.push(id);
  const groups = new Map<string, string>();
  for (const label of finished.reverse()) {
    const reached = [label];
    for (const id of reached) {
      if (groups.has(id)) continue;
      groups.set(id, label);
      for (const other of neededBy.get(id) ?? []) reached.push(other);
    }
  }
  return groups;
}

function cycleThrough(graph: Graph, start: string): string[] | undefined {
  const cameFrom = new Map([[start, start]]);
  for (const id of cameFrom.keys()) {
    for (const need of graph.get(id) ?? []) {
      if (need === start) {
        const way = [start];
        for (let step = id; step !== start; step = cameFrom.get(step) ?? start) way.unshift(step);
        return way;
      }
      if (!cameFrom.has(need)) cameFrom.set(need, id);
      if (cameFrom.size > longestSearch) return undefined;
    }
  }
  return undefined;
}
