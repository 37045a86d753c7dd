import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../../../workers/lib/collections.ts';
import { Refusal } from '../../../workers/lib/errors.ts';
import { whyUnreadable } from '../../../workers/lib/files.ts';
import { shortHash } from '../../../workers/lib/hash.ts';
import { largestFile } from '../../yaml/parse.ts';
import { idForItem } from '../new-id.ts';
import type { BacklogItem } from './backlog-item.ts';
import { visibleText } from './backlog-item.ts';
import { readJsonBacklog } from './json.ts';
import { readCard, readChecklist } from './markdown.ts';

/** A file of any known format, or a folder of Backlog.md cards. */
export function readBacklog(path: string, shown: string): BacklogItem[] {
  const read = (file: string): string => {
    if (statSync(file).size > largestFile)
      throw new Refusal(`${shown} is larger than ${largestFile / 1e6} MB. Split it.`);
    return new TextDecoder().decode(readFileSync(file));
  };
  try {
    if (statSync(path).isDirectory()) {
      const folder = [join(path, 'tasks'), path].find(existsSync) ?? path;
      const names = readdirSync(folder).filter((name) => name.endsWith('.md'));
      return names
        .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
        .flatMap((name) => readCard(read(join(folder, name))) ?? []);
    }
    const text = read(path);
    if (/\.json$/i.test(path)) return readJsonBacklog(JSON.parse(text), shown);
    const card = readCard(text);
    return card ? [card] : readChecklist(text);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (error instanceof SyntaxError) throw new Refusal(`${shown} is not valid JSON: ${error.message}. Correct it.`);
    throw new Refusal(`${shown} ${whyUnreadable(error)}. Name a backlog file, or a folder of Backlog.md cards.`);
  }
}

export function fromIssue({ number, title, body }: { number: number; title: string; body: string }): BacklogItem {
  const mentions =
    visibleText(body).match(/\b(?:depends on|blocked by|needs|requires):?(?:[ ,]*(?:and )?#\d+)+/gi) ?? [];
  const needs = mentions.flatMap((mention) => mention.match(/\d+/g) ?? []);
  return {
    key: String(number),
    id: `issue-${number}`,
    title,
    text: [body],
    needs,
    isDone: false,
    rank: number,
    closes: number,
  };
}

export interface ImportedTask {
  id: string;
  spec: string;
  needs: string[];
  closes?: number;
}

/** The open items, in order. Each id ends in a hash of the item, by which a second import finds it among `knownIds`. */
export function tasksOf(items: BacklogItem[], knownIds: string[]): ImportedTask[] {
  const byHash = groupBy(knownIds, (id) => id.slice(id.lastIndexOf('-') + 1));
  const open = items
    .filter(({ isDone }) => !isDone)
    .sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0))
    .map((item) => {
      const title = visibleText(item.title).replace(/\s+/g, ' ');
      const spec = [title, ...item.text.map((text) => text && visibleText(text))].filter(Boolean).join('\n\n');
      // Two boxes of a checklist may differ only in what stands below them.
      const hash = shortHash(item.key ? `${item.key} ${title}` : spec).slice(0, 6);
      return { ...item, spec, id: item.id ?? idForItem(title, hash, byHash.get(hash)) };
    })
    .filter(({ spec }) => spec !== '');
  const ids = new Map(open.map(({ key, id }) => [key, id]));
  return [...new Map(open.map((item) => [item.id, item])).values()].map(({ id, spec, needs, closes }) => ({
    id,
    spec,
    needs: [...new Set(needs.flatMap((need) => ids.get(need) ?? []))].filter((need) => need !== id),
    closes,
  }));
}
