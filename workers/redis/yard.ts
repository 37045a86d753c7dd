import { closeSync, existsSync, mkdirSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { clearLeftovers } from '../jobs/checkout.ts';
import { namesIn, tryLock } from '../lib/files.ts';
import { removeTree } from '../lib/remove-tree.ts';
import { Depot } from './depot.ts';

/** As long as the scheduler keeps an attempt's files. */
const unusedDays = 30;

/** A folder that one worker process has to itself: stores for each repository, and a folder for each job. */
export class Yard {
  readonly number: number;
  readonly #dir: string;
  readonly #lock: number;
  readonly #depots = new Map<string, Depot>();

  private constructor(number: number, dir: string, lock: number) {
    this.number = number;
    this.#dir = dir;
    this.#lock = lock;
  }

  /** Takes every yard under `cache` that no living worker has, or else a new one. */
  static takeFree(cache: string): [Yard, ...Yard[]] {
    const taken: Yard[] = [];
    for (let number = 1; ; number += 1) {
      const dir = join(cache, `worker-${number}`);
      const [first, ...others] = taken;
      if (first && !existsSync(dir)) return [first, ...others];
      mkdirSync(dir, { recursive: true, mode: 0o700 });
      const lock = openSync(join(dir, 'lock'), 'a');
      if (tryLock(lock)) taken.push(new Yard(number, dir, lock));
      else closeSync(lock);
    }
  }

  depot(repository: string): Depot {
    const depot = this.#depots.get(repository) ?? new Depot(join(this.#dir, 'repositories', repository));
    this.#depots.set(repository, depot);
    return depot;
  }

  jobFolder(name: string): string {
    return join(this.#dir, 'jobs', name);
  }

  /** Ends and saves what a killed worker left running. Returns the folders of the jobs that it had. */
  async clear(): Promise<string[]> {
    for (const repository of this.#list('repositories')) {
      const dir = join(this.#dir, 'repositories', repository);
      const unused = Date.now() - statSync(dir).mtimeMs > unusedDays * 86_400_000;
      await clearLeftovers(new Depot(dir).stores);
      const keepsWork = ['unsaved', 'private.git/refs/work'].some(
        (folder) => this.#list('repositories', repository, folder).length > 0,
      );
      if (unused && !keepsWork) await removeTree(dir);
    }
    return this.#list('jobs').map((name) => this.jobFolder(name));
  }

  release(): void {
    closeSync(this.#lock);
  }

  #list(...path: string[]): string[] {
    return namesIn(join(this.#dir, ...path));
  }
}
