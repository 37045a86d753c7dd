// Puts two sets of changes to one test file together, as when each has added cases and the imports for them.

import { mergeAdditions, type Versions } from '../../git/merge-additions.ts';
import type { Stores } from '../../git/stores.ts';
import {
  align,
  childAs,
  isBlock,
  isComment,
  isImport,
  isList,
  namesOf,
  nodesIn,
  type Syntax,
  syntaxOf,
} from './syntax.ts';

/** What `first` added comes first. Undefined if the two conflict, or if together they would not be a sound file. */
export async function combine(stores: Stores, path: string, texts: Versions): Promise<string | undefined> {
  const { first, base, second } = texts;
  if (first === base || first === second) return second;
  if (second === base) return first;
  return (await combineAsCode(path, texts)) ?? (await combineAsLines(stores, path, texts));
}

/** Where the language is known, a merge of lines is never tried: it can cut a case in two. */
async function combineAsLines(stores: Stores, path: string, texts: Versions): Promise<string | undefined> {
  const trees = await Promise.all(Object.values(texts).map((text) => syntaxOf(path, text)));
  return trees.every(Boolean) ? undefined : mergeAdditions(stores, texts);
}

export async function combineAsCode(path: string, texts: Versions): Promise<string | undefined> {
  const [first, base, second] = await Promise.all(
    [texts.first, texts.base, texts.second].map((text) => syntaxOf(path, text)),
  );
  if (!first || !base || !second) return undefined;
  const added: Syntax[] = [];
  const text = merge(first, base, second, { added, inImport: false });
  const whole = text === undefined ? undefined : await syntaxOf(path, text);
  if (!whole) return undefined;
  // Two rows with no comma between them may still parse, as something else.
  const present = new Set(nodesIn(whole).map((node) => node.text));
  if (added.some((node) => node.isNamed && !isComment(node) && !present.has(node.text))) return undefined;
  const known = new Set([...repeatedNames(first), ...repeatedNames(second)]);
  return repeatedNames(whole).every((name) => known.has(name)) ? text : undefined;
}

/** The later of two equal names hides the earlier, or stops the file from loading. */
function repeatedNames(root: Syntax): string[] {
  return nodesIn(root)
    .filter((node) => isBlock(node) || node.type === 'object' || node.type === 'dictionary')
    .flatMap(({ children }) => children.flatMap(namesOf).filter((name, at, all) => all.indexOf(name) < at));
}

interface Place {
  /** Collects what either side has inserted where both have changed something. */
  added: Syntax[];
  inImport: boolean;
}

/** One child of the merged node, and the nodes that it is in the base, the first and the second. */
interface Item {
  node: Syntax;
  text: string;
  sources: (Syntax | undefined)[];
}

function oneOf(first: string, base: string, second: string): string | undefined {
  if (first === base || first === second) return second;
  return second === base ? first : undefined;
}

function merge(first: Syntax, base: Syntax, second: Syntax, around: Place): string | undefined {
  const plain = oneOf(first.text, base.text, second.text);
  if (plain !== undefined || [first, second].some(({ children }) => children.length === 0)) return plain;
  const place = { ...around, inImport: around.inImport || isImport(base) };
  const [one, other] = [align(base.children, first.children), align(base.children, second.children)];
  const items: Item[] = [];
  const mayBothAdd = isBlock(base) || isList(base) || place.inImport;
  for (const [at, ours] of one.inserted.entries()) {
    const others = other.inserted[at] ?? [];
    const isSame = ours.length === others.length && ours.every(({ text }, index) => text === others[index]?.text);
    if (ours.length > 0 && others.length > 0 && !isSame && !mayBothAdd) return undefined;
    const theirs = isSame ? [] : others.filter((node) => !isAmong(node, one.inserted.flat(), place));
    const twinOf = (node: Syntax): Syntax | undefined =>
      others.find((each) => each.text === node.text && !theirs.includes(each));
    // What both begin with stays first.
    const parting = ours.findIndex((node, index) => !others[index] || twinOf(node) !== others[index]);
    const shared = parting < 0 ? ours : ours.slice(0, parting);
    for (const node of [...shared, ...inOrder(ours.slice(shared.length), theirs, place)]) {
      const sources = ours.includes(node) ? [undefined, node, twinOf(node)] : [undefined, undefined, node];
      items.push({ node, text: node.text, sources });
      place.added.push(node);
    }

    const [old, a, b] = [base.children[at], one.became[at], other.became[at]];
    if (!old || ((!a || !b) && (a ?? b ?? old).text === old.text)) continue;
    const text = a && b && merge(a, old, b, place);
    if (text === undefined) return undefined;
    items.push({ node: old, text, sources: [old, a, b] });
  }
  const tail = oneOf(first.tail, base.tail, second.tail) ?? first.tail;
  const versions = [base, first, second].map(({ children }) => children);
  return items.map((item, at) => gapBefore(item, items[at - 1], versions) + item.text).join('') + tail;
}

/** Both have added this very import, helper or case. */
function isAmong(node: Syntax, others: Syntax[], { inImport }: Place): boolean {
  return (inImport || isImport(node) || namesOf(node).length > 0) && others.some(({ text }) => text === node.text);
}

/** Each side keeps its own order. Imports go before the rest, and stay sorted if they were. */
function inOrder(first: Syntax[], second: Syntax[], { inImport }: Place): Syntax[] {
  const keyOf = (node: Syntax): string => {
    if (!inImport && !isImport(node)) return '\uffff';
    if (!node.isNamed) return node.text === ')' ? '\uffff' : '';
    const from = childAs(node, 'source', 'module_name', 'path');
    return `${node.type === 'import_from_statement' ? '~' : ''}${(from ?? node).text.toLowerCase()}`;
  };
  const [ours, theirs] = [[...first], [...second]];
  const all: Syntax[] = [];
  while (ours[0] && theirs[0]) all.push(...(keyOf(theirs[0]) < keyOf(ours[0]) ? theirs : ours).splice(0, 1));
  return [...all, ...ours, ...theirs];
}

/** What stood between these two where they were neighbours, or else between the likes of them. */
function gapBefore(item: Item, previous: Item | undefined, versions: Syntax[][]): string {
  const sides = versions.map((children, side) => {
    const indexOf = (each: Item | undefined): number => (children as unknown[]).indexOf(each?.sources[side]);
    const [at, before] = [indexOf(item), indexOf(previous)];
    const fits = (left: number): boolean =>
      children[left]?.isNamed === previous?.node.isNamed && children[left + 1]?.isNamed === item.node.isNamed;
    return {
      together: at >= 0 && at === before + 1 && (before >= 0 || !previous) ? children[at]?.lead : undefined,
      own: at >= 0 && fits(at - 1) ? children[at]?.lead : undefined,
      next: before >= 0 && fits(before) ? children[before + 1]?.lead : undefined,
      any: children.find((_, index) => fits(index - 1))?.lead,
    };
  });
  const [old, ...changed] = sides.map(({ together }) => together);
  const found = [
    ...changed.filter((gap) => gap !== old),
    old,
    ...(['own', 'next', 'any'] as const).flatMap((kind) => sides.map((side) => side[kind])),
  ];
  return found.find((gap) => gap !== undefined) ?? ' ';
}
