import type { Mistake } from './mistakes.ts';

export type Path = readonly PropertyKey[];

/** A YAML value that remembers where it stands. Aliases and `<<` are resolved, and every scalar is text. */
export interface Written {
  line: number;
  /** Undefined where nothing was written. */
  value: unknown;
  /** By key, or by position in a list. */
  children?: ReadonlyMap<PropertyKey, Written>;
  /** Why `value` is not what its author meant. */
  flaw?: string;
  /** In `[…]` or `{…}`. */
  bracketed?: boolean;
  /** An alias refers to it. */
  aliased?: boolean;
}

export function mappingOf(line: number, entries: Iterable<[PropertyKey, Written]>): Written {
  const children = new Map(entries);
  return { line, children, value: Object.fromEntries([...children].map(([key, child]) => [key, child.value])) };
}

export function isMapping(written: Written | undefined): written is Written & Required<Pick<Written, 'children'>> {
  return written?.children !== undefined && !Array.isArray(written.value);
}

/** The values along a path, from `root` to the last one that exists. */
export function trail(root: Written, path: Path): Written[] {
  const found = [root];
  for (const key of path) {
    const child = found.at(-1)?.children?.get(key);
    if (!child) break;
    found.push(child);
  }
  return found;
}

export function lineAt(root: Written, path: Path): number {
  return (trail(root, path).at(-1) ?? root).line;
}

export function flawsIn(written: Written): Mistake[] {
  if (written.flaw) return [{ line: written.line, message: written.flaw }];
  return [...(written.children?.values() ?? [])].flatMap(flawsIn);
}
