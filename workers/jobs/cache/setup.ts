import type { Checks } from '../../checks/checks.ts';
import { settlesWithin } from '../../lib/clock.ts';
import { messageOf } from '../../lib/errors.ts';
import { removeTree } from '../../lib/remove-tree.ts';
import { Halt } from '../../protocol/faults.ts';
import type { AttemptJob, VerifyJob } from '../../protocol/jobs.ts';
import type { CheckFailure } from '../../protocol/problems.ts';
import type { CacheSpec } from '../../protocol/specs.ts';
import type { SandboxedCheckout, WorkerContext } from '../checkout.ts';
import { fill } from './fill.ts';
import { cacheKey } from './key.ts';
import { canPlace, placeOutputs } from './outputs.ts';
import { SetupCache } from './setup-cache.ts';

/** In milliseconds: how soon a job that waits for another's fill notices that it was stopped. */
const abortPollInterval = 100;

/** Sets up one checkout: from the cache where that is sound, and else by running `setup`. */
export class Setup {
  readonly #worker: WorkerContext;
  readonly #job: AttemptJob | VerifyJob;
  readonly #checkout: SandboxedCheckout;
  readonly #label: string;
  readonly #signal: AbortSignal;
  readonly #checks: Checks;
  readonly #setupCache: SetupCache;
  /** The key of the entry that the checkout was given. */
  #restored: string | undefined;

  /** Output goes to the checkout's log called `label`. */
  constructor(
    worker: WorkerContext,
    job: AttemptJob | VerifyJob,
    checkout: SandboxedCheckout,
    label: string,
    signal: AbortSignal,
  ) {
    this.#worker = worker;
    this.#job = job;
    this.#checkout = checkout;
    this.#label = label;
    this.#signal = signal;
    this.#checks = checkout.checks(label, signal);
    this.#setupCache = SetupCache.of(worker.stores);
  }

  /** For a fresh checkout of `commit` in which no command has run. Returns how setup failed, if it did. */
  async run(commit: string): Promise<CheckFailure | undefined> {
    const { cache, base } = this.#job;
    if (!cache) return this.#runSetup();
    const key = await this.#keyOf(cache, commit);
    if (!key) return this.#runSetup('no file matches cache.key');

    if (!this.#setupCache.find(key)) {
      if (commit !== base && key !== (await this.#keyOf(cache, base)))
        return this.#runSetup("its key files differ from the target's");
      const failure = await this.#fill(cache, key);
      if (failure && commit === base) return failure;
    }
    const obstacle = await this.#restore(key);
    return obstacle === undefined ? undefined : this.#runSetup(obstacle);
  }

  /** After the checkout was changed to `commit`. */
  async runAgain(commit: string): Promise<void> {
    const { cache } = this.#job;
    if (cache && this.#restored && this.#restored === (await this.#keyOf(cache, commit))) return;
    await this.#runSetup();
  }

  /** Drops the entry that the checkout was given, which may be what made the target fail. Tells whether there was one. */
  async distrust(): Promise<boolean> {
    if (this.#restored) await this.#setupCache.drop(this.#restored);
    return this.#restored !== undefined;
  }

  #keyOf(cache: CacheSpec, commit: string): Promise<string | undefined> {
    return cacheKey(this.#worker, this.#job, cache, commit);
  }

  async #runSetup(why?: string): Promise<CheckFailure | undefined> {
    if (why) this.#checks.note(`cache: not used: ${why}`);
    return (await this.#checks.inOrder({ setup: this.#job.setup })).failure;
  }

  /** Or waits for the job that is at it, whose own time limit bounds the wait. */
  async #fill({ paths }: CacheSpec, key: string): Promise<CheckFailure | undefined> {
    const { filling } = this.#setupCache;
    const underWay = filling.get(key);
    if (underWay) {
      this.#checks.note(`cache: waiting for another job to fill ${key}`);
      while (!(await settlesWithin(abortPollInterval, underWay))) this.#signal.throwIfAborted();
      return undefined;
    }
    if (this.#setupCache.find(key)) return undefined;
    const filled = fill(this.#worker, this.#job, { key, paths, label: this.#label, signal: this.#signal });
    filling.set(key, filled);
    return filled.finally(() => filling.delete(key));
  }

  /** Returns what stood in the way, if anything. The checkout is then as it was. */
  async #restore(key: string): Promise<string | undefined> {
    const entry = this.#setupCache.find(key);
    if (!entry) return 'it could not be filled from the target';
    if ('unfit' in entry) return entry.unfit;
    if (!canPlace(this.#checkout, entry.outputs)) return 'a link or a file is in the way of one of cache.paths';
    let copy: string;
    try {
      copy = await this.#setupCache.copy(entry);
    } catch (error) {
      if (error instanceof Halt) throw error;
      return messageOf(error);
    }
    await placeOutputs(this.#checkout, entry.outputs, copy).finally(() => removeTree(copy));
    this.#restored = key;
    this.#checks.note(`cache: restored ${key}, so setup did not run`);
    return undefined;
  }
}
