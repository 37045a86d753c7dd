// A test file as a tree, and how two versions of it line up.

import type { Node } from '@vscode/tree-sitter-wasm';
import { diffArrays } from 'diff';
import { parse } from '../../agents/search/symbols.ts';

export interface Syntax {
  type: string;
  /** Its role in its parent, such as `name`. */
  field: string | null;
  /** Not punctuation or a keyword. */
  isNamed: boolean;
  text: string;
  /** What stands between it and the sibling before it: white space, and any comma. */
  lead: string;
  /** What stands after its last child. */
  tail: string;
  /** Line indexes, both included. */
  first: number;
  last: number;
  children: Syntax[];
}

/** A generated file may nest deeply enough to overflow the stack. */
const deepest = 200;

/** Undefined for an unknown language, and for a file that does not parse. */
export async function syntaxOf(path: string, text: string): Promise<Syntax | undefined> {
  const tree = await parse(path, text);
  const copy = (node: Node, [start, end]: [number, number], depth: number): Syntax => {
    const { type, isNamed, startPosition, endPosition } = node;
    const children: Syntax[] = [];
    let at = start;
    for (const [index, child] of (depth > deepest || isString(node) ? [] : node.children).entries()) {
      if (!child || /^[\s,]*$/.test(text.slice(child.startIndex, child.endIndex))) continue;
      // Some grammars end a list of statements after its line break.
      const to = child.startIndex + text.slice(child.startIndex, child.endIndex).trimEnd().length;
      const own = copy(child, [child.startIndex, to], depth + 1);
      children.push({ ...own, field: node.fieldNameForChild(index), lead: text.slice(at, child.startIndex) });
      at = to;
    }
    const lines = { first: startPosition.row, last: endPosition.row };
    const tail = text.slice(at, end);
    return { type, field: null, isNamed, text: text.slice(start, end), lead: '', tail, ...lines, children };
  };
  const syntax = tree && !tree.rootNode.hasError ? copy(tree.rootNode, [0, text.length], 0) : undefined;
  tree?.delete();
  return syntax;
}

export function isString({ type }: Pick<Syntax, 'type'>): boolean {
  return /^(?:\w*string|\w*string_literal|text_block)$/.test(type);
}

/** Of a string: what stands between its quotes. */
export function contentOf({ text }: Syntax): string {
  return text.replace(/^\w*(['"`])(.*)\1$/s, '$2');
}

export function isComment({ type }: Syntax): boolean {
  return type.endsWith('comment');
}

/** It holds statements or definitions. */
export function isBlock({ type }: Syntax): boolean {
  return /^(?:program|module|source_file|\w*_unit|\w*block|\w*_body|body_statement|compound_statement|(?:statement|declaration)_list)$/.test(
    type,
  );
}

/** It holds values, such as the rows of a table of cases. */
export function isList({ type }: Syntax): boolean {
  return /^(?:array|array_(?:creation_)?expression|(?:array_)?initializer(?:_list)?|list|tuple|literal_value|object|dictionary|hash|token_tree)$/.test(
    type,
  );
}

export function isImport({ type, text }: Syntax): boolean {
  if (/^(?:(?:future_)?import_\w+|(?:namespace_)?use_declaration|using_directive|preproc_include)$/.test(type))
    return true;
  return /^(?:(?:const|let|var)\s[^=]+=\s*(?:require|await import)\([^()]*\)[\w.]*;?|require(?:_relative)? \S+)$/.test(
    text,
  );
}

/** The node and all that is in it, in the order of the text. */
export function nodesIn(node: Syntax): Syntax[] {
  return [node, ...node.children.flatMap(nodesIn)];
}

export function childAs(node: Syntax, ...fields: string[]): Syntax | undefined {
  return node.children.find(({ field }) => field !== null && fields.includes(field));
}

const titled =
  /^(?:[\w.]*\.)?(?:test|it|specify|describe|context|suite|Run|TEST\w*|require\(['"]node:test['"]\))(?:\.\w+)*[( ]\s*(['"`])((?:\\.|(?!\1).)*)\1/;

/** The title of a case or a group that is written as a call. */
export function titleOf({ text }: Syntax): string | undefined {
  return titled.exec(text.slice(0, 500).replace(/^await /, ''))?.[2];
}

/** The names and titles that a statement takes up in its block. */
export function namesOf(node: Syntax): string[] {
  const title = titleOf(node);
  if (title !== undefined) return [`"${title}"`];
  const { type, children } = node;
  if (/identifier$|^shorthand_property_identifier_pattern$|^constant$/.test(type)) return [node.text];
  if (type === 'package_clause' || type === 'package_declaration') return [node.text];
  if (type === 'dotted_name') return [node.text];
  if (type === 'import_spec') return [node.text];
  if (type === 'import_from_statement') return children.filter(({ field }) => field === 'name').flatMap(namesOf);
  if (type === 'pair') return children.slice(0, 1).map(({ text }) => text);
  if (type === 'expression_statement') return children.filter((each) => each.type === 'assignment').flatMap(namesOf);
  if (
    !/declarat|definition|_item$|_spec$|^method$|^class$|^assignment$|import|^export_|_pattern$|_list$|^use_/.test(type)
  )
    return [];
  const named = childAs(node, 'alias') ?? childAs(node, 'name', 'left', 'definition', 'declaration', 'argument');
  const owner = childAs(node, 'receiver')?.text.replace(/^\(\w* /, '(') ?? '';
  if (named) return named.type === 'scoped_identifier' ? [named.text] : namesOf(named).map((name) => owner + name);
  // The keys of a pattern, and what an `impl` is for, are names of something else.
  const isElse = ({ field }: Syntax): boolean => ['key', 'path', 'type', 'trait', 'body'].includes(field ?? '');
  return type === 'attribute_item' ? [] : children.filter((each) => !isElse(each)).flatMap(namesOf);
}

/** How a later version's children line up with an earlier one's. */
export interface Alignment {
  /** For each earlier child, what it has become. Undefined if it is gone. */
  became: (Syntax | undefined)[];
  /** The new ones before each earlier child, and lastly those after all. */
  inserted: Syntax[][];
}

export function align(earlier: Syntax[], later: Syntax[]): Alignment {
  const became: Alignment['became'] = earlier.map(() => undefined);
  const inserted: Syntax[][] = [[], ...earlier.map(() => [])];
  let [old, next, oldEnd, nextEnd] = [0, 0, 0, 0];
  const pairChanged = (): void => {
    for (; old < oldEnd; old += 1) {
      const scores = later.slice(next, nextEnd).map((node) => likeness(earlier[old], node));
      const best = Math.max(0, ...scores);
      if (best === 0) continue;
      const at = next + scores.indexOf(best);
      inserted[old]?.push(...later.slice(next, at));
      became[old] = later[at];
      next = at + 1;
    }
    inserted[old]?.push(...later.slice(next, nextEnd));
    next = nextEnd;
  };
  const texts = (nodes: Syntax[]): string[] => nodes.map(({ text }) => text);
  for (const { added, removed, count } of diffArrays(texts(earlier), texts(later))) {
    if (!added && !removed) {
      pairChanged();
      for (let left = count; left > 0; left -= 1) became[old++] = later[next++];
    }
    if (!added) oldEnd += count;
    if (!removed) nextEnd += count;
  }
  pairChanged();
  return { became, inserted };
}

/** How much of the earlier one's text the later one still has. */
function likeness(earlier: Syntax | undefined, later: Syntax): number {
  if (earlier?.type !== later.type) return 0;
  const [title, other] = [titleOf(earlier), titleOf(later)];
  const words = (text: string): string[] => text.match(/\w+|\S/g) ?? [];
  const known = new Set(words(later.text));
  const own = words(earlier.text);
  const isSameName = title === undefined ? namesOf(earlier)[0] === namesOf(later)[0] : title === other;
  return Number(isSameName) + (1 + own.filter((word) => known.has(word)).length) / (1 + own.length);
}
