// What no single file can tell: repeated ids, unknown `needs`, cycles and the state of `given` files.

import { describeMistakes, type Mistake, nearest, quoted } from '../yaml/mistakes.ts';
import { lineAt } from '../yaml/node.ts';
import { findCycles } from './cycles.ts';
import { revisionOf } from './revision.ts';
import type { TaskList } from './task.ts';
import { type ParsedTask, stemOf } from './task-file.ts';
import { filesOf, longestId, type TaskKeys } from './task-schema.ts';

export type GivenFile = { digest: string } | { problem: string };

/** Each suggestion compares against every id. */
const mostSuggestions = 100;
/** Enough places to find a repeated id by. */
const mostPlaces = 10;

const keysLookedUp = new Set<PropertyKey>(['id', 'kind', 'needs', 'given', 'hidden']);

/** Drops what `buildTaskList` does not look up. A long queue would otherwise hold each task twice. */
export function forTaskList(task: ParsedTask): ParsedTask {
  const { line, children = [] } = task.node;
  const kept = [...children].filter(([key]) => keysLookedUp.has(key));
  return { ...task, node: { line, value: undefined, children: kept.length > 0 ? new Map(kept) : undefined } };
}

export function buildTaskList(
  parsed: readonly ParsedTask[],
  givenFiles: ReadonlyMap<string, GivenFile>,
  isMerged: (id: string) => boolean,
): TaskList {
  const groups = groupById(parsed);
  // Where ids differ by case alone, each spelling leads to the one invalid task.
  const ids = new Map([...groups].flatMap(([id, group]) => group.map((task) => [task.id ?? id, id] as const)));
  const needsOf = (keys?: TaskKeys): string[] => [...new Set(keys?.needs.map((need) => ids.get(need) ?? need))];
  const needing = [...groups].filter(([, [task, duplicate]]) => !duplicate && task.keys?.needs.length);
  const cycles = findCycles(new Map(needing.map(([id, [task]]) => [id, needsOf(task.keys)])));
  let suggestions = 0;

  const list: TaskList = { tasks: [], invalid: [] };
  for (const [id, group] of groups) {
    const [{ file, line, keys, node, mistakes: own }, duplicate] = group;
    if (duplicate) {
      list.invalid.push({ id, file, line, problem: describeDuplicates(group) });
      continue;
    }
    const { digests, mistakes } = checkGiven(group[0], givenFiles);
    for (const [index, need] of keys?.needs.entries() ?? []) {
      if (ids.has(need) || isMerged(need)) continue;
      suggestions += 1;
      const others = suggestions <= mostSuggestions ? [...ids.keys()].filter((other) => other !== id) : [];
      const meant = nearest(need, others);
      const remedy = meant ? `Did you mean ${quoted(meant)}?` : 'Write that task, or remove it from `needs`.';
      mistakes.push({
        line: lineAt(node, ['needs', index]),
        message: `No task has the id ${quoted(need)}. ${remedy}`,
      });
    }
    const cycle = cycles.get(id);
    if (cycle) {
      const message = `\`needs\` leads in a cycle: ${[id, ...cycle].join(' → ')}. Remove one of these links.`;
      mistakes.push({ line: lineAt(node, ['needs']), message });
    }
    if (keys && own.length + mistakes.length === 0) {
      const copies = Object.fromEntries(filesOf(keys).map(({ to }, at) => [to, digests[at] ?? '']));
      const found = { id, file, line, needs: needsOf(keys), revision: revisionFor(group[0], keys, digests), copies };
      const written = node.children?.get('kind')?.value !== undefined && { isKindWritten: true };
      list.tasks.push(Object.assign({}, keys, written || undefined, found));
    } else {
      list.invalid.push({ id, file, line, problem: describeMistakes(file, [...own, ...mistakes]) });
    }
  }
  return list;
}

type Group = [ParsedTask, ...ParsedTask[]];

/** Case is ignored, since branches and files named after ids collide on some file systems. */
function groupById(parsed: readonly ParsedTask[]): Map<string, Group> {
  const taken = new Set(parsed.map(({ id }) => id?.toLowerCase()));
  const groups = new Map<string, [string, Group]>();
  for (const task of parsed) {
    const id = task.id ?? fallbackId(task, taken);
    taken.add(id.toLowerCase());
    const known = groups.get(id.toLowerCase());
    if (known) known[1].push(task);
    else groups.set(id.toLowerCase(), [id, [task]]);
  }
  return new Map(groups.values());
}

/** Names a task with no usable id after its file, without taking another task's id. */
function fallbackId({ file, line }: ParsedTask, taken: ReadonlySet<string | undefined>): string {
  const stem =
    stemOf(file)
      .replace(/\W+/g, '-')
      .slice(0, longestId / 2)
      .replace(/^-|-$/g, '') || 'task';
  let id = stem;
  for (let number = line; taken.has(id.toLowerCase()); number++) id = `${stem}-${number}`;
  return id;
}

function describeDuplicates(group: Group): string {
  const placeOf = ({ file, node }: ParsedTask): string => `${file}:${lineAt(node, ['id'])}`;
  const lines = group.slice(0, mostPlaces).map((task, index) => {
    const other = group[index === 0 ? 1 : 0] ?? task;
    const how = other.id === task.id ? '' : ', apart from case,';
    const message = `The id ${quoted(task.id ?? '')} is also used${how} at ${placeOf(other)}. Give each task its own.`;
    return describeMistakes(task.file, [{ line: lineAt(task.node, ['id']), message }, ...task.mistakes]);
  });
  return lines.join('\n');
}

function checkGiven(
  { keys, node }: ParsedTask,
  files: ReadonlyMap<string, GivenFile>,
): { digests: string[]; mistakes: Mistake[] } {
  const digests: string[] = [];
  const mistakes: Mistake[] = [];
  const targets = new Set<string>();
  for (const [index, { from, to }] of (keys ? filesOf(keys) : []).entries()) {
    const hiddenAt = index - (keys?.given.length ?? 0);
    const [kind, path] = hiddenAt < 0 ? ['given', ['given', index]] : ['hidden', ['hidden', 'files', hiddenAt]];
    const refuse = (message: string): void => void mistakes.push({ line: lineAt(node, path), message });
    const file = files.get(from) ?? { problem: 'does not exist' };
    if ('digest' in file) digests.push(file.digest);
    else
      refuse(
        `The ${kind} file ${quoted(from)} ${file.problem}. Name one file, by its path from the repository's root.`,
      );
    if (targets.has(to)) refuse(`Two of the task's files go to ${quoted(to)}. Remove one.`);
    targets.add(to);
  }
  return { digests, mistakes };
}

/** Hashing is the slow part of a new list, and most tasks have not changed since the last one. */
function revisionFor(task: ParsedTask, keys: TaskKeys, digests: string[]): string {
  const files = digests.join();
  if (task.hashed?.files !== files) task.hashed = { files, revision: revisionOf(keys, digests) };
  return task.hashed.revision;
}
