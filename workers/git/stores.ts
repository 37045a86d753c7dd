import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { makePrivate, namesIn, readLines } from '../lib/files.ts';
import { Git } from './git.ts';
import { copyCommits, unpack } from './packs.ts';

export const nightjarIdentity = { name: 'nightjar', email: 'nightjar@localhost' };
export const identityVariables = {
  GIT_AUTHOR_NAME: nightjarIdentity.name,
  GIT_AUTHOR_EMAIL: nightjarIdentity.email,
  GIT_COMMITTER_NAME: nightjarIdentity.name,
  GIT_COMMITTER_EMAIL: nightjarIdentity.email,
};

/**
 * Two bare repositories. The public one holds only the target's history, and sandboxes may read it.
 * The private one borrows from it and holds all else: snapshots, commits that wait to land, the user's given files.
 */
export class Stores {
  readonly dir: string;
  readonly public: Git;
  readonly private: Git;
  readonly publicDir: string;
  readonly privateDir: string;
  /** Holds a folder for each job under way, and is empty between runs. */
  readonly workDir: string;

  /** `env` is added to an environment that has none of the user's git settings, which could name filters. */
  constructor(dir: string, env: NodeJS.ProcessEnv = {}) {
    this.dir = dir;
    this.publicDir = join(dir, 'public.git');
    this.privateDir = join(dir, 'private.git');
    this.workDir = join(dir, 'work');
    const git = new Git(dir, {
      ...env,
      PATH: process.env.PATH,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      ...identityVariables,
    });
    this.public = git.with({ env: { GIT_DIR: this.publicDir } });
    this.private = git.with({ env: { GIT_DIR: this.privateDir } });
  }

  /** Where a checkout's `.git` finds the target's history. */
  get publicObjects(): string {
    return join(this.publicDir, 'objects');
  }

  /** Makes the stores if need be. `sample` is any commit id of the repository, which tells its hash function. */
  create(sample: string): void {
    this.#makeFolders();
    initRepository(this.publicDir, { sample, branch: 'target', flush: true });
    initRepository(this.privateDir, { sample, branch: 'target', borrows: this.publicObjects, flush: true });
  }

  /** Runs `use` with an empty folder, which goes afterwards. */
  async withFolder<T>(use: (dir: string) => Promise<T>): Promise<T> {
    this.#makeFolders();
    const dir = mkdtempSync(join(this.workDir, 'folder-'));
    try {
      return await use(dir);
    } finally {
      rmSync(dir, { recursive: true, force: true });
    }
  }

  /** Before git 2.41 a merge does not wait for the disk. After a power cut, git would take its empty files for objects. */
  dropEmptyObjects(): void {
    const objects = join(this.privateDir, 'objects');
    for (const folder of namesIn(objects).filter((name) => name.length === 2))
      for (const file of namesIn(join(objects, folder)).map((name) => join(objects, folder, name)))
        if (!file.includes('tmp_obj') && statSync(file, { throwIfNoEntry: false })?.size === 0)
          rmSync(file, { force: true });
  }

  /** Records where a shallow clone's history ends, so that no walk goes past it. */
  addShallow(commits: string[]): void {
    const known = readLines(join(this.publicDir, 'shallow'));
    if (commits.every((commit) => known.includes(commit))) return;
    const text = `${[...new Set([...known, ...commits])].join('\n')}\n`;
    for (const dir of [this.privateDir, this.publicDir]) this.#replace(join(dir, 'shallow'), text);
  }

  /** The newest commit that the public store is known to hold whole. */
  get published(): string | undefined {
    return readLines(join(this.publicDir, 'refs/heads/target'))[0];
  }

  /** `ready` is a pack of what the commit adds to its parent, for a caller that has made one already. */
  async publish(from: Git, commit: string, ready?: { parent: string; pack: Buffer }): Promise<void> {
    const { published } = this;
    if (published === commit) return;
    if (ready && ready.parent === published) await unpack(this.public, ready.pack);
    else await copyCommits(from, this.public, commit, published);
    this.notePublished(commit);
  }

  /** For a caller that has put the commit and its history into the public store itself. */
  notePublished(commit: string): void {
    this.#replace(join(this.publicDir, 'refs/heads/target'), `${commit}\n`);
  }

  /** The submodules' commits in the public store. */
  get submodules(): string[] {
    return namesIn(join(this.publicDir, 'refs/submodules'));
  }

  hasSubmodule(commit: string): boolean {
    return existsSync(join(this.publicDir, 'refs/submodules', commit));
  }

  noteSubmodule(commit: string): void {
    this.#replace(join(this.publicDir, 'refs/submodules', commit), `${commit}\n`);
  }

  /** Puts an attempt's latest work under a ref. */
  keepWork(attemptId: string, commit: string): void {
    this.#replace(this.#workRef(attemptId), `${commit}\n`);
  }

  /** For the work as the agent left it, where `keepWork` is about to get a changed copy. */
  keepOriginalWork(attemptId: string, commit: string): void {
    this.#replace(this.#workRef(attemptId, 'originals'), `${commit}\n`);
  }

  workOf(attemptId: string): string | undefined {
    return readLines(this.#workRef(attemptId))[0];
  }

  dropWork(attemptId: string): void {
    for (const kind of ['work', 'originals']) rmSync(this.#workRef(attemptId, kind), { force: true });
  }

  /** They hold a copy of the repository, and the checkout may be closed to other users. */
  #makeFolders(): void {
    mkdirSync(this.workDir, { recursive: true, mode: 0o700 });
    makePrivate(this.dir);
  }

  #workRef(attemptId: string, kind = 'work'): string {
    return join(this.privateDir, 'refs', kind, attemptId);
  }

  // Refs are written by hand: it saves a process, and a kill cannot leave a lock behind.
  #replace(path: string, text: string): void {
    const draft = join(this.dir, 'ref.draft');
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, text, { flush: true });
    renameSync(draft, path);
  }
}

/** Where stores and workspaces live, for a scheduler and for a worker alike. */
export function cacheRoot(): string {
  return resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'nightjar');
}

/** Before anything is put there. It is closed to other users. */
export function makeCacheRoot(): string {
  const root = cacheRoot();
  try {
    mkdirSync(root, { recursive: true, mode: 0o700 });
    makePrivate(root);
  } catch {
    // Whatever then needs the folder meets the same error, and reports it.
  }
  return root;
}

interface NewRepository {
  sample: string;
  branch: string;
  borrows?: string;
  config?: string;
  /** It has to outlast a power cut. */
  flush?: boolean;
}

/** `git init` without the process, the templates or the hooks. */
export function initRepository(
  gitDir: string,
  { sample, branch, borrows, config = '', flush = false }: NewRepository,
): void {
  if (readLines(join(gitDir, 'HEAD')).length > 0) return;
  for (const folder of ['objects/info', 'objects/pack', 'refs']) mkdirSync(join(gitDir, folder), { recursive: true });
  const format = sample.length === 64 ? '1\n[extensions]\nobjectformat = sha256' : '0';
  writeFileSync(join(gitDir, 'config'), `[core]\nrepositoryformatversion = ${format}\n${config}`, { flush });
  if (borrows) writeFileSync(join(gitDir, 'objects/info/alternates'), `${borrows}\n`, { flush });
  writeFileSync(join(gitDir, 'HEAD'), `ref: refs/heads/${branch}\n`, { flush });
}
