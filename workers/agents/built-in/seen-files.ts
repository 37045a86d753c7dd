import { diffArrays } from 'diff';
import { indexRange, linesOf } from './numbered-lines.ts';

/** Beyond this many changed lines a diff is slow to find and no easier to read than the file. */
const maxEditLength = 400;

interface SeenFile {
  text: string;
  /** Indexes of the lines that are in the conversation. */
  known: Set<number>;
}

/** What the model has seen of each file in this conversation. */
export class SeenFiles {
  readonly #files = new Map<string, SeenFile>();

  /** The file's whole text when it was last read or written, however little of it was shown. */
  textOf(path: string): string | undefined {
    return this.#files.get(path)?.text;
  }

  /**
   * Takes in a file's present text. `changes` is a diff of the lines that the model knew, and `known` counts on its
   * being shown. If it would not fit in `room`, the file starts afresh. The caller adds to `known` what it shows.
   */
  revisit(path: string, text: string, room: number): { known: Set<number>; changes: string } {
    const before = this.#files.get(path);
    if (before?.text === text) return { known: before.known, changes: '' };
    const followed = before && follow(before, text);
    const now = followed && followed.changes.length <= room ? followed : { known: new Set<number>(), changes: '' };
    this.#files.set(path, { text, known: now.known });
    return now;
  }

  /** The model's own edit needs no diff. */
  edited(path: string, text: string): void {
    this.revisit(path, text, Infinity);
  }

  wrote(path: string, text: string): void {
    this.#files.set(path, { text, known: new Set(indexRange(0, linesOf(text).length - 1)) });
  }

  forget(): void {
    this.#files.clear();
  }
}

/** Carries the known lines over to the new text. A change that touches none of them is simply unseen. */
function follow(before: SeenFile, text: string): { known: Set<number>; changes: string } | undefined {
  const parts = diffArrays(linesOf(before.text), linesOf(text), { maxEditLength });
  if (!parts) return undefined;
  const known = new Set<number>();
  const changes: string[] = [];
  let [old, now] = [0, 0];
  let hunk: 'closed' | 'shown' | 'hidden' = 'closed';
  for (const { added, removed, value } of parts) {
    if (!added && !removed) {
      hunk = 'closed';
      for (const offset of value.keys()) if (before.known.has(old + offset)) known.add(now + offset);
    } else if (hunk === 'closed') {
      const touched = removed ? indexRange(old, old + value.length - 1) : [old - 1, old];
      hunk = touched.some((index) => before.known.has(index)) ? 'shown' : 'hidden';
      if (hunk === 'shown') changes.push(`@@ -${old + 1} +${now + 1} @@`);
    }
    if (hunk === 'shown') changes.push(...value.map((line) => `${added ? '+' : '-'}${line}`));
    if (hunk === 'shown' && added) for (const offset of value.keys()) known.add(now + offset);
    if (!added) old += value.length;
    if (!removed) now += value.length;
  }
  return { known, changes: changes.join('\n') };
}
