// What each item's task needs.
import { groupBy } from '../../../workers/lib/collections.ts';
import { oneLine } from '../../../workers/lib/text.ts';
import { nameOf } from './backlog-item.ts';
import type { Entry } from './match-items.ts';

/** `ids` has the entries that are tasks, in order. A need that none of them meets is noted, unless it is done. */
export function statedNeeds(entries: Entry[], ids: Map<Entry, string>, notes: string[]): Map<string, string[]> {
  const byKey = groupBy(entries, ({ key }) => key);
  const idsFor = (entry: Entry, key: string): string[] => {
    const named = byKey.get(key) ?? [];
    const needed = named.flatMap((each) => ids.get(each) ?? []);
    if (needed.length === 0 && !named.some(({ isDone }) => isDone))
      notes.push(
        `${nameOf(entry)} depends on "${oneLine(key, 60)}", which is no open item here, so it will not wait for that.`,
      );
    return needed.filter((id) => id !== ids.get(entry));
  };
  return new Map([...ids].map(([entry, id]) => [id, [...new Set(entry.needs.flatMap((key) => idsFor(entry, key)))]]));
}

/** Adds the order of the stages, wherever that does not go against what an item states. */
export function withStages(stated: Map<string, string[]>, ids: Map<Entry, string>): Map<string, string[]> {
  const needs = new Map(stated);
  const staged = [...ids].filter(([{ stage }]) => stage !== undefined);
  const stages = [...groupBy(staged, ([{ stage }]) => String(stage)).values()].map((stage) =>
    stage.map(([, id]) => id),
  );
  const waitsFor = (id: string, other: string): boolean => {
    const found = new Set([id]);
    for (const each of found) for (const need of needs.get(each) ?? []) found.add(need);
    return found.has(other);
  };
  for (const [at, stage] of stages.entries())
    for (const id of stage) {
      const before = stages[at - 1]?.filter((other) => !waitsFor(other, id)) ?? [];
      needs.set(id, [...new Set([...(needs.get(id) ?? []), ...before])]);
    }
  return needs;
}
