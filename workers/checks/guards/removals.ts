// Content that a change takes away, and that neither its task nor the rest of the change accounts for.
import { posix } from 'node:path';
import { isPresent } from '../../git/blobs.ts';
import { modes } from '../../git/trees.ts';
import { groupBy } from '../../lib/collections.ts';
import type { Edit } from './difference.ts';
import { isGenerated, isLockFile } from './generated.ts';
import { isIgnoreFile } from './ignore-rules.ts';
import { namesIn, type Request, stemOf } from './request.ts';

/** What these act on may be gone afterwards. */
export const deleting =
  /\b(?:remov|delet|drop|rm\b|eras|purg|retir|rid of|mov(?:e|ing)|renam|replac|merg(?:e|ing)(?= (?!pull|branch|remote))|inlin|fold(?!er)|split|consolidat|revert|empt(?:y|ie)|clear)/;
const cutting = new RegExp(String.raw`${deleting.source}|\b(?:clean|prun|trim|shorten|extract|rewrit)`);
export const removing = new RegExp(String.raw`${cutting.source}|\b(?:migrat|switch|convert)`);
const rewriting = new RegExp(String.raw`${removing.source}|\b(?:translat|(?:re)?format|regenerat|refactor|port)`);

/** Of a shorter file, an ordinary edit may replace every line. */
const fewLines = 10;
/** What is left of a file that was emptied or rewritten. */
const remnant = 0.2;
/** A cut this large counts, though up to half of the file is left. */
const manyLines = 100;

type Removal = 'deleted' | 'emptied' | 'rewritten';

const isPlaceholder = /(?:^|\/)\.(?:git)?keep$/;

/** `edits` is the whole change. */
export function removalsIn(edits: Edit[], request: Request): Map<Edit, Removal> {
  const removals = new Map<Edit, Removal>();
  for (const edit of edits) {
    const isJudgedElsewhere = [isGenerated, isLockFile, isIgnoreFile].some((matches) => matches(edit.name));
    const removal = isJudgedElsewhere || isPlaceholder.test(edit.name) ? undefined : removalOf(edit);
    if (removal) removals.set(edit, removal);
  }
  if (removals.size === 0) return removals;

  const isAskedFor = {
    deleted: request.targetsOf(deleting),
    emptied: request.targetsOf(cutting),
    rewritten: request.targetsOf(rewriting),
  };
  const addedLines = new Supply(edits.flatMap(({ added }) => added.map(essence)));
  const newFiles = edits.filter(({ before }) => !isPresent(before));
  const successors = new Supply(newFiles.flatMap(({ name, after }) => [after.id, ...keysOf(name)]));
  // Files that go together do not vouch for each other.
  const noLongerUsed = new Set(edits.filter((edit) => !removals.has(edit)).flatMap(droppedReferences));

  const isAccountedFor = ([{ name, before, removed }, removal]: [Edit, Removal]): boolean => {
    if (isAskedFor[removal](name) || (removal === 'rewritten' && request.mentions(name))) return true;
    if (successors.take(before.id)) return true;
    const lines = removed.map(essence).filter((line) => line.length > 3);
    if (lines.length > 0 && lines.filter((line) => addedLines.take(line)).length >= lines.length / 2) return true;
    return (
      removal === 'deleted' && (noLongerUsed.has(stemOf(name)) || keysOf(name).some((key) => successors.take(key)))
    );
  };
  return new Map([...removals].filter((each) => !isAccountedFor(each)));
}

/** One new file or line accounts for one that has gone, and not for thirty that were alike. */
class Supply {
  readonly #items: Map<string, string[]>;

  constructor(items: string[]) {
    this.#items = groupBy(items, (item) => item);
  }

  take(item: string): boolean {
    return this.#items.get(item)?.pop() !== undefined;
  }
}

function removalOf({ before, after, old, now, removed, sizes }: Edit): Removal | undefined {
  if (!isPresent(before)) return undefined;
  if (!isPresent(after)) return 'deleted';
  if (sizes) return sizes.after < sizes.before * remnant ? 'emptied' : undefined;
  if (after.mode === modes.link && before.mode !== modes.link) return 'rewritten';
  if (old.length > 0 && now.length === 0) return 'emptied';
  if (old.length < fewLines) return undefined;
  const isCut = old.length - now.length >= manyLines && now.length <= old.length / 2;
  if (isCut || now.length <= old.length * remnant) return 'emptied';
  return removed.length >= old.length * (1 - remnant / 2) ? 'rewritten' : undefined;
}

/** A line as it stays when it is moved or formatted. */
export function essence(line: string): string {
  return line.replace(/[\s'"`;,]/g, '');
}

/** A file's successor has its name in another folder, or its path with another extension. */
function keysOf(path: string): string[] {
  return [posix.basename(path), `${posix.dirname(path)}/${stemOf(path)}`];
}

/** The stems that a file referred to, by an import or a path, and no longer does. */
function droppedReferences({ removed, now }: Edit): string[] {
  const stemsIn = (lines: string[]): string[] =>
    lines.flatMap((line) =>
      /\b(?:import|require|from|include|mod|use)\b/.test(line)
        ? line.toLowerCase().split(/[^\w-]+/)
        : namesIn(line)
            .filter((name) => /[./]/.test(name))
            .map(stemOf),
    );
  const dropped = stemsIn(removed);
  const kept = new Set(dropped.length > 0 ? stemsIn(now) : []);
  return dropped.filter((stem) => !kept.has(stem));
}
