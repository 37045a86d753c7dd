import { hasContent, isPresent, textsOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { readablePath } from '../../git/paths.ts';
import { entriesOf, type FileChange } from '../../git/trees.ts';
import { type ChangedFile, withName } from '../guards/difference.ts';

/** A tree and the changes that led to it, which together also tell what the base was. */
export class ChangedTree {
  readonly files: ChangedFile[];
  readonly #git: Git;
  readonly #tree: string;
  #basePaths?: Promise<string[]>;

  constructor(git: Git, tree: string, changes: FileChange[]) {
    this.files = changes.map(withName);
    this.#git = git;
    this.#tree = tree;
  }

  basePaths(): Promise<string[]> {
    this.#basePaths ??= entriesOf(this.#git, this.#tree).then((entries) => {
      const changed = new Set(this.files.map(({ path }) => path));
      const old = [
        ...entries.filter(({ path }) => !changed.has(path)),
        ...this.files.filter(({ before }) => isPresent(before)),
      ];
      return old.map(({ path }) => readablePath(path));
    });
    return this.#basePaths;
  }

  async readBase(paths: string[]): Promise<Map<string, string>> {
    const sources = paths.flatMap((path) => {
      const before = this.files.find(({ name }) => name === path)?.before;
      if (before && !hasContent(before)) return [];
      return [{ path, source: before?.id ?? `${this.#tree}:${path}` }];
    });
    const texts = await textsOf(
      this.#git,
      sources.map(({ source }) => source),
    );
    return new Map(
      sources.filter(({ source }) => texts.has(source)).map(({ path, source }) => [path, texts.get(source) ?? '']),
    );
  }
}
