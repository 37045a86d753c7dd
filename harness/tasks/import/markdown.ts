// A Markdown checklist, and the cards of Backlog.md.

import { parseDocument } from 'yaml';
import { z } from 'zod';
import { isSafeId } from '../task-schema.ts';
import type { BacklogItem } from './backlog-item.ts';
import { rankOf, visibleText } from './backlog-item.ts';

const box = /^(\s*)(?:[-*+]|\d+[.)])\s+\[([ xX-])\]\s+(\S(?:.*\S)?)/;
const frontMatter = /^---\n([\s\S]*?)\n---\n?/;

/** Each outermost box is a task. What is indented below it, boxes too, belongs to its spec. An open box below a ticked one is a task. */
export function readChecklist(markdown: string): BacklogItem[] {
  const items: { indent: number; isDone: boolean; title: string; lines: string[] }[] = [];
  let open: (typeof items)[number] | undefined;
  let inCode = false;
  for (const line of visibleText(markdown)
    .replace(/\t/g, '    ')
    .replace(/\u00a0/g, ' ')
    .split('\n')) {
    const [, spaces = '', mark, title] = (!inCode && box.exec(line)) || [];
    if (/^\s*(```|~~~)/.test(line)) inCode = !inCode;
    const isBelow = open && (line.trim() === '' || line.search(/\S/) > open.indent + 1);
    if (open && isBelow && !(open.isDone && mark === ' ')) open.lines.push(line);
    else {
      open = title ? { indent: spaces.length, isDone: mark !== ' ', title, lines: [] } : undefined;
      if (open) items.push(open);
    }
  }
  return items.map(({ isDone, title, lines }) => {
    const indent = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
    return { key: '', title, text: [lines.map((line) => line.slice(indent)).join('\n')], needs: [], isDone };
  });
}

const cardSchema = z.object({
  id: z.string(),
  title: z.string(),
  status: z.string().default(''),
  priority: z.string().default(''),
  dependencies: z.array(z.string()).catch([]),
});

/** Undefined for a file that is no card. */
export function readCard(markdown: string): BacklogItem | undefined {
  const text = markdown.replace(/\r\n?/g, '\n');
  const [head, keys = ''] = frontMatter.exec(text) ?? [];
  // `assignee: @me` is common there, and is not YAML.
  const document = parseDocument(keys.replace(/^(assignee|reporter):.*(\n\s+-.*)*/gm, ''), { schema: 'failsafe' });
  const card = head && document.errors.length === 0 ? cardSchema.safeParse(document.toJS()).data : undefined;
  if (!card) return undefined;
  const key = card.id.toLowerCase();
  return {
    key,
    id: isSafeId(key) ? key : undefined,
    title: card.title,
    text: [text.slice(head?.length)],
    needs: card.dependencies.map((id) => id.toLowerCase()),
    isDone: /^(done|completed?|closed|cancell?ed|won.?t do)$/i.test(card.status),
    rank: rankOf(card.priority),
  };
}
