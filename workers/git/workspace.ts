import { existsSync, lstatSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../lib/errors.ts';
import { Fault } from '../protocol/faults.ts';
import { isAttributeFile } from './attributes.ts';
import { checkoutGit, workspaceIn } from './checkout.ts';
import type { Git } from './git.ts';
import { onDisk, parents, readablePath, spelledOtherwise, zeroTerminated } from './paths.ts';
import type { Stores } from './stores.ts';
import { commitTree, modes } from './trees.ts';
import { namesIn, statsOf, writtenSince } from './written-files.ts';

/** Paths are raw. */
interface State {
  attemptId: string;
  base: string;
  /** The tree that the agent would leave by doing nothing. */
  startTree: string;
  /** Files that the agent cannot change. */
  fixed: string[];
  /** Those of `sandbox.copy`. They are never work, whatever git's ignore rules say. */
  copied?: string[];
  /** A file in the root that is work even if git ignores it. */
  neverIgnored?: string;
  /** Files that `setup` made or rewrote, with their stamps then. Until they change again they are not work. */
  bySetup: Record<string, string>;
}

interface Differences {
  added: string[];
  changed: string[];
  /** Those of `changed` whose name has changed only in case. */
  renamed: string[];
}

/** Something that was written in an agent's round, and that no commit holds. A folder's path ends with a slash. */
export interface LeftOut {
  path: string;
  /** `nested`: in a submodule, or in a repository that `setup` cloned. `put_back`: the agent cannot change it. */
  why: 'ignored' | 'nested' | 'put_back' | 'empty';
  /** The ignored folder or the repository that it is in, or else its own path. */
  place: string;
  /** `rewritten`: by a check, after the round. */
  now: 'there' | 'gone' | 'rewritten';
}

/** Present only while the checkout may hold work that no ref has. */
const unsavedFile = 'unsaved.json';

/** pnpm keeps its store here only because a sandbox's HOME is another mount, so projects have no reason to ignore it. */
const madeBySandboxing = ['/.pnpm-store/'];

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
  /** When the latest round began, by the file system's clock. */
  #roundBegan = 0n;
  /** As git last listed them. */
  #tracked: string[] = [];
  #submodules: string[] = [];
  /** By raw path. */
  readonly #leftOut = new Map<string, Pick<LeftOut, 'why' | 'place'> & { changedAt?: bigint }>();
  /** The raw paths of the files that any snapshot found new. */
  readonly added = new Set<string>();
  /** The latest snapshot, unless that changed nothing. */
  work: string | undefined;

  constructor(stores: Stores, dir: string, state: Omit<State, 'bySetup'>) {
    this.#tree = state.startTree;
    this.#stores = stores;
    this.#dir = dir;
    this.#git = checkoutGit(stores, dir).with({ config: [`core.excludesFile=${join(dir, 'ignore')}`] });
    this.#state = { bySetup: {}, ...state };
  }

  static hasUnsavedWork(dir: string): boolean {
    return existsSync(join(dir, unsavedFile));
  }

  /** Where a checkout is moved whose work git could not take. */
  static unsavedDir(stores: Stores, dir: string): string {
    return join(stores.dir, 'unsaved', basename(dir));
  }

  /** Saves the work in a folder that a killed run left. */
  static async saveAfterKill(stores: Stores, dir: string): Promise<void> {
    rmSync(join(dir, 'index.lock'), { force: true });
    const state: State = JSON.parse(readFileSync(join(dir, unsavedFile), 'utf8'));
    await new Workspace(stores, dir, state).snapshot();
  }

  /** Lines as in .gitignore. */
  ignore(rules: string[]): void {
    writeFileSync(join(this.#dir, 'ignore'), [...madeBySandboxing, ...rules].join('\n'));
  }

  /** Whatever differs now was made by `setup`. */
  async ignoreSetupOutput(): Promise<void> {
    const { added, changed } = await this.#differences();
    for (const path of [...added, ...changed]) this.#discount(path);
  }

  /** Whatever differs now was made by `update_lockfile`. Lock files are work, and so are tracked files that `setup` leaves alone. */
  async ignoreInstallOutput(isLockfile: (path: string) => boolean): Promise<void> {
    const { added, changed } = await this.#differences();
    const rewritten = changed.filter((path) => Object.hasOwn(this.#state.bySetup, path));
    for (const path of [...added, ...rewritten]) if (!isLockfile(path)) this.#discount(path);
  }

  /**
   * Notes what was written in the latest round and cannot be work. Call after its snapshot.
   * In a folder that `isOutput`, only the `named` paths are looked at.
   */
  async noteLeftOut(named: string[], isOutput: (path: string) => boolean): Promise<void> {
    const root = workspaceIn(this.#dir);
    const note = (path: string, why: LeftOut['why'], place: string): void =>
      void this.#leftOut.set(path, { why, place, changedAt: statsOf(root, path)?.ctimeNs });
    const listed = await this.#git.fields([
      'ls-files',
      '-z',
      '--others',
      '--ignored',
      '--exclude-standard',
      '--directory',
    ]);
    const cloned = Object.keys(this.#state.bySetup).filter((path) => path.endsWith('/'));
    const places = {
      ignored: [...listed, ...(this.#state.copied ?? [])],
      nested: [...this.#submodules.map((path) => `${path}/`), ...cloned],
    };
    for (const why of ['ignored', 'nested'] as const)
      for (const place of places[why]) {
        const inside = named.filter((path) => place.endsWith('/') && path.startsWith(place));
        for (const start of [place, ...inside])
          for (const path of writtenSince(root, start, this.#roundBegan, isOutput)) note(path, why, place);
      }
    for (const path of named) {
      const stats = statsOf(root, path);
      const isNew = stats?.isDirectory() && stats.ctimeNs > this.#roundBegan;
      if (isNew && namesIn(root, path).length === 0) note(`${path}/`, 'empty', path);
    }
  }

  /** Of all rounds so far, with the files that are work. Paths are readable. */
  leftOut(): { leftOut: LeftOut[]; tracked: string[] } {
    if (this.#leftOut.size === 0) return { leftOut: [], tracked: [] };
    const taken = new Set(this.#tracked.flatMap((path) => [path, ...parents(path).map((folder) => `${folder}/`)]));
    const leftOut = [...this.#leftOut]
      .filter(([path, { why }]) => why === 'put_back' || !taken.has(path))
      .map(([path, { why, place, changedAt }]): LeftOut => {
        const at = statsOf(workspaceIn(this.#dir), path)?.ctimeNs;
        const now = why === 'put_back' || at === changedAt ? 'there' : at ? 'rewritten' : 'gone';
        return { path: readablePath(path), why, place, now };
      });
    return { leftOut, tracked: this.#tracked.map(readablePath) };
  }

  /** Undoes what a command wrote, but for its edits to these files. Returns the tree that is left. */
  async keepEditsTo(paths: string[]): Promise<string> {
    await this.undoCheckOutput(paths);
    return this.#writeTree();
  }

  /** Undoes what a check wrote, but for ignored files and those of `setup`. */
  async undoCheckOutput(spared: string[] = []): Promise<void> {
    const { added, changed } = await this.#differences();
    for (const path of added) {
      if (Object.hasOwn(this.#state.bySetup, path)) this.#discount(path);
      else rmSync(this.#path(path), { recursive: true, force: true });
    }
    await this.#restore(changed.filter((path) => !spared.includes(path)));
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
    this.#roundBegan = lstatSync(draft, { bigint: true }).ctimeNs;
    renameSync(draft, join(this.#dir, unsavedFile));
  }

  /** Commits the checkout as it stands, under a ref. Returns whether it differs from when it was last seen. */
  async snapshot(): Promise<boolean> {
    const { attemptId, base, startTree } = this.#state;
    const tree = await this.#writeTree().catch((error: unknown) => {
      const keptIn = Workspace.unsavedDir(this.#stores, this.#dir);
      throw new Fault('internal', `The work could not be committed and is kept in ${keptIn}: ${messageOf(error)}`);
    });
    this.work = tree === startTree ? undefined : await commitTree(this.#git, tree, base, `Work of ${attemptId}`);
    if (this.work) this.#stores.keepWork(attemptId, this.work);
    rmSync(join(this.#dir, unsavedFile), { force: true });
    const changed = tree !== this.#tree;
    this.#tree = tree;
    return changed;
  }

  /** Never `git add -A`, which would run a nested repository's filters on the host. */
  async #writeTree(): Promise<string> {
    let { added, changed, renamed } = await this.#differences();
    const overwritten = changed.filter((path) => this.#state.fixed.includes(path));
    if (overwritten.length > 0) {
      await this.#restore(overwritten);
      for (const path of overwritten) this.#leftOut.set(path, { why: 'put_back', place: path });
      ({ added, changed, renamed } = await this.#differences());
    }
    // git lists a nested repository as one folder and will not look inside. Without its `.git` it is plain files.
    while (added.some((path) => path.endsWith('/'))) {
      for (const path of added.filter((path) => path.endsWith('/')))
        rmSync(this.#path(`${path}.git`), { recursive: true });
      ({ added } = await this.#differences());
    }
    // Apart from the rest, since a folder replaced by a link would stop git halfway.
    const links = added.filter((path) => lstatSync(this.#path(path)).isSymbolicLink());
    const behindLinks = changed.filter((path) => links.some((link) => path.startsWith(`${link}/`)));
    const gone = new Set([...behindLinks, ...renamed]);
    await this.#updateIndex(['--force-remove'], [...gone]);
    await this.#updateIndex(
      ['--add', '--remove', '--replace'],
      [...changed.filter((path) => !gone.has(path)), ...added],
    );
    this.#tracked = [...this.#tracked, ...added];
    for (const path of added) this.added.add(path);
    return this.#git.text(['write-tree']);
  }

  /** Against our own index. What happens inside a submodule is none of them. */
  async #differences(): Promise<Differences> {
    const { neverIgnored } = this.#state;
    const asked = [
      '--others',
      '--exclude-standard',
      '--modified',
      ...(neverIgnored ? [`--exclude=!/${neverIgnored}`] : []),
    ];
    const lines = await this.#git.fields(['ls-files', '-z', '-t', '--stage', ...asked]);
    const copied = new Set(this.#state.copied);
    const added = lines
      .filter((line) => line.startsWith('? ') && !copied.has(line.slice(2)))
      .map((line) => line.slice(2));
    const pathsOf = (tag: string): string[] =>
      lines
        .filter((line) => line.startsWith(tag) && !line.startsWith(`${tag} ${modes.submodule}`))
        .map((line) => line.slice(line.indexOf('\t') + 1));
    // git would look through a link that has taken a folder's place, and might find the same files.
    const isNew = new Set(added);
    const tracked = pathsOf('H');
    this.#tracked = tracked;
    this.#submodules = lines
      .filter((line) => line.startsWith(`H ${modes.submodule}`))
      .map((line) => line.slice(line.indexOf('\t') + 1));
    const displaced = tracked.filter((path) => parents(path).some((folder) => isNew.has(folder)));
    const renamed = spelledOtherwise(workspaceIn(this.#dir), tracked, added);
    const hasAttributes = tracked.some(isAttributeFile) || added.some(isAttributeFile);
    const modified = hasAttributes ? await this.#unlikeCheckout(pathsOf('C')) : pathsOf('C');
    const changed = [...new Set([...modified, ...displaced, ...renamed])];
    return { added: this.#notBySetup(added), changed: this.#notBySetup(changed), renamed };
  }

  /** git also calls a file modified if only its attributes would store it otherwise, as with old CRLF under `text`. */
  async #unlikeCheckout(paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    return this.#stores.withFolder(async (fresh) => {
      await this.#git.run(['checkout-index', '-z', '--stdin', `--prefix=${fresh}/`], { input: zeroTerminated(paths) });
      return paths.filter((path) => !isSameFile(onDisk(fresh, path), this.#path(path)));
    });
  }

  #discount(path: string): void {
    this.#state.bySetup[path] = this.#stamp(path);
  }

  #notBySetup(paths: string[]): string[] {
    const { bySetup } = this.#state;
    return paths.filter((path) => !Object.hasOwn(bySetup, path) || bySetup[path] !== this.#stamp(path));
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
    // A repository that `setup` cloned stays its own, whatever happens inside.
    if (path.endsWith('/') || !existsSync(this.#path(path))) return '';
    const { ino, size, ctimeNs } = lstatSync(this.#path(path), { bigint: true });
    return `${ino} ${size} ${ctimeNs}`;
  }

  #path(raw: string): Buffer {
    return onDisk(workspaceIn(this.#dir), raw);
  }
}

function isSameFile(one: Buffer, other: Buffer): boolean {
  if (!existsSync(one) || !existsSync(other)) return false;
  const [a, b] = [lstatSync(one), lstatSync(other)];
  const isAlike = a.isFile() && b.isFile() && a.size === b.size && (a.mode & 0o100) === (b.mode & 0o100);
  return isAlike && readFileSync(one).equals(readFileSync(other));
}
