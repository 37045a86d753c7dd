// Moves a branch that the user has checked out. git's own ways will not do: `merge --ff-only` refuses a file that
// already equals what lands and overwrites ignored ones, and after a bare `update-ref` the next commit undoes the change.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { isFile } from '../../../workers/git/blobs.ts';
import { copyIndex } from '../../../workers/git/checkout.ts';
import type { Git } from '../../../workers/git/git.ts';
import { onDisk, parents, readablePath, zeroTerminated } from '../../../workers/git/paths.ts';
import { changesBetween, modes, setInIndex, type TreeEntry } from '../../../workers/git/trees.ts';
import { syncFile } from '../../../workers/lib/files.ts';
import { filtersOf } from '../../project/filters/filters.ts';
import type { Project } from '../../project/project.ts';
import { isEnabled } from '../../project/repository.ts';
import { removeFile, replaceFile } from './replace-file.ts';
import { type Surveyed, survey } from './uncommitted-changes.ts';
import type { Worktree } from './worktrees.ts';

/** The index and the files that a landing needs, made ready beside the real ones. The caller holds the index lock. */
export class CheckoutUpdate {
  readonly #project: Project;
  readonly #worktree: Worktree;
  readonly #git: Git;
  readonly #index: string;
  readonly #stage: string;
  /** Holds a file that is being deleted. */
  readonly #aside: string;
  readonly #trustModes: boolean;
  #paths: Surveyed[] = [];
  /** For each path, from before it was surveyed. */
  #changedAt = new Map<string, number | undefined>();

  constructor(project: Project, worktree: Worktree) {
    const { root, gitDir } = worktree;
    this.#project = project;
    this.#worktree = worktree;
    this.#index = join(gitDir, 'nightjar-index');
    // A rename cannot cross file systems, and a linked worktree may be on another.
    this.#stage =
      statSync(root).dev === statSync(gitDir).dev ? join(gitDir, 'nightjar-stage') : join(root, '.nightjar-stage');
    this.#aside = `${this.#stage}-aside`;
    this.#git = project.git.with({ cwd: root, env: { GIT_INDEX_FILE: this.#index } });
    this.#trustModes = isEnabled(project.config.get('core.filemode'), true);
  }

  /** Whether an update was prepared and has not been applied to its end. */
  get isUnfinished(): boolean {
    return existsSync(this.#index);
  }

  /**
   * Changes nothing of the user's. Returns the paths at which they have work of their own. `began` is for an update that
   * was cut off: what the user has touched since then is theirs, even if it now equals `from`.
   */
  async prepare(from: string, to: string, began?: number): Promise<string[]> {
    const { root, gitDir } = this.#worktree;
    for (const path of [this.#stage, `${this.#index}.lock`]) rmSync(path, { recursive: true, force: true });
    if (existsSync(join(gitDir, 'index'))) copyIndex(join(gitDir, 'index'), this.#index);
    else rmSync(this.#index, { force: true });
    const filters = filtersOf(this.#project);
    const changes = await changesBetween(this.#git, from, to);
    const on = (side: 'before' | 'after'): TreeEntry[] => changes.map((each) => ({ path: each.path, ...each[side] }));
    const bothSides = [
      ...(await filters.inCheckout(from, on('before'))),
      ...(await filters.inCheckout(to, on('after'))),
    ];
    const filtered = { git: filters.git, entries: bothSides };
    this.#changedAt = new Map(changes.map(({ path }) => [path, changeTime(onDisk(root, path))]));
    this.#paths = await survey({ git: this.#git, root, trustModes: this.#trustModes, filtered }, changes);
    if (began !== undefined) this.#spareTouched(began);

    const entries = this.#paths
      .filter(({ index }) => index === 'before')
      .map(({ path, after }) => ({ path, ...after }));
    await setInIndex(this.#git, entries);
    const written = new Set(this.#due().written);
    const input = zeroTerminated([...written]);
    if (input.length > 0)
      await this.#git.run(['checkout-index', '-z', '--stdin', `--prefix=${this.#stage}/`], { input });
    const staged = on('after').filter(({ path }) => written.has(path));
    await filters.writeFiles(to, staged, this.#stage);
    // After a power cut, a file that was renamed before it reached the disk is empty.
    const files = [this.#index, ...staged.filter(isFile).map(({ path }) => onDisk(this.#stage, path))];
    for (const file of files) syncFile(file);
    return this.#paths
      .filter(({ index, disk }) => index === 'theirs' || disk === 'theirs')
      .map(({ path }) => readablePath(path));
  }

  /** Can be cut off at any point, and done again after a new `prepare`. */
  apply(): void {
    const { root, gitDir } = this.#worktree;
    const { deleted, written } = this.#due();
    // The user may have saved the file since the survey.
    const isAsSurveyed = (path: string, { ctimeMs }: Stats): boolean => ctimeMs === this.#changedAt.get(path);
    for (const path of deleted) {
      const seen = fileAt(onDisk(root, path));
      if (seen && isAsSurveyed(path, seen)) removeFile(onDisk(root, path), Buffer.from(this.#aside), seen);
    }
    for (const folder of new Set(deleted.flatMap(parents).sort().reverse())) {
      if (readdirSync(onDisk(root, folder)).length === 0) rmdirSync(onDisk(root, folder));
    }
    for (const path of written) {
      const destination = onDisk(root, path);
      mkdirSync(onDisk(root, parents(path).at(-1) ?? ''), { recursive: true });
      // `prepare` found no file in it.
      if (lstatSync(destination, { throwIfNoEntry: false })?.isDirectory()) rmSync(destination, { recursive: true });
      const seen = fileAt(destination);
      if (!seen || isAsSurveyed(path, seen)) replaceFile(destination, onDisk(this.#stage, path), seen);
    }
    renameSync(this.#index, join(gitDir, 'index'));
  }

  discard(): void {
    for (const path of [this.#stage, this.#aside, this.#index, `${this.#index}.lock`])
      rmSync(path, { recursive: true, force: true });
  }

  #spareTouched(began: number): void {
    const isNewer = (name: string): boolean => (changeTime(join(this.#worktree.gitDir, name)) ?? 0) > began;
    // Either takes the lock, so the user has deleted ours.
    const [hasStaged, hasReset] = [isNewer('index'), isNewer('ORIG_HEAD')];
    for (const each of this.#paths) {
      const time = this.#changedAt.get(each.path);
      // A missing file has no time. After a reset it was there.
      if (time === undefined ? !hasReset : time <= began) continue;
      if (each.index === 'before' && (hasReset || (hasStaged && each.disk === 'before'))) each.index = 'theirs';
      if (each.disk === 'before') each.disk = 'theirs';
    }
  }

  #due(): { deleted: string[]; written: string[] } {
    const due = this.#paths.filter(({ index, disk }) => disk === 'before' && index !== 'theirs');
    return {
      deleted: due.filter(({ after }) => after.mode === modes.absent).map(({ path }) => path),
      written: due.filter(({ after }) => after.mode !== modes.absent).map(({ path }) => path),
    };
  }
}

/** Undefined if there is no file. No program can set this time back. */
function changeTime(path: string | Buffer): number | undefined {
  return fileAt(path)?.ctimeMs;
}

function fileAt(path: string | Buffer): Stats | undefined {
  try {
    const stats = lstatSync(path);
    return stats.isDirectory() ? undefined : stats;
  } catch {
    return undefined;
  }
}
