import { once } from 'node:events';
import { utimesSync } from 'node:fs';
import { hostname } from 'node:os';
import { Stores } from '../git/stores.ts';
import { Mutex } from '../lib/concurrency.ts';
import { Refusal } from '../lib/errors.ts';
import { Fault } from '../protocol/faults.ts';
import { prepareSandboxes } from '../sandbox/open.ts';
import { sandboxStateIn } from '../sandbox/owner.ts';
import { markVariable } from '../sandbox/processes.ts';
import type { Sandboxes } from '../sandbox/sandbox.ts';
import type { SchedulerLink } from './scheduler-link.ts';

type Host = Omit<Parameters<typeof prepareSandboxes>[0], 'stateDir'>;

/** A worker's stores and sandboxes for one repository. The stores are filled from the scheduler's as jobs need it. */
export class RepoMirror {
  readonly stores: Stores;
  /** Commits whose whole history the public store has. */
  readonly #bases = new Set<string>();
  /** One fetch at a time, or every job on a new worker would fetch the whole history. */
  readonly #history = new Mutex();
  #prepared: { key: string; sandboxes: Promise<Sandboxes> } | undefined;

  constructor(dir: string) {
    // git carries the sandboxes' mark, so that one that outlives a kill is ended with them.
    this.stores = new Stores(dir, { [markVariable]: sandboxStateIn(dir).id });
  }

  /** Only history goes into the public store. The job's own commits may hold hidden tests. */
  async fetch(base: string, link: SchedulerLink): Promise<void> {
    const { stores } = this;
    stores.create(base);
    utimesSync(stores.dir, new Date(), new Date());
    const history = this.#bases.has(base) || this.#history.run(() => this.#fetchHistory(base, link));
    // Asked for even if there are none, so that no job starts unless its scheduler answers.
    await Promise.all([history, link.fetch('commits', [], stores.private)]);
  }

  /** Tries the sandbox once for each run. `signal` ends this job's wait for an image, and leaves the build to others. */
  async sandboxes(run: string, host: Host, signal: AbortSignal): Promise<Sandboxes> {
    signal.throwIfAborted();
    const key = JSON.stringify([run, host.spec]);
    if (this.#prepared?.key !== key) {
      const sandboxes = prepareSandboxes({ ...host, stateDir: this.stores.dir }).catch((error: unknown) => {
        this.#prepared = undefined;
        throw error instanceof Refusal ? new Fault('sandbox', `On the worker ${hostname()}: ${error.message}`) : error;
      });
      this.#prepared = { key, sandboxes };
    }
    return Promise.race([this.#prepared.sandboxes, once(signal, 'abort').then(() => Promise.reject(signal.reason))]);
  }

  async #fetchHistory(base: string, link: SchedulerLink): Promise<void> {
    const { stores } = this;
    const { published } = stores;
    if (!this.#bases.has(base) && published !== base) {
      const has = [...(published ? [published] : []), ...stores.submodules];
      const { shallow, submodules } = await link.fetch('history', has, stores.public);
      stores.addShallow(shallow);
      for (const commit of submodules) stores.noteSubmodule(commit);
      stores.notePublished(base);
    }
    this.#bases.add(base);
  }
}
