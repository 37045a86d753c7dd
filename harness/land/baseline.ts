import { describeFailure } from '../../workers/checks/checks.ts';
import { firstBroken } from '../../workers/checks/ratchets/hold.ts';
import type { CheckFailure, Commit, VerifyResult } from '../../workers/protocol/jobs.ts';
import { type Ending, ending, Halt } from '../../workers/protocol/outcomes.ts';
import type { RatchetSpec, Readings } from '../../workers/protocol/ratchets.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Logs } from '../log/logs.ts';
import type { Project } from '../queue/project.ts';
import { ByTree } from './by-tree.ts';
import type { Verifier } from './verifier.ts';

/** Knows how the target does on its own suite and ratchets. Each tree is tested once a run, however many attempts ask. */
export class Baseline {
  readonly #logs: Logs;
  readonly #run: string;
  readonly #cached: boolean;
  readonly #ratchets: RatchetSpec[] | undefined;
  readonly #suite = new ByTree<VerifyResult>();
  readonly #readings = new ByTree<Readings>();

  constructor({ logs, settings }: Project, run: string) {
    this.#cached = settings.cache !== undefined;
    this.#ratchets = settings.ratchets;
    this.#logs = logs;
    this.#run = run;
  }

  notePassed(tree: string, tests: TestReport | undefined): void {
    this.#suite.set(tree, { reports: { suite: tests } });
  }

  noteMeasured(tree: string, readings: Readings): void {
    this.#readings.set(tree, readings);
  }

  async testsOn(base: Commit, verifier: Verifier): Promise<TestReport | undefined> {
    return (await this.#result(base, verifier)).reports.suite;
  }

  /** Undefined if there are no ratchets. */
  async readingsOn(base: Commit, verifier: Verifier): Promise<Readings | undefined> {
    const ratchets = this.#ratchets;
    return ratchets && this.#readings.get(base.tree, () => this.#measure(base, ratchets, verifier));
  }

  /** A red base, if that keeps this task from being judged on it. */
  async fault(base: Commit, verifier: Verifier): Promise<Ending | undefined> {
    const { failure } = await this.#result(base, verifier);
    if (!failure) return this.ratchetFault(base, verifier);
    return verifier.task.fixes_suite ? undefined : this.#red(base, describeFailure(failure), failure.excerpt);
  }

  /** A base on which a ratchet gives no number is red too: no change could be held to it. */
  async ratchetFault(base: Commit, verifier: Verifier): Promise<Ending | undefined> {
    if (verifier.task.fixes_suite) return undefined;
    const broken = firstBroken(this.#ratchets ?? [], (await this.readingsOn(base, verifier)) ?? {});
    return broken && this.#red(base, broken.what, broken.excerpt);
  }

  /** As `fault`, tested afresh: a suite that was green can turn red with no commit, as when its database goes down. */
  async faultNow(base: Commit, verifier: Verifier): Promise<Ending | undefined> {
    this.#suite.forget(base.tree);
    this.#readings.forget(base.tree);
    return (this.#cached && (await this.#faultBehindCache(base, verifier))) || this.fault(base, verifier);
  }

  /** A cache hides a registry that is down. And an entry may itself be bad, which a failure on it mends. */
  async #faultBehindCache(base: Commit, verifier: Verifier): Promise<Ending | undefined> {
    const order = { commit: base.commit, base: base.commit };
    const { failure } = await verifier.verify('base', { ...order, cache: undefined, suite: 'true' });
    if (failure) return setupFault(base, failure);
    const onEntry = await verifier.verify('base', order);
    if (!onEntry.failure) this.#suite.set(base.tree, onEntry);
    if (!onEntry.failure || (await this.#result(base, verifier)).failure) return undefined;
    const what = 'the suite failed on the cached output of setup, and passed once that was made anew';
    return ending('fault', 'setup', onTarget(base, what));
  }

  #result(base: Commit, verifier: Verifier): Promise<VerifyResult> {
    return this.#suite.get(base.tree, () => this.#test(base, verifier));
  }

  async #test(base: Commit, verifier: Verifier): Promise<VerifyResult> {
    const { commit } = base;
    let result = await verifier.verify('base', { commit, base: commit });
    // Once more, so that one flaky run does not stop the night.
    if (result.failure) result = await verifier.verify('base', { commit, base: commit });
    const { failure } = result;
    if (failure?.check === 'setup') throw new Halt(setupFault(base, failure));
    if (!failure) this.#logs.note({ event: 'base_checked', run: this.#run, commit, green: true });
    return result;
  }

  async #measure(base: Commit, ratchets: RatchetSpec[], verifier: Verifier): Promise<Readings> {
    const order = { commit: base.commit, base: base.commit, ratchets };
    let result = await verifier.verify('base-ratchets', order);
    // Once more, as for the suite.
    if (firstBroken(ratchets, result.readings ?? {})) result = await verifier.verify('base-ratchets', order);
    if (result.failure) throw new Halt(setupFault(base, result.failure));
    return result.readings ?? {};
  }

  #red(base: Commit, what: string, excerpt: string | undefined): Ending {
    this.#logs.note({ event: 'base_checked', run: this.#run, commit: base.commit, green: false });
    return ending('fault', 'base_red', onTarget(base, what), excerpt);
  }
}

function setupFault(base: Commit, failure: CheckFailure): Ending {
  return ending('fault', 'setup', onTarget(base, describeFailure(failure)), failure.excerpt);
}

function onTarget({ commit }: Commit, what: string): string {
  return `On the target as it stands (${commit.slice(0, 7)}), ${what}.`;
}
