// The cards of Backlog.md.

import { parseDocument } from 'yaml';
import { z } from 'zod';
import { isSafeId } from '../task-schema.ts';
import type { BacklogItem } from './backlog-item.ts';
import { rankOf } from './backlog-item.ts';

const frontMatter = /^---\n([\s\S]*?)\n---\n?/;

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
