import type { Checks } from '../../checks/checks.ts';
import { settlesWithin } from '../../lib/clock.ts';
import { messageOf } from '../../lib/errors.ts';
import { Halt } from '../../protocol/faults.ts';
import type { AttemptJob, CommitJob } from '../../protocol/jobs.ts';
import type { CheckFailure } from '../../protocol/problems.ts';
import type { CacheSpec } from '../../protocol/specs.ts';
import type { SandboxedCheckout, WorkerContext } from '../checkout.ts';
import { backdate } from './backdate.ts';
import type { Copy } from './copy.ts';
import { fill } from './fill.ts';
import { findEntry } from './find-entry.ts';
import { cacheKey } from './key.ts';
import { canPlace } from './outputs.ts';
import { changesScript, changeThatMatters } from './reads.ts';
import { type CacheEntry, SetupCache } from './setup-cache.ts';

/** In milliseconds: how soon a job that waits for another's fill notices that it was stopped. */
const abortPollInterval = 100;

/** Sets up one checkout: from the cache where that is sound, and else by running `setup`. */
export class Setup {
  readonly #worker: WorkerContext;
  readonly #job: AttemptJob | CommitJob;
  readonly #checkout: SandboxedCheckout;
  readonly #label: string;
  readonly #signal: AbortSignal;
  readonly #checks: Checks;
  readonly #setupCache: SetupCache;
  /** The entry that the checkout was given. */
  #restored: CacheEntry | undefined;
  #gotCompiled = false;

  /** Output goes to the checkout's log called `label`. */
  constructor(
    worker: WorkerContext,
    job: AttemptJob | CommitJob,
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
    const { cache, base, setup } = this.#job;
    if (!cache || setup === undefined) return this.#runSetup();
    const key = await this.#keyOf(cache, commit);
    if (!key) return this.#runSetup('no file matches cache.key');

    let entry = await this.#find(key, commit);
    if (typeof entry === 'string') {
      if (commit !== base && key !== (await this.#keyOf(cache, base)))
        return this.#runSetup("its key files differ from the target's");
      if (await this.#couldUseTargets(key, commit)) {
        const failure = await this.#fill(cache, key);
        if (failure && commit === base) return failure;
        entry = await this.#find(key, commit);
      }
    }
    const obstacle = typeof entry === 'string' ? entry : await this.#restore(entry, commit);
    if (obstacle === undefined && !this.#setupCache.hasCompiled) return undefined;
    // The target's own run shows whether the cache is at fault, and so takes nothing from it.
    const earlier = commit === base && this.#setupCache.doubted.size > 0 ? undefined : await this.#earlier(key, commit);
    const { home } = this.#checkout;
    if (earlier && obstacle !== undefined) await this.#setupCache.shareDownloads(earlier, home);
    if (earlier) this.#gotCompiled = await this.#setupCache.shareCompiled(earlier, home);
    if (obstacle === undefined) return undefined;
    return this.#runSetup(earlier ? `${obstacle}. Its downloads are shared` : obstacle);
  }

  /** Other checkouts were given what Go had compiled, so their times say nothing of this one. */
  get isSlowerThanUsual(): boolean {
    return !this.#gotCompiled && this.#setupCache.hasCompiled;
  }

  /** After a check has passed on the target. */
  async keepCompiled(): Promise<void> {
    if (this.#restored?.commit === this.#job.base)
      await this.#setupCache.keepCompiled(this.#restored, this.#checkout.home);
  }

  /** After the checkout was changed to `commit`. */
  async runAgain(commit: string): Promise<void> {
    const { cache } = this.#job;
    const key = cache && this.#restored && (await this.#keyOf(cache, commit));
    const entry = key && (await this.#find(key, commit));
    if (typeof entry === 'object' && entry.id === this.#restored?.id) return;
    await this.#runSetup();
  }

  /** The copy that the checkout was given may be the cause. Tells whether there was one. */
  async noteTargetFailed({ check, command = check }: CheckFailure): Promise<boolean> {
    const { doubted, failsAnyway } = this.#setupCache;
    if (!this.#restored) {
      for (const [id, failed] of doubted) if (failed === command) doubted.delete(id);
      failsAnyway.add(command);
      return false;
    }
    if (this.#job.cache?.paths) await this.#setupCache.drop(this.#restored.name);
    else if (!failsAnyway.has(command)) doubted.set(this.#restored.id, command);
    return true;
  }

  /** Filling is wasted on a change to what setup is known to read. */
  async #couldUseTargets(key: string, commit: string): Promise<boolean> {
    const [known] = this.#setupCache.entriesFor(key);
    if (!known || 'unfit' in known) return true;
    const { base, setup = '' } = this.#job;
    const commits = { from: base, to: commit };
    return (await changeThatMatters(this.#worker.stores.private, commits, setup, known.reads)) === undefined;
  }

  /** An entry with the manifests, lock files and scripts of `commit`, that no code outside the base's history had a hand in. */
  async #earlier(key: string, commit: string): Promise<CacheEntry | undefined> {
    // The user's own key may leave a lock file out.
    if (this.#job.cache?.paths) return undefined;
    const git = this.#worker.stores.private;
    for (const entry of this.#setupCache.entriesFor(key)) {
      const question = ['merge-base', '--is-ancestor', entry.commit, this.#job.base];
      if ('unfit' in entry || !(await git.run(question).catch(() => false))) continue;
      if (!(await changesScript(git, { from: entry.commit, to: commit }, entry.reads))) return entry;
    }
    return undefined;
  }

  #find(key: string, commit: string): Promise<CacheEntry | string> {
    return findEntry(this.#worker, this.#job, key, commit);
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
    const request = { key, paths, label: this.#label, signal: this.#signal };
    const filled = this.#find(key, this.#job.base).then(async (entry) =>
      typeof entry === 'string'
        ? fill(this.#worker, this.#job, { ...request, earlier: await this.#earlier(key, this.#job.base) })
        : undefined,
    );
    filling.set(key, filled);
    return filled.finally(() => filling.delete(key));
  }

  /** Returns what stood in the way, if anything. The checkout is then as it was. */
  async #restore(entry: CacheEntry, commit: string): Promise<string | undefined> {
    if ('unfit' in entry) return entry.unfit;
    if (this.#setupCache.doubted.has(entry.id)) return 'the target failed on a copy';
    if (!canPlace(this.#checkout, entry.outputs)) return 'a link or a file is in the way of what setup made';
    let copy: Copy;
    try {
      copy = await this.#setupCache.copyFor(this.#checkout, entry, 'does' in this.#job ? 'checks' : 'agent');
    } catch (error) {
      if (error instanceof Halt) throw error;
      return messageOf(error);
    }
    const time = new Date(Date.now() - this.#setupCache.ageOf(entry));
    await backdate(this.#worker.stores, this.#checkout, { from: entry.commit, to: commit }, entry.reads, time);
    await copy.moveInto(this.#checkout);
    this.#restored = entry;
    this.#checks.note(`cache: restored ${entry.name}, so setup did not run`);
    return undefined;
  }
}
