import { hasContent, idsOf, isFile, sizesOf, textsOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { readablePath } from '../../git/paths.ts';
import { type Blob, type FileChange, patchBetween } from '../../git/trees.ts';

/** What one file may grow by: far more than is ever typed, and enough for an icon or a fixture. */
export const mostGrowth = 1_000_000;

/** Larger files are not read into memory. */
const largestRead = 32_000_000;

export interface ChangedFile extends FileChange {
  /** The path for people and globs. */
  name: string;
}

export type GrownFile = ChangedFile & { size: number; growth: number };

export function withName(change: FileChange): ChangedFile {
  return { ...change, name: readablePath(change.path) };
}

/** A file as it is now, and which of its lines are new. */
export interface Writing {
  name: string;
  lines: string[];
  /** Indexes into `lines`. */
  added: Set<number>;
}

/** A file before and after, without its blank lines. */
export interface Edit extends ChangedFile {
  old: string[];
  now: string[];
  /** The lines that only one side has. */
  removed: string[];
  added: string[];
  /** In bytes, for a file that was not read. It has no lines then. */
  sizes?: { before: number; after: number };
}

export function editOf(file: ChangedFile, before: string[], after: string[]): Edit {
  const [old = [], now = []] = [before, after].map((lines) => lines.map((line) => line.trimEnd()).filter(Boolean));
  const [inOld, inNow] = [new Set(old), new Set(now)];
  const [removed, added] = [old.filter((line) => !inNow.has(line)), now.filter((line) => !inOld.has(line))];
  return { ...file, old, now, removed, added };
}

/** What the guards look at. It takes one git process, and more only for binary or very large files. */
export class Difference {
  readonly files: ChangedFile[];
  readonly #git: Git;
  readonly #patch: Buffer;
  readonly #oldIds: Set<string>;
  #hunks?: Map<string, string>;
  #sizes?: Promise<Map<string, number>>;

  static async between(git: Git, from: string, to: string): Promise<Difference> {
    // Above the threshold git calls a file binary without reading it. Below it, the context is the whole file.
    const wary = git.with({ config: [`core.bigFileThreshold=${mostGrowth}`] });
    const { changes, patch } = await patchBetween(wary, ['--full-index', `--unified=${mostGrowth}`], from, to);
    return new Difference(git, changes, patch);
  }

  private constructor(git: Git, changes: FileChange[], patch: Buffer) {
    this.files = changes.map(withName);
    this.#git = git;
    this.#oldIds = new Set(this.files.map(({ before }) => before.id));
    this.#patch = patch;
  }

  /** Its content is what it, or another changed file, had before. */
  isMoved({ after }: FileChange): boolean {
    return this.#oldIds.has(after.id);
  }

  /** The files that grew, by most first. Where the patch is small, those that it shows are left out. */
  async grown(): Promise<GrownFile[]> {
    const files = this.#patch.length > mostGrowth ? this.#written() : this.#opaque();
    const sizes = await (this.#patch.length > mostGrowth ? sizesOf(this.#git, idsOf(files)) : this.#opaqueSizes());
    const sizeOf = ({ id }: Blob): number => sizes.get(id) ?? 0;
    return files
      .map((file) => ({ ...file, size: sizeOf(file.after), growth: sizeOf(file.after) - sizeOf(file.before) }))
      .filter(({ growth }) => growth > 0)
      .sort((a, b) => b.growth - a.growth);
  }

  /** Binary files too, or a single NUL byte would hide what a file says. */
  async *writings(): AsyncGenerator<Writing> {
    for (const file of this.#written()) {
      const rows = this.#hunkOf(file)?.split('\n');
      if (!rows) continue;
      const kept = rows.filter((row) => row.startsWith('+') || row.startsWith(' '));
      const added = new Set(kept.flatMap((row, index) => (row.startsWith('+') ? [index] : [])));
      yield { name: file.name, lines: kept.map((row) => row.slice(1)), added };
    }
    const sizes = await this.#opaqueSizes();
    for (const { name, before, after } of this.#opaque()) {
      const ids = [before.id, after.id].filter((id) => (sizes.get(id) ?? Infinity) <= largestRead);
      const texts = await textsOf(this.#git, ids);
      const old = new Set(texts.get(before.id)?.split('\n'));
      const lines = texts.get(after.id)?.split('\n') ?? [];
      yield { name, lines, added: new Set(lines.flatMap((line, index) => (old.has(line) ? [] : [index]))) };
    }
  }

  /** Every changed file. Of those that the patch does not show, only the `wanted` ones are read. */
  async edits(wanted: (name: string) => boolean): Promise<Edit[]> {
    const unseen = this.files.filter((file) => this.#hunkOf(file) === undefined || changesType(file));
    const sizes = await sizesOf(this.#git, idsOf(unseen));
    const sizeOf = ({ id }: Blob): number => sizes.get(id) ?? 0;
    const toRead = unseen.filter(
      (file) =>
        (wanted(file.name) || changesType(file) || file.before.id === file.after.id) &&
        Math.max(sizeOf(file.before), sizeOf(file.after)) <= largestRead,
    );
    const texts = await textsOf(this.#git, idsOf(toRead));
    const [isUnseen, isRead] = [new Set(unseen), new Set(toRead)];
    return this.files.map((file) => {
      const linesOf = ({ id }: Blob): string[] => texts.get(id)?.split('\n') ?? [];
      if (isRead.has(file)) return editOf(file, linesOf(file.before), linesOf(file.after));
      if (isUnseen.has(file))
        return { ...editOf(file, [], []), sizes: { before: sizeOf(file.before), after: sizeOf(file.after) } };
      const rows = this.#hunkOf(file)?.split('\n') ?? [];
      const side = (mark: string): string[] =>
        rows.filter((row) => row.startsWith(mark) || row.startsWith(' ')).map((row) => row.slice(1));
      return editOf(file, side('-'), side('+'));
    });
  }

  #written(): ChangedFile[] {
    return this.files.filter((file) => hasContent(file.after) && !this.isMoved(file));
  }

  /** Those whose content the patch does not show. */
  #opaque(): ChangedFile[] {
    return this.#written().filter((file) => this.#hunkOf(file) === undefined);
  }

  #opaqueSizes(): Promise<Map<string, number>> {
    this.#sizes ??= sizesOf(this.#git, idsOf(this.#opaque()));
    return this.#sizes;
  }

  #hunkOf({ before, after }: FileChange): string | undefined {
    this.#hunks ??= hunksOf(this.#patch.toString());
    // Where a link becomes a file, git shows a deletion and an addition.
    return (
      this.#hunks.get(`${before.id}..${after.id}`) ?? this.#hunks.get(`${before.id.replace(/./g, '0')}..${after.id}`)
    );
  }
}

/** Between a file and a link. */
function changesType({ before, after }: FileChange): boolean {
  return hasContent(before) && hasContent(after) && isFile(before) !== isFile(after);
}

/** Keyed by the two blob ids, which unlike file names are never quoted. */
function hunksOf(patch: string): Map<string, string> {
  const hunks = new Map<string, string>();
  for (const section of patch.split('\ndiff --git ')) {
    const ids = /\nindex (\w+\.\.\w+)/.exec(section)?.[1];
    if (!ids || section.includes('\nBinary files ')) continue;
    const start = section.indexOf('\n@@ ');
    hunks.set(ids, start < 0 ? '' : section.slice(start));
  }
  return hunks;
}
