import { posix } from 'node:path';
import { type Mistake, nearest, quoted } from '../yaml/mistakes.ts';
import { isMapping, lineAt, mappingOf, problemsIn, type YamlNode } from '../yaml/node.ts';
import { validateNode } from '../yaml/validate.ts';
import type { TaskLocation } from './task.ts';
import { yamlName } from './task-folder.ts';
import { idRule, isSafeId, type TaskKeys, taskSchema, taskWithTestSchema } from './task-schema.ts';

/** A task as far as its own file can tell. */
export interface ParsedTask extends TaskLocation {
  /** Missing if no usable id could be read. */
  id?: string;
  /** Missing if the keys have mistakes. */
  keys?: TaskKeys;
  mistakes: Mistake[];
  node: YamlNode;
  /** Its revision, and the digests of the listed files that went into it. */
  hashed?: { files: string; revision: string };
}

export function stemOf(file: string): string {
  return posix.basename(file).replace(yamlName, '');
}

/** What a task may count on, by nightjar.yaml. */
export interface Offered {
  agents?: readonly string[];
  hasWriter?: boolean;
  hasRemote?: boolean;
}

const withoutTest =
  'Or have an agent write the tests, with `roles: { write_tests: AGENT }` in nightjar.yaml. Or, if no test could show that it is done, write `kind: chore`.';

export function parseTasks(file: string, documents: readonly YamlNode[], offered: Offered = {}): ParsedTask[] {
  const { agents = [], hasWriter, hasRemote } = offered;
  const entries = documents.flatMap(taskNodesIn);
  return entries.map(({ node, shared }) => {
    const needsTest = !hasWriter && (node.children?.get('kind')?.value ?? 'change') === 'change';
    const { data: keys, mistakes } = validateNode<TaskKeys>(needsTest ? taskWithTestSchema : taskSchema, node);
    for (const mistake of mistakes)
      if (/^`test` is (missing|empty)/.test(mistake.message)) mistake.message += ` ${withoutTest}`;
    if (keys?.land === 'pull-request' && !hasRemote) {
      const message = '`land` needs a remote to push to. Add `remote: origin` to nightjar.yaml.';
      mistakes.push({ line: lineAt(node, ['land']), message });
    }
    mistakes.push(...shared);
    const typed = node.children?.get('id')?.value;
    const id = typed ?? (entries.length === 1 && isMapping(node) ? stemOf(file) : undefined);
    const usable = typeof id === 'string' && isSafeId(id.trim());
    if (typed === undefined && !usable && isMapping(node) && !node.problem) {
      const message =
        id === undefined
          ? 'This task has no `id`, and the file holds several tasks. Add one.'
          : `The file's name cannot serve as the task's id. Add an \`id\`, or rename the file. ${idRule}`;
      mistakes.push({ line: node.line, message });
    }
    if (keys?.agent !== undefined && !agents.includes(keys.agent)) {
      const meant = nearest(keys.agent, agents);
      const remedy = meant ? `Did you mean ${quoted(meant)}?` : `Add it there, or use one of: ${agents.join(', ')}.`;
      const message = `nightjar.yaml has no agent ${quoted(keys.agent)}. ${remedy}`;
      mistakes.push({ line: lineAt(node, ['agent']), message });
    }
    return { file, line: node.line, id: usable ? id.trim() : undefined, keys, mistakes, node };
  });
}

interface TaskNode {
  node: YamlNode;
  /** Mistakes around the task that bear on it. */
  shared: Mistake[];
}

function taskNodesIn(document: YamlNode): TaskNode[] {
  const alone = (node: YamlNode): TaskNode => ({ node, shared: [] });
  if (document.problem) return [alone(document)];
  if (Array.isArray(document.value)) return itemsOf(document).map(alone);
  if (!isMapping(document) || !(document.children.has('tasks') || document.children.has('defaults'))) {
    return [alone(document)];
  }
  const tasks = document.children.get('tasks');
  const defaults = document.children.get('defaults');
  const shared = besideTasks(document.children);
  if (!tasks) {
    const problem =
      '`defaults` applies to a `tasks` list in the same document, and there is none. Put the tasks under `tasks:`.';
    return [alone({ line: defaults?.line ?? document.line, value: undefined, problem })];
  }
  const items = Array.isArray(tasks.value) && !tasks.problem ? itemsOf(tasks) : [tasks];
  const entries = items
    .filter(({ value, problem }) => value !== undefined || problem)
    .map((item) => ({ node: withDefaults(item, defaults), shared }));
  const [first] = shared;
  return entries.length === 0 && first
    ? [alone({ line: first.line, value: undefined, problem: first.message })]
    : entries;
}

function itemsOf(list: YamlNode): YamlNode[] {
  return [...(list.children?.values() ?? [])];
}

function besideTasks(keys: ReadonlyMap<PropertyKey, YamlNode>): Mistake[] {
  return [...keys].flatMap(([key, node]): Mistake[] => {
    const { line, value, problem, aliased } = node;
    if (key === 'tasks') return [];
    if (problem) return problemsIn(node);
    if (key === 'defaults') {
      const fits = value === undefined || isMapping(node);
      return fits ? [] : [{ line, message: '`defaults` is not a mapping. Write `key: value` lines under it.' }];
    }
    // Any other key may hold an anchor that the tasks use.
    if (aliased) return [];
    const remedy = nearest(String(key), ['defaults'])
      ? 'Did you mean `defaults`?'
      : 'Move it under `defaults` or into a task.';
    return [{ line, message: `${quoted(String(key))} is not a known key beside \`tasks\`. ${remedy}` }];
  });
}

/** A task's own key replaces the default, except that `limits` are combined limit by limit. */
function withDefaults(task: YamlNode, defaults: YamlNode | undefined): YamlNode {
  if (!isMapping(task) || !isMapping(defaults) || task.problem || defaults.problem) return task;
  const keys = new Map([...defaults.children, ...task.children]);
  const limits = task.children.get('limits');
  if (limits) keys.set('limits', withDefaults(limits, defaults.children.get('limits')));
  return mappingOf(task.line, keys);
}
