// A file under a clean and smudge filter has two forms: as git stores it, and as a checkout has it. Only the scheduler
// converts between them, since only it has the user's settings and keys.

import { join } from 'node:path';
import { matcher } from '../../../workers/checks/globs.ts';
import { attributeFiles, filterNames, inheritAttributes, linesAbout } from '../../../workers/git/attributes.ts';
import { hashFiles, isFile } from '../../../workers/git/blobs.ts';
import type { Git } from '../../../workers/git/git.ts';
import { rawPath, readablePath } from '../../../workers/git/paths.ts';
import type { Stores } from '../../../workers/git/stores.ts';
import { changesBetween, entriesOf, type TreeEntry } from '../../../workers/git/trees.ts';
import { groupBy } from '../../../workers/lib/collections.ts';
import { Fault } from '../../../workers/protocol/faults.ts';
import type { FilterObstacle, FilterProblem } from '../../../workers/protocol/problems.ts';
import type { Project } from '../project.ts';
import { ownAttributes } from '../repository.ts';
import { FilterProgram } from './filter-program.ts';

export type FilteredEntry = TreeEntry & { filter: FilterProgram };

type StoreName = 'public' | 'private';

const key = ({ id, path }: TreeEntry): string => `${id} ${path}`;

const instances = new WeakMap<Stores, Filters>();

export function filtersOf(project: Project): Filters {
  const filters = instances.get(project.stores) ?? new Filters(project);
  instances.set(project.stores, filters);
  return filters;
}

/** Each `id` is that of a commit or a tree, whose attributes say which file has which filter. */
class Filters {
  /** The user's git, on the user's own objects. It works from any folder. */
  readonly git: Git;
  readonly #project: Project;
  readonly #userNamesFilter: boolean;
  /** The id of each file's checkout form, by its stored id and path. */
  readonly #smudged = { public: new Map<string, string>(), private: new Map<string, string>() };

  /** The keys of the files that have come out of their filter in this process. */
  readonly #cleaned = new Set<string>();

  constructor(project: Project) {
    this.#project = project;
    this.git = project.git.with({ env: { GIT_DIR: project.gitDir } });
    this.#userNamesFilter = linesAbout(['filter'], ownAttributes(project)).length > 0;
  }

  /** Most projects have no filter, and this is all that they pay. */
  async areNamedIn(id: string, git = this.#project.stores.private): Promise<boolean> {
    if (this.#userNamesFilter) return true;
    return linesAbout(['filter'], [...(await attributeFiles(git, id)).values()].flat()).length > 0;
  }

  /** Those of `entries` that have a filter, by default of all the files of `id`. */
  async filtered(id: string, entries?: TreeEntry[], git = this.#on('private')): Promise<FilteredEntry[]> {
    if (entries?.length === 0 || !(await this.areNamedIn(id, git))) return [];
    const files = (entries ?? (await entriesOf(git, id))).filter(isFile);
    const paths = files.map(({ path }) => path);
    const names = await filterNames(this.#project.stores, git, id, paths);
    const programs = new Map(
      [...new Set(names.values())].map((name) => [name, new FilterProgram(this.#project, name)]),
    );
    return files.flatMap((entry) => {
      const filter = programs.get(names.get(entry.path) ?? '');
      return filter ? { ...entry, filter } : [];
    });
  }

  /** Why a sandbox gets this file only as git stores it, and may not change it. */
  obstacleTo({ path, filter }: FilteredEntry): FilterObstacle | undefined {
    if (filter.obstacle || !filter.encrypts) return filter.obstacle;
    return matcher(this.#project.settings.sandbox.decrypt ?? [])(readablePath(path)) ? undefined : 'encrypted';
  }

  /** The entries with the ids of their checkout form, whose blobs are then in that store. */
  async smudge(entries: FilteredEntry[], store: StoreName): Promise<TreeEntry[]> {
    const known = (entry: TreeEntry): string | undefined =>
      this.#smudged.public.get(key(entry)) ?? this.#smudged[store].get(key(entry));
    const { stores } = this.#project;
    const missing = entries.filter((entry) => !known(entry));
    for (const [filter, some] of groupBy(missing, (entry) => entry.filter)) {
      const ids = await stores.withFolder(async (folder) => {
        await filter.smudge(this.#on(store), some, folder);
        // Such files are often large, and compressed already.
        const git = stores[store].with({ config: ['core.compression=0'] });
        const paths = some.map(({ path }) => `${rawPath(folder)}/${path}`);
        return hashFiles(git, paths, ['-w', '--no-filters']);
      });
      for (const [at, entry] of some.entries()) this.#smudged[store].set(key(entry), ids[at] ?? '');
    }
    return entries.map((entry) => ({ mode: entry.mode, path: entry.path, id: known(entry) ?? '' }));
  }

  /** Those of the files of a commit in the user's repository whose filter the user's own checkout would run. */
  async inCheckout(commit: string, entries: TreeEntry[]): Promise<FilteredEntry[]> {
    return (await this.filtered(commit, entries, this.git)).filter(({ filter }) => !filter.obstacle);
  }

  /** Writes those that have a filter under `folder`, for the user's own checkout. */
  async writeFiles(commit: string, entries: TreeEntry[], folder: string): Promise<void> {
    for (const [filter, some] of groupBy(await this.inCheckout(commit, entries), (entry) => entry.filter))
      await filter.smudge(this.git, some, folder);
  }

  /** Takes files in their checkout form to their stored form. Those that cannot be converted are left out. */
  async clean(id: string, entries: TreeEntry[]): Promise<{ stored: TreeEntry[]; problem?: FilterProblem }> {
    const stored = new Map(entries.map((entry) => [entry.path, entry]));
    let problem: FilterProblem | undefined;
    for (const entry of await this.filtered(id, entries)) {
      const { mode, path, filter } = entry;
      const result = await this.#cleanFile(entry);
      if (typeof result === 'string') {
        stored.set(path, { mode, path, id: result });
        continue;
      }
      stored.delete(path);
      problem ??= { kind: 'filter', filter: filter.name, paths: [], ...result };
      if (problem.filter === filter.name && problem.obstacle === result.obstacle)
        problem.paths.push(readablePath(path));
    }
    return { stored: [...stored.values()], problem };
  }

  /**
   * The raw paths that `commit` would add to the history without having gone through their filter. Work can be older
   * than the attribute that now covers it.
   */
  async unfilteredIn(commit: string, parent: string): Promise<string[]> {
    const changes = await changesBetween(this.#project.stores.private, parent, commit);
    inheritAttributes(
      parent,
      commit,
      changes.map(({ path }) => path),
    );
    const changed = changes.map(({ path, after }) => ({ path, ...after }));
    const entries = await this.filtered(commit, changed);
    // The public store will not do: it also has the files that are decrypted for sandboxes.
    const old = entries.length > 0 ? await entriesOf(this.#project.stores.private, parent) : [];
    const ids = new Set(old.map(({ id }) => id));
    const found: string[] = [];
    for (const entry of entries) if (!ids.has(entry.id) && !(await this.#isStored(entry))) found.push(entry.path);
    return found;
  }

  /** A stored file comes back from smudging and cleaning as it was, unless the filter never gives one result twice. */
  async #isStored(entry: FilteredEntry): Promise<boolean> {
    const { filter, path } = entry;
    if (this.#cleaned.has(key(entry))) return true;
    if (filter.obstacle) return false;
    const [smudged] = await this.smudge([entry], 'private').catch(() => []);
    if (!smudged) return false;
    const clean = (): Promise<string> =>
      filter.clean(this.#on('private'), path, this.#contentOf(smudged), { write: false }).catch(() => '');
    const cleaned = await clean();
    return cleaned === entry.id || (smudged.id !== entry.id && cleaned !== (await clean()));
  }

  #contentOf({ id }: TreeEntry): AsyncIterable<Buffer> {
    return this.#project.stores.private.stream(['cat-file', 'blob', id]);
  }

  async #cleanFile(entry: FilteredEntry): Promise<string | Pick<FilterProblem, 'obstacle' | 'excerpt'>> {
    const obstacle = this.obstacleTo(entry);
    if (obstacle) return { obstacle };
    const { filter, path } = entry;
    try {
      const id = await filter.clean(this.#on('private'), path, this.#contentOf(entry), { write: true });
      // The clean run needs the way back, and a made-up pointer has none.
      const [back] = await this.smudge([{ ...entry, id }], 'private');
      // Some filters pass on what is encrypted already, and would so decrypt a copy of any other file.
      if (filter.encrypts && back?.id !== entry.id) return { obstacle: 'failed' };
      this.#cleaned.add(key({ ...entry, id }));
      return id;
    } catch (error) {
      if (!(error instanceof Fault) || error.outcome.reason === 'disk') throw error;
      return { obstacle: 'failed', excerpt: error.outcome.excerpt };
    }
  }

  #on(store: StoreName): Git {
    const { publicDir, privateDir } = this.#project.stores;
    return this.git.with({
      env: { GIT_OBJECT_DIRECTORY: join(store === 'public' ? publicDir : privateDir, 'objects') },
    });
  }
}
