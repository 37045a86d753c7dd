import { closest } from 'fastest-levenshtein';
import { Refusal } from '../../workers/protocol/outcomes.ts';

/** For an id that the user typed. */
export function findTask<T extends { id: string }>(tasks: readonly T[], id: string): T {
  const found = tasks.find((task) => task.id === id);
  if (found) return found;
  const ids = tasks.map((task) => task.id);
  const hint = ids.length > 0 ? `The nearest is ${closest(id, ids)}.` : 'There are no tasks yet.';
  throw new Refusal(`There is no task ${id}. ${hint}`);
}
