// What must be written and removed for the tasks to follow a backlog. It touches no file.
import { shortHash } from '../../../workers/lib/hash.ts';
import { clip } from '../../../workers/lib/text.ts';
import { idForItem } from '../new-id.ts';
import { type Backlog, nameOf, visibleText } from './backlog-item.ts';
import type { ImportedKeys, Origin } from './imported-file.ts';
import { areAlike, type Entry, entryOf, type KnownTask, matchItems, titleIn } from './match-items.ts';
import { statedNeeds, withStages } from './order.ts';

export interface ImportPlan {
  /** In the backlog's order: the new tasks, and those that are as an import wrote them. */
  write: { keys: ImportedKeys; origin: Origin }[];
  remove: string[];
  open: number;
  done: number;
  notes: string[];
}

const contextLead = '\n\nContext from the backlog, which other tasks share:\n';
/** In characters. */
const longestContext = 2000;
const picture = /!\[[^\]\n]*\][([]|<(?:img|video)\b|github\.com\/user-attachments\//i;

/** `from` names the backlog. */
export function planImport({ items, notes: unread, isPartial }: Backlog, known: KnownTask[], from: string): ImportPlan {
  const notes = [...unread];
  const entries = distinct(items.map(entryOf), notes).sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
  const matches = matchItems(entries, known, from);
  const ids = idsOf(entries, matches, known);
  const live = new Map([...ids].filter(([entry]) => matches.get(entry)?.progress !== 'closed'));
  const stated = statedNeeds(entries, ids, notes);
  const needs = withStages(stated, live);
  const matched = new Set(matches.values());
  const unmatched = known.filter((task) => !matched.has(task));

  const write: ImportPlan['write'] = [];
  for (const [entry, id] of ids) {
    const task = matches.get(entry);
    const words = [entry.own, ...(entry.comments ?? [])].join('\n\n');
    const context = clip(visibleText([entry.place, entry.context].filter(Boolean).join('\n')), longestContext);
    const keys = {
      spec: context ? words + contextLead + context : words,
      id,
      needs: needs.get(id) ?? [],
      closes: entry.closes,
    };
    const origin = { from, item: entry.hash, words: shortHash(words) };
    if (!task) {
      write.push({ keys, origin });
      if (picture.test(words)) notes.push(`${id} has a picture, which no agent sees. Put what it shows into words.`);
      const like = unmatched.find(
        (each) => (each.origin?.from !== from || each.progress !== 'none') && areAlike(entry.title, titleIn(each)),
      );
      if (like)
        notes.push(`${id} is much like ${like.id}, which was imported before. If they are one, close one of them.`);
      continue;
    }
    const isSame = task.origin
      ? task.origin.words === origin.words
      : !task.keys || task.keys.spec.split(contextLead)[0] === words;
    // 0.2.0 read no dependencies from a checklist.
    const formerNeeds = entry.identity && !entry.id ? [] : (stated.get(id) ?? []);
    const obstacle = whyLeftAlone(task, {
      from,
      isSame,
      isUntouched: isUntouched(task, { ...keys, spec: words, needs: formerNeeds }),
    });
    const lacks = keys.needs.filter((need) => !task.needs.includes(need));
    if (!obstacle) {
      // A new revision would cost it its draft and its place in the logs, which a change of context is not worth.
      const old = task.keys?.spec ?? '';
      const keepsSpec = isSame && (task.progress !== 'none' || !old.includes(contextLead));
      write.push({ keys: keepsSpec ? { ...keys, spec: old } : keys, origin });
    } else if (!isSame && task.progress !== 'closed')
      notes.push(`${id} differs from its item, and stays as it is: ${obstacle}.`);
    else if (lacks.length > 0 && !hasEnded(task))
      notes.push(`${id} should come after ${lacks.join(', ')}, and stays as it is: ${obstacle}.`);
  }

  const unwanted = new Map<KnownTask, { why: string; isUntouched: boolean }>();
  for (const task of isPartial ? [] : unmatched)
    if (task.origin?.from === from)
      unwanted.set(task, { why: 'is gone from the backlog', isUntouched: task.isAsWritten === true });
  for (const [{ isDone, leftOut, own, closes }, task] of matches) {
    if (!(isDone || leftOut) || (task.origin?.from ?? from) !== from) continue;
    const why = isDone ? 'is done in the backlog' : 'is now left out';
    unwanted.set(task, { why, isUntouched: isUntouched(task, { id: task.id, spec: own, needs: [], closes }) });
  }
  const remove = removable(unwanted, known, write);
  for (const [task, { why }] of unwanted)
    if (!hasEnded(task) && !remove.includes(task.id))
      notes.push(
        `${task.id} ${why}, but has edits, work or tasks that need it, so it stays. \`nightjar close ${task.id}\` ends it.`,
      );
  return { write, remove, open: ids.size, done: items.filter(({ isDone }) => isDone).length, notes };
}

function distinct(entries: Entry[], notes: string[]): Entry[] {
  const open = new Set<string>();
  return entries.filter((entry) => {
    if (entry.isDone) return true;
    const mark = entry.id?.toLowerCase() ?? entry.hash;
    const why = entry.own === '' ? 'it has no words' : open.has(mark) ? 'it is there twice' : undefined;
    if (why ?? entry.leftOut) notes.push(`${nameOf(entry)} is left out: ${why ?? entry.leftOut}.`);
    open.add(mark);
    return !why;
  });
}

function idsOf(entries: Entry[], matches: Map<Entry, KnownTask>, known: KnownTask[]): Map<Entry, string> {
  const taken = new Set(known.map(({ id }) => id.toLowerCase()));
  const ids = new Map<Entry, string>();
  for (const entry of entries.filter(({ isDone, leftOut }) => !isDone && !leftOut)) {
    let id = matches.get(entry)?.id ?? entry.id;
    // A task keeps its id when its item is reworded, so the id of the old words may be in use.
    for (let { hash } = entry; id === undefined; hash = shortHash(hash))
      id = [idForItem(entry.title, hash.slice(0, 6))].find((each) => !taken.has(each));
    taken.add(id);
    ids.set(entry, id);
  }
  return ids;
}

function hasEnded({ progress }: KnownTask): boolean {
  return progress === 'merged' || progress === 'closed';
}

/** A file of 0.2.0 has no checksum, so it is known to be untouched only if it says just what that would have written. */
function isUntouched({ isAsWritten = false, origin, keys }: KnownTask, former: ImportedKeys): boolean {
  const textOf = ({ spec, needs, closes }: ImportedKeys): string => JSON.stringify([spec, needs, closes]);
  return isAsWritten && (origin !== undefined || (keys !== undefined && textOf(keys) === textOf(former)));
}

function whyLeftAlone(
  { id, origin, progress }: KnownTask,
  { from, isSame, isUntouched }: { from: string; isSame: boolean; isUntouched: boolean },
): string | undefined {
  if (progress === 'merged') return 'it has merged';
  if (progress === 'closed') return 'it is closed';
  if (origin && origin.from !== from) return `it came from ${origin.from}`;
  if (!isUntouched)
    return origin ? 'you have changed its file' : 'you may have changed its file. Delete that to have it written anew';
  return progress === 'offered' && !isSame
    ? `it has work that a new spec would undo. Use \`nightjar reply ${id}\``
    : undefined;
}

/** Those that nobody has touched, that have no work, and that no remaining task needs. */
function removable(
  unwanted: Map<KnownTask, { isUntouched: boolean }>,
  known: KnownTask[],
  write: ImportPlan['write'],
): string[] {
  const gone = new Set(
    [...unwanted].flatMap(([{ id, progress }, { isUntouched }]) => (progress === 'none' && isUntouched ? id : [])),
  );
  const needs = new Map(
    [...known.filter((task) => !hasEnded(task)), ...write.map(({ keys }) => keys)].map(({ id, needs }) => [id, needs]),
  );
  const staying = new Set([...needs.keys()].filter((id) => !gone.has(id)));
  for (const id of staying) for (const need of needs.get(id) ?? []) staying.add(need);
  return [...gone].filter((id) => !staying.has(id));
}
