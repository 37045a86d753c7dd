import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Stores } from '../git/stores.ts';
import { clearLeftovers } from '../jobs/checkout.ts';
import { namesIn, tryLock } from '../lib/files.ts';
import { removeTree } from '../lib/remove-tree.ts';
import { RepoMirror } from './repo-mirror.ts';

/** As long as the scheduler keeps an attempt's files. */
const unusedDays = 30;

/** A folder that one worker process has to itself: a mirror of each repository, and a folder for each job. */
export class WorkerDir {
  readonly number: number;
  readonly #dir: string;
  readonly #lock: number;
  readonly #mirrors = new Map<string, RepoMirror>();

  private constructor(number: number, dir: string, lock: number) {
    this.number = number;
    this.#dir = dir;
    this.#lock = lock;
  }

  /** Takes every folder under `cache` that no living worker has, or else a new one. */
  static takeFree(cache: string): [WorkerDir, ...WorkerDir[]] {
    const taken: WorkerDir[] = [];
    for (let number = 1; ; number += 1) {
      const dir = join(cache, `worker-${number}`);
      const [first, ...others] = taken;
      if (first && !existsSync(dir)) return [first, ...others];
      mkdirSync(dir, { recursive: true, mode: 0o700 });
      const lock = openSync(join(dir, 'lock'), 'a');
      if (tryLock(lock)) taken.push(new WorkerDir(number, dir, lock));
      else closeSync(lock);
    }
  }

  mirror(repository: string): RepoMirror {
    const mirror = this.#mirrors.get(repository) ?? new RepoMirror(join(this.#dir, 'repositories', repository));
    this.#mirrors.set(repository, mirror);
    return mirror;
  }

  newJobFolder(): string {
    mkdirSync(join(this.#dir, 'jobs'), { recursive: true });
    return mkdtempSync(join(this.#dir, 'jobs', 'job-'));
  }

  /** Ends what a killed worker left running, saves its work and says where that is. Removes unused mirrors. */
  async clear(say: (line: string) => void): Promise<void> {
    for (const repository of namesIn(join(this.#dir, 'repositories'))) {
      const { stores } = new RepoMirror(join(this.#dir, 'repositories', repository));
      const unused = Date.now() - statSync(stores.dir).mtimeMs > unusedDays * 86_400_000;
      await clearLeftovers(stores);
      const kept = namesIn(join(stores.privateDir, 'refs/work'));
      for (const id of kept) say(`${id}: never handed over. ${keptWork(stores, id)}`);
      if (unused && kept.length + namesIn(join(stores.dir, 'unsaved')).length === 0) await removeTree(stores.dir);
    }
    await removeTree(join(this.#dir, 'jobs'));
  }

  release(): void {
    closeSync(this.#lock);
  }
}

export function keptWork(stores: Stores, id: string): string {
  return `Its work is refs/work/${id} in ${stores.privateDir}.`;
}
