import { once } from 'node:events';
import { hostname } from 'node:os';
import type { Stores } from '../git/stores.ts';
import type { WorkerContext } from '../jobs/checkout.ts';
import { Refusal } from '../lib/errors.ts';
import { Fault } from '../protocol/faults.ts';
import type { JobBasics } from '../protocol/jobs.ts';
import { prepareSandboxes } from '../sandbox/open.ts';
import type { Sandboxes } from '../sandbox/sandbox.ts';
import type { Ticket } from './messages.ts';

/** Proves a repository's sandbox once for each run that sends jobs, as that run would on its own machine. */
export class Benches {
  readonly #cache: string;
  readonly #say: (line: string) => void;
  readonly #signal: AbortSignal;
  readonly #byRepository = new Map<string, { key: string; sandboxes: Promise<Sandboxes> }>();

  /** No sandbox sees into `cache`, where other repositories' stores are too. */
  constructor(cache: string, say: (line: string) => void, signal: AbortSignal) {
    this.#cache = cache;
    this.#say = say;
    this.#signal = signal;
  }

  /** `signal` ends this job's wait for an image, and leaves the build to the others. */
  async for(
    ticket: Ticket,
    stores: Stores,
    job: JobBasics,
    signal: AbortSignal,
  ): Promise<Omit<WorkerContext, 'evidence'>> {
    signal.throwIfAborted();
    const key = JSON.stringify([ticket.scheduler, job.sandbox]);
    const known = this.#byRepository.get(ticket.repository);
    const prepared = known?.key === key ? known.sandboxes : this.#prepare(ticket, stores, job);
    this.#byRepository.set(ticket.repository, { key, sandboxes: prepared });
    await Promise.race([prepared, once(signal, 'abort')]);
    signal.throwIfAborted();
    return { stores, sandboxes: () => prepared };
  }

  async #prepare({ repository, maskedPaths }: Ticket, stores: Stores, { sandbox: spec }: JobBasics): Promise<Sandboxes> {
    const host = { spec, stateDir: stores.dir, maskedPaths: [this.#cache, ...maskedPaths], say: this.#say, signal: this.#signal };
    return prepareSandboxes(host).catch((error: unknown) => {
      this.#byRepository.delete(repository);
      throw error instanceof Refusal ? new Fault('sandbox', `On the worker ${hostname()}: ${error.message}`) : error;
    });
  }
}
