// What a draft or a change removes from or alters in existing tests. New cases, and the imports for them, are not that.

import { structuredPatch } from 'diff';
import { clipWithCount } from '../lib/text.ts';
import type { TestEdit } from '../protocol/drafts.ts';
import {
  align,
  contentOf,
  isBlock,
  isComment,
  isImport,
  isList,
  isString,
  namesOf,
  nodesIn,
  type Syntax,
  syntaxOf,
  titleOf,
} from './drafts/syntax.ts';

/** In characters. */
const longestDiff = 6000;

/** What can switch off or bend the cases around it, from outside them. */
const reachesOthers =
  /^(?:return|exit|(?:process|sys|os)\.exit|(?:before|after|around)(?:Each|All)?|pytestmark|(?:jest|vi)\.mock|del)\b|^[\w.]+\.\w+\s*=[^=]|^(?:\w+\.)*(?:only|skip(?:Now|Test|f)?|fit|fdescribe)\b(?<!(?:it|test|describe)\.skip)|^(?:def|func) (?:setup|teardown|TestMain|init)|^@[^\n]*autouse/i;
const directive = /^(?:\/\/ ?(?:go:build|\+build|@ts-nocheck)|#!\[)/;
const assertion = /^(?:await )?(?:\w+\.)?(?:assert|expect|(?:deep|strict)?equal)/i;
const marksNext = /^(?:attribute_item|decorator|\w*annotation)$/;

/** Line indexes of the earlier text that are lost or altered, and of the later text that bear on what was there. */
interface Touched {
  old: Set<number>;
  added: Set<number>;
}

type Within = 'file' | 'case' | 'assertion';

/** Undefined if the later text only adds to the earlier. Without a later one, the file is deleted. */
export async function testEditOf(
  path: string,
  earlier: string,
  later = '',
  withAdded = false,
): Promise<TestEdit | undefined> {
  const touched = await touchedIn(path, earlier, later);
  if (withAdded) for (const line of addedLines(earlier, later)) touched.added.add(line);
  if (touched.old.size + touched.added.size === 0) return undefined;
  const name = path.replaceAll('\n', '\\n');
  const header = `diff --git a/${name} b/${name}\n`;
  if (`${earlier}${later}`.includes('\0')) return { path, diff: `${header}Binary files differ` };
  const overlaps = (lines: Set<number>, start: number, count: number): boolean =>
    [...lines].some((line) => line >= start - 1 && line < start - 1 + count);
  const hunks = hunksOf(earlier, later, 2)
    .filter((h) => overlaps(touched.old, h.oldStart, h.oldLines) || overlaps(touched.added, h.newStart, h.newLines))
    .map((h) => [`@@ -${h.oldStart},${h.oldLines} +${h.newStart},${h.newLines} @@`, ...h.lines].join('\n'));
  return { path, diff: header + clipWithCount(hunks.join('\n'), longestDiff) };
}

/** Whether anything of the earlier text is gone from the later, or reads otherwise. */
export async function dropsAnything(path: string, earlier: string, later: string): Promise<boolean> {
  return (await touchedIn(path, earlier, later)).old.size > 0;
}

/** The indexes of the later text's lines that the earlier lacks. */
export function addedLines(earlier: string, later: string): Set<number> {
  return new Set(hunksOf(earlier, later, 0).flatMap(({ newStart, newLines }) => range(newStart - 1, newLines)));
}

/** Two long texts with little in common take very long to compare, and are given as one hunk. */
function hunksOf(earlier: string, later: string, context: number): ReturnType<typeof structuredPatch>['hunks'] {
  const [old = [], next = []] = [earlier, later].map((text) => (text ? text.replace(/\n$/, '').split(/\r?\n/) : []));
  const [from = '', to = ''] = [old, next].map((lines) => lines.map((line) => `${line.replace(/\r$/, '')}\n`).join(''));
  const lines = [...old.map((line) => `-${line}`), ...next.map((line) => `+${line}`)];
  const whole = { oldStart: 1, oldLines: old.length, newStart: 1, newLines: next.length, lines };
  return structuredPatch('', '', from, to, '', '', { context, maxEditLength: 3000 })?.hunks ?? [whole];
}

function range(start: number, count: number): number[] {
  return Array.from({ length: count }, (_, at) => start + at);
}

async function touchedIn(path: string, earlier: string, later: string): Promise<Touched> {
  const [old, next] = await Promise.all([earlier, later].map((text) => syntaxOf(path, text)));
  const touched: Touched = { old: new Set(), added: new Set() };
  if (old && next) {
    compare(old, next, 'file', touched);
    return touched;
  }
  for (const { oldStart, oldLines, newStart, lines } of hunksOf(earlier, later, 0)) {
    for (const line of range(oldStart - 1, oldLines)) touched.old.add(line);
    if (lines.some((line) => line.startsWith('+') && reachesOthers.test(line.slice(1).trim())))
      touched.added.add(newStart - 1);
  }
  return touched;
}

function compare(old: Syntax, next: Syntax, within: Within, touched: Touched): void {
  if (old.text === next.text || (isImport(old) && keepsItsNames(old, next))) return;
  const mark = (lines: Set<number>, { first, last }: Syntax): void => {
    for (const line of range(first, last - first + 1)) lines.add(line);
  };
  if (old.children.length === 0 && old.text.trim() !== '') {
    // A formatter may choose the other quotes.
    if (!isString(old) || contentOf(old) !== contentOf(next)) mark(touched.old, old);
    return;
  }
  const { became, inserted } = align(old.children, next.children);
  const inner =
    assertion.test(old.text) && !isBlock(old) ? 'assertion' : within === 'file' && isCase(old) ? 'case' : within;
  const taken = new Set(old.children.flatMap(namesOf));
  const lastStatement = old.children.findLastIndex(({ isNamed }) => isNamed);
  for (const [at, nodes] of inserted.entries()) {
    const child = old.children[at];
    const now = became[at];
    if (child && now) compare(child, now, inner, touched);
    // Go puts a single import in brackets once there are two.
    else if (child && child.type !== ';' && !(isImport(child) && keepsItsNames(child, next))) mark(touched.old, child);
    const place = { parent: old, taken, isAmidCase: inner !== 'file' && at <= lastStatement };
    const isNew = (node: Syntax): boolean =>
      marksNext.test(node.type) ? nodes.some(({ type }) => !marksNext.test(type)) : isApart(node, place);
    for (const node of nodes) if (inner === 'assertion' || !isNew(node)) mark(touched.added, node);
  }
}

function keepsItsNames(old: Syntax, next: Syntax): boolean {
  const leaves = (node: Syntax): string[] =>
    nodesIn(node).flatMap(({ isNamed, children, text }) => (isNamed && children.length === 0 ? text : []));
  const kept = new Set(leaves(next));
  return leaves(old).every((text) => kept.has(text));
}

/** A function, or a call with a title that is no group of cases. */
function isCase(node: Syntax): boolean {
  if (/^(?:function|method)(?:_declaration|_definition|_item)?$/.test(node.type)) return true;
  return titleOf(node) !== undefined && !/^(?:RSpec\.|test\.)?(?:describe|context|suite)\b/.test(node.text);
}

/** Whether a new node leaves what was there to mean what it did. */
function isApart(node: Syntax, place: { parent: Syntax; taken: Set<string>; isAmidCase: boolean }): boolean {
  const { parent, taken, isAmidCase } = place;
  if (directive.test(node.text)) return false;
  if (isComment(node) || node.type === ';') return true;
  // A new row of a table, as opposed to a new element of what a case expects.
  if (isList(parent)) return node.lead.includes('\n') && (node.children.length > 0 || parent.field !== null);
  if (!isBlock(parent) || reachesOthers.test(node.text)) return false;
  if (titleOf(node) !== undefined) return true;
  if (isImport(node)) return !namesOf(node).some((name) => taken.has(name)) || /^import[ (]/.test(node.text);
  return !isAmidCase && !namesOf(node).some((name) => taken.has(name));
}
