import { existsSync, lstatSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Fault, messageOf } from '../protocol/outcomes.ts';
import { checkoutGit, workspaceIn } from './checkout.ts';
import type { Git } from './git.ts';
import { onDisk, readablePath, zeroTerminated } from './paths.ts';
import type { Stores } from './stores.ts';
import { commitTree } from './trees.ts';

/** Paths are raw. */
interface State {
  attemptId: string;
  base: string;
  /** The tree that the agent would leave by doing nothing. */
  startTree: string;
  /** Files that the agent cannot change. */
  fixed: string[];
  /** Tracked files that `setup` rewrote, with their stamps then. Until they change again they are not work. */
  bySetup: Record<string, string>;
}

/** Present only while the checkout may hold work that no ref has. */
const unsavedFile = 'unsaved.json';

/**
 * The checkout in which an agent works, seen from the host. It tells the agent's work from what `setup` and the
 * checks leave lying about. No process of the sandbox may be running during a call.
 */
export class Workspace {
  readonly #stores: Stores;
  readonly #dir: string;
  readonly #git: Git;
  readonly #state: State;
  #tree: string;
  /** The latest snapshot, unless that changed nothing. */
  work: string | undefined;

  constructor(stores: Stores, dir: string, state: Omit<State, 'bySetup'>) {
    this.#tree = state.startTree;
    this.#stores = stores;
    this.#dir = dir;
    this.#git = checkoutGit(stores, dir).with({ config: [`core.excludesFile=${join(dir, 'by-setup')}`] });
    this.#state = { bySetup: {}, ...state };
  }

  static hasUnsavedWork(dir: string): boolean {
    return existsSync(join(dir, unsavedFile));
  }

  /** Where a checkout is moved whose work git could not take. */
  static refuge(stores: Stores, dir: string): string {
    return join(stores.dir, 'unsaved', basename(dir));
  }

  /** Saves the work in a folder that a killed run left. */
  static async salvage(stores: Stores, dir: string): Promise<void> {
    rmSync(join(dir, 'index.lock'), { force: true });
    const state: State = JSON.parse(readFileSync(join(dir, unsavedFile), 'utf8'));
    await new Workspace(stores, dir, state).snapshot();
  }

  /** Whatever differs now was made by `setup`. */
  async discountSetup(): Promise<void> {
    const [made, rewritten] = await Promise.all([
      this.#git.fields(['ls-files', '-z', '--others', '--directory', '--no-empty-directory', '--exclude-standard']),
      this.#changedFiles(),
    ]);
    const patterns = made.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}\n`);
    writeFileSync(join(this.#dir, 'by-setup'), patterns.join(''), { encoding: 'latin1', flag: 'a' });
    for (const path of rewritten) this.#state.bySetup[path] = this.#stamp(path);
  }

  /** Undoes what a check wrote, but for ignored files. */
  async tidy(): Promise<void> {
    const [added, changed] = await Promise.all([this.#newFiles(), this.#changedFiles()]);
    for (const path of added) rmSync(this.#path(path), { recursive: true, force: true });
    await this.#restore(changed);
  }

  /** Puts earlier work in place, as changes that the agent's own git shows as uncommitted. */
  async apply(tree: string): Promise<void> {
    await this.#git.run(['read-tree', '-u', '--reset', tree]);
    this.#tree = tree;
  }

  /** Call before the agent runs, so that a crash leaves what is needed to save its work. */
  expectWork(): void {
    const draft = join(this.#dir, 'unsaved.draft');
    writeFileSync(draft, JSON.stringify(this.#state));
    renameSync(draft, join(this.#dir, unsavedFile));
  }

  /** Commits the checkout as it stands, under a ref. Returns whether it differs from when it was last seen. */
  async snapshot(): Promise<boolean> {
    const { attemptId, base, startTree } = this.#state;
    const tree = await this.#writeTree().catch((error: unknown) => {
      const refuge = Workspace.refuge(this.#stores, this.#dir);
      throw new Fault('internal', `The work could not be committed and is kept in ${refuge}: ${messageOf(error)}`);
    });
    this.work = tree === startTree ? undefined : await commitTree(this.#git, tree, base, `Work of ${attemptId}`);
    if (this.work) this.#stores.keepWork(attemptId, this.work);
    rmSync(join(this.#dir, unsavedFile), { force: true });
    const changed = tree !== this.#tree;
    this.#tree = tree;
    return changed;
  }

  /** Those of these files that still hold both sides of a conflict, as of the last snapshot. */
  async withConflictMarkers(paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    const grep = ['--literal-pathspecs', 'grep', '--cached', '-lz', '-E', '^(<{7}|>{7}) [0-9a-f]{40}', '--', ...paths];
    return (await this.#git.fields(grep, { allow: [1] })).map(readablePath);
  }

  /** Never `git add -A`, which would run a nested repository's filters on the host. */
  async #writeTree(): Promise<string> {
    let [added, changed] = await Promise.all([this.#newFiles(), this.#changedFiles()]);
    const overwritten = changed.filter((path) => this.#state.fixed.includes(path));
    if (overwritten.length > 0) {
      await this.#restore(overwritten);
      [added, changed] = await Promise.all([this.#newFiles(), this.#changedFiles()]);
    }
    // git lists a nested repository as one folder and will not look inside. Without its `.git` it is plain files.
    while (added.some((path) => path.endsWith('/'))) {
      for (const path of added.filter((path) => path.endsWith('/')))
        rmSync(this.#path(`${path}.git`), { recursive: true });
      added = await this.#newFiles();
    }
    // Apart from the rest, since a folder replaced by a link would stop git halfway.
    const links = added.filter((path) => lstatSync(this.#path(path)).isSymbolicLink());
    const behindLinks = new Set(changed.filter((path) => links.some((link) => path.startsWith(`${link}/`))));
    await this.#updateIndex(['--force-remove'], [...behindLinks]);
    await this.#updateIndex(
      ['--add', '--remove', '--replace'],
      [...changed.filter((path) => !behindLinks.has(path)), ...added],
    );
    return this.#git.text(['write-tree']);
  }

  #newFiles(): Promise<string[]> {
    return this.#git.fields(['ls-files', '-z', '--others', '--exclude-standard']);
  }

  async #changedFiles(): Promise<string[]> {
    const paths = await this.#git.fields(['diff-files', '-z', '--name-only', '--ignore-submodules']);
    const bySetup = new Map(Object.entries(this.#state.bySetup));
    return paths.filter((path) => !bySetup.has(path) || bySetup.get(path) !== this.#stamp(path));
  }

  async #updateIndex(flags: string[], paths: string[]): Promise<void> {
    if (paths.length > 0)
      await this.#git.run(['update-index', '-z', ...flags, '--stdin'], { input: zeroTerminated(paths) });
  }

  async #restore(paths: string[]): Promise<void> {
    if (paths.length > 0)
      await this.#git.run(['checkout-index', '-f', '-u', '-z', '--stdin'], { input: zeroTerminated(paths) });
  }

  #stamp(path: string): string {
    if (!existsSync(this.#path(path))) return 'absent';
    const { ino, size, ctimeNs } = lstatSync(this.#path(path), { bigint: true });
    return `${ino} ${size} ${ctimeNs}`;
  }

  #path(raw: string): Buffer {
    return onDisk(workspaceIn(this.#dir), raw);
  }
}
