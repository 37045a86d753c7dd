// A Markdown checklist, such as a TODO.md or the tasks.md of spec-kit.

import { Lexer, type MarkedToken, type Token } from 'marked';
import { clip, firstFew, oneLine } from '../../../workers/lib/text.ts';
import { type Backlog, type BacklogItem, visibleText, withoutInvisible } from './backlog-item.ts';

const box = /^ *(?:[-*+]|\d+[.)]) +\[([ xX-])\]\s+(?=\S)/;
/** Also those that Markdown does not take for one. */
const openBoxes = /^[ >|#]*(?:(?:[-*+]|\d+[.)]) *)?\[ ?\] *(?![(:[])(\S.*)/gm;
const frontMatter = /^---\n\s*[\w-]+:[\s\S]*?\n---\n/;
/** As in `T001`, `US-12` or `2.1`. */
const label = /\b(?:[A-Z]{1,5}-?\d+[a-z]?(?:\.\d+)*|\d+(?:\.\d+)+)\b/g;
const leadingLabel = new RegExp(`^[*[\`]*(${label.source})`);
const dependency =
  /(?:\b(?:depends on|blocked by)|(?<=[(,;] ?)(?:after|needs|requires|deps?|depends))\b[:* ]+([^)\n]+)/gi;
const abandoned = /^\W*(?:won['’]?t ?(?:do|fix)|rejected|abandoned|cancell?ed|out of scope|non-goals)\W*$/i;
/** In characters, for each heading. Every task below it carries them. */
const longestIntro = 500;

/** A heading, or an item of a list that is no open box, with the prose that follows it. */
interface Above {
  depth: number;
  title: string;
  intro: string[];
  /** Prose after a box is no introduction. */
  hasBoxes?: boolean;
}

interface Box {
  raw: string;
  above: Above[];
}

interface Found {
  boxes: Box[];
  /** Lines that look like open boxes, and items of lists that have none. */
  stray: string[];
  plain: string[];
  /** Blocks that are neither part of an item nor the opening prose of a heading. */
  loose: string[];
}

/** Each outermost open box is a task. What is indented below it, boxes too, belongs to its spec. */
export function readChecklist(markdown: string): Backlog {
  const text = withoutInvisible(markdown)
    .replace(/\t/g, '    ')
    .replace(/\u00a0/g, ' ')
    .replace(frontMatter, '');
  const found: Found = { boxes: [], stray: [], plain: [], loose: [] };
  collect(Lexer.lex(text), [], found);
  const items = found.boxes.map(itemOf);
  const named = (lines: string[]): string =>
    firstFew(
      lines.map((line) => `"${oneLine(line, 50)}"`),
      3,
    );
  const notes = [
    found.stray.length > 0 && `Left out, since Markdown shows no box there: ${named(found.stray)}.`,
    found.plain.length > 0 && `Left out, since they have no box: ${named(found.plain)}.`,
    found.loose.length > 0 && `Left out, since they are not indented under a box: ${named(found.loose)}.`,
  ];
  return { items: withOrder(items), notes: notes.filter((note) => note !== false) };
}

function collect(tokens: Token[], outer: Above[], found: Found): void {
  let above = outer;
  let open: Box | undefined;
  const blocks = (tokens as MarkedToken[]).flatMap((token): MarkedToken[] =>
    token.type === 'list' ? token.items : [token],
  );
  for (const block of blocks) {
    const { raw } = block;
    if (open && continues(open, block)) {
      open.raw += open.raw.endsWith('\n') || raw.startsWith('\n') ? raw : `\n${raw}`;
      continue;
    }
    open = undefined;
    if (block.type === 'list_item') {
      const mark = box.exec(raw)?.[1];
      const before = found.boxes.length;
      const title = firstLine(raw.replace(box, '').replace(/^ *(?:[-*+]|\d+[.)]) +/, ''));
      if (mark) found.boxes.push({ raw, above });
      if (mark) for (const each of above) each.hasBoxes = true;
      if (mark === ' ') open = found.boxes.at(-1);
      else
        collect(
          block.tokens.filter(({ type }) => type === 'list' || type === 'code'),
          [...above, { depth: 0, title, intro: [] }],
          found,
        );
      if (found.boxes.length === before && title) found.plain.push(title);
    } else if (block.type === 'code' && block.codeBlockStyle === 'indented' && box.test(raw)) {
      collect(Lexer.lex(block.text), above, found);
    } else {
      const shown = visibleText(raw);
      const stray = [...shown.matchAll(openBoxes)].map(([, title = '']) => title);
      found.stray.push(...stray);
      const section = above.at(-1);
      if (block.type === 'heading')
        above = [
          ...above.filter(({ depth }) => depth < block.depth),
          { depth: block.depth, title: firstLine(block.text), intro: [] },
        ];
      else if (stray.length > 0 || section?.depth === 0 || !/^(?:paragraph|code|blockquote|table)$/.test(block.type))
        continue;
      else if (block.type === 'paragraph' && section && !section.hasBoxes) section.intro.push(shown);
      else if (shown.trim()) found.loose.push(block.type === 'code' ? block.text : shown);
    }
  }
}

function continues(open: Box, { type, raw }: MarkedToken): boolean {
  // People indent by two under `1.` as well, which is too little for Markdown.
  if (raw.trim() === '' || raw.search(/\S/) > open.raw.search(/\S/) + 1) return true;
  // They paste a stack trace, or what a colon announces, with no indentation at all.
  const isAnnounced = open.raw.trimEnd().endsWith(':') && /^(?:paragraph|blockquote|table)$/.test(type);
  return (type === 'code' || isAnnounced) && raw.search(openBoxes) < 0;
}

function firstLine(text: string): string {
  return visibleText(text).split('\n')[0] ?? '';
}

function itemOf({ raw, above }: Box): BacklogItem {
  const [first = '', ...lines] = visibleText(raw.replace(box, '[ ] ')).slice('[ ] '.length).split('\n');
  const title = first.trim().replace(/\s+/g, ' ');
  // A line that runs on without indentation belongs to the item, but has never counted towards its id.
  const runsOn = lines.findIndex((line) => line.trim() !== '' && line.search(/\S/) <= raw.search(/\S/) + 1);
  return {
    key: leadingLabel.exec(title)?.[1] ?? '',
    title,
    text: [dedented(lines)],
    identity: [title, visibleText(dedented(runsOn < 0 ? lines : lines.slice(0, runsOn)))].filter(Boolean).join('\n\n'),
    place: above.map((each) => each.title).join(' > '),
    context: above
      .map(({ intro }) => clip(intro.join('\n'), longestIntro))
      .filter(Boolean)
      .join('\n'),
    needs: [...[title, ...lines].join('\n').matchAll(dependency)].map(([, words = '']) => words),
    isDone: box.exec(raw)?.[1] !== ' ',
    leftOut: whyAbandoned(title, above),
  };
}

function whyAbandoned(title: string, above: Above[]): string | undefined {
  const heading = above.find((each) => abandoned.test(each.title));
  if (heading) return `it stands under "${heading.title}"`;
  return /^~~.+~~(?:\s*\S+)?$/.test(title) ? 'it is struck out' : undefined;
}

function dedented(lines: string[]): string {
  const indent = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return lines.map((line) => line.slice(indent)).join('\n');
}

/** Turns words such as "T001, T003-T005" into keys. spec-kit's tasks run in order, but for neighbours that are marked `[P]`. */
function withOrder(items: BacklogItem[]): BacklogItem[] {
  const keys = items.map(({ key }) => key);
  const keysIn = (words: string): string[] => {
    const named = [...words.matchAll(label)];
    if (named.length === 0) return [oneLine(words, 60)];
    return named.flatMap(({ 0: key, index }, at) => {
      const from = /(-|–|\.\.|\bto|through) ?$/.test(words.slice(0, index))
        ? keys.indexOf(named[at - 1]?.[0] ?? '-')
        : -1;
      return [...(from < 0 ? [] : keys.slice(from, Math.max(from, keys.indexOf(key))).filter(Boolean)), key];
    });
  };
  const isParallel = (item: BacklogItem | undefined): boolean => item?.title.includes('[P]') ?? false;
  let stage = 0;
  return items.map((item, at) => {
    const previous = items[at - 1];
    if (!isParallel(item) || !isParallel(previous) || previous?.place !== item.place) stage += 1;
    return { ...item, needs: item.needs.flatMap(keysIn), stage: /^T\d{3}/.test(item.key) ? stage : undefined };
  });
}
