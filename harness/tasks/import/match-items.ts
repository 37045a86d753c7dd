// Which task, if any, an item of a backlog has already become.
import { distance } from 'fastest-levenshtein';
import { groupBy } from '../../../workers/lib/collections.ts';
import { shortHash } from '../../../workers/lib/hash.ts';
import { isIdOfItem } from '../new-id.ts';
import { type BacklogItem, visibleText } from './backlog-item.ts';
import type { ImportedFile } from './imported-file.ts';

/** A task that there is, or was. */
export interface KnownTask extends Partial<ImportedFile> {
  id: string;
  /** `begun`: it has attempts or a draft. `offered`: its work waits for a person, or is under way. */
  progress: 'none' | 'begun' | 'offered' | 'merged' | 'closed';
  needs: string[];
}

/** An item, with its words as a spec has them. */
export interface Entry extends BacklogItem {
  /** Without comments and context. */
  own: string;
  hash: string;
  /** Without its place, as up to 0.2.0. */
  bareHash: string;
}

export function entryOf(item: BacklogItem): Entry {
  const title = visibleText(item.title).replace(/\s+/g, ' ');
  const own = [title, ...item.text.map((text) => text && visibleText(text))].filter(Boolean).join('\n\n');
  const identity = item.identity ?? (item.key ? `${item.key} ${title}` : own);
  const hashOf = (...parts: (string | undefined)[]): string => shortHash(parts.filter(Boolean).join('\n'));
  return { ...item, title, own, hash: hashOf(item.id, item.place, identity), bareHash: hashOf(identity) };
}

export function titleIn({ keys }: KnownTask): string {
  return keys?.spec.split('\n')[0] ?? '';
}

/** They differ by no more than a mended typo, or by one word in four that was added or dropped. */
export function areAlike(a: string, b: string): boolean {
  const most = Math.min(3, Math.floor(a.length / 7));
  if (Math.abs(a.length - b.length) <= most && distance(a, b) <= most) return true;
  const [fewer = [], more = []] = [a, b].map(wordsIn).sort((x, y) => x.length - y.length);
  return fewer.length > 0 && fewer.length >= 0.75 * more.length && fewer.every((word) => more.includes(word));
}

function wordsIn(title: string): string[] {
  return title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** The surest signs go first, and each task is taken once. `from` names the backlog. */
export function matchItems(entries: Entry[], known: KnownTask[], from: string): Map<Entry, KnownTask> {
  const byId = groupBy(known, ({ id }) => id.toLowerCase());
  const byEnding = groupBy(known, ({ id }) => id.slice(id.lastIndexOf('-') + 1));
  const own = known.filter(({ origin }) => origin?.from === from);
  const byItem = groupBy(own, ({ origin }) => origin?.item ?? '');
  const byTitle = groupBy([...own, ...known.filter(({ keys, origin }) => keys && !origin)], titleIn);
  const withHash = ({ title }: Entry, hash: string): KnownTask[] =>
    byEnding.get(hash.slice(0, 6))?.filter(({ id }) => isIdOfItem(id, title, hash.slice(0, 6))) ?? [];
  const signs: ((entry: Entry) => KnownTask[] | undefined)[] = [
    (entry) => (entry.id ? byId.get(entry.id.toLowerCase()) : byItem.get(entry.hash)),
    (entry) => (entry.id ? [] : withHash(entry, entry.hash)),
    (entry) => withHash(entry, entry.bareHash).filter(({ origin }) => !origin),
    (entry) => (entry.id ? [] : byTitle.get(entry.title)),
    // New work must not pass for a task that has ended, or take over one that has work or replies.
    (entry) => (entry.id ? [] : own.filter((task) => task.progress === 'none' && areAlike(entry.title, titleIn(task)))),
  ];
  const matches = new Map<Entry, KnownTask>();
  const taken = new Set<KnownTask>();
  const openFirst = entries.toSorted((a, b) => Number(a.isDone) - Number(b.isDone));
  for (const sign of signs)
    for (const entry of openFirst) {
      const task = matches.has(entry) ? undefined : sign(entry)?.find((each) => !taken.has(each));
      if (!task) continue;
      matches.set(entry, task);
      taken.add(task);
    }
  return matches;
}
