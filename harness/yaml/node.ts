import type { Mistake } from './mistakes.ts';

export type Path = readonly PropertyKey[];

/** A YAML value that remembers where it stands. Aliases and `<<` are resolved, and every scalar is text. */
export interface YamlNode {
  line: number;
  /** Undefined where nothing was written. */
  value: unknown;
  /** By key, or by position in a list. */
  children?: ReadonlyMap<PropertyKey, YamlNode>;
  /** Why `value` is not what its author meant. */
  problem?: string;
  /** In `[…]` or `{…}`. */
  bracketed?: boolean;
  /** An alias refers to it. */
  aliased?: boolean;
}

export function mappingOf(line: number, entries: Iterable<[PropertyKey, YamlNode]>): YamlNode {
  const children = new Map(entries);
  return { line, children, value: Object.fromEntries([...children].map(([key, child]) => [key, child.value])) };
}

export function isMapping(node: YamlNode | undefined): node is YamlNode & Required<Pick<YamlNode, 'children'>> {
  return node?.children !== undefined && !Array.isArray(node.value);
}

/** The values along a path, from `root` to the last one that exists. */
export function nodesAlong(root: YamlNode, path: Path): YamlNode[] {
  const found = [root];
  for (const key of path) {
    const child = found.at(-1)?.children?.get(key);
    if (!child) break;
    found.push(child);
  }
  return found;
}

export function lineAt(root: YamlNode, path: Path): number {
  return (nodesAlong(root, path).at(-1) ?? root).line;
}

export function problemsIn(node: YamlNode): Mistake[] {
  if (node.problem) return [{ line: node.line, message: node.problem }];
  return [...(node.children?.values() ?? [])].flatMap(problemsIn);
}
