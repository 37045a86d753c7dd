import { firstBroken } from '../../workers/checks/ratchets/hold.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Commit, VerifyResult } from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { CheckFailure, Problem } from '../../workers/protocol/problems.ts';
import type { RatchetSpec, Readings } from '../../workers/protocol/ratchets.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Logs } from '../log/logs.ts';
import type { Project } from '../project/project.ts';
import type { CheckRunner } from './check-runner.ts';

/** Knows how the target does on its own suite and ratchets. Each tree is tested once a run, however many attempts ask. */
export class Baseline {
  readonly #logs: Logs;
  readonly #run: string;
  readonly #cached: boolean;
  readonly #ratchets: RatchetSpec[] | undefined;
  readonly #suite = new TreeCache<VerifyResult>();
  readonly #readings = new TreeCache<Readings>();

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

  async testsOn(base: Commit, checkRunner: CheckRunner): Promise<TestReport | undefined> {
    return (await this.#result(base, checkRunner)).reports.suite;
  }

  /** Undefined if there are no ratchets. */
  async readingsOn(base: Commit, checkRunner: CheckRunner): Promise<Readings | undefined> {
    const ratchets = this.#ratchets;
    return ratchets && this.#readings.get(base.tree, () => this.#measure(base, ratchets, checkRunner));
  }

  /** A red base, if that keeps this task from being judged on it. */
  async fault(base: Commit, checkRunner: CheckRunner): Promise<Outcome | undefined> {
    const { failure } = await this.#result(base, checkRunner);
    if (!failure) return this.ratchetFault(base, checkRunner);
    return checkRunner.task.fixes_suite ? undefined : this.#red(base, failure);
  }

  /** A base on which a ratchet gives no number is red too: no change could be held to it. */
  async ratchetFault(base: Commit, checkRunner: CheckRunner): Promise<Outcome | undefined> {
    if (checkRunner.task.fixes_suite) return undefined;
    const broken = firstBroken(this.#ratchets ?? [], (await this.readingsOn(base, checkRunner)) ?? {});
    return broken && this.#red(base, broken);
  }

  /** As `fault`, tested afresh: a suite that was green can turn red with no commit, as when its database goes down. */
  async faultNow(base: Commit, checkRunner: CheckRunner): Promise<Outcome | undefined> {
    this.#suite.forget(base.tree);
    this.#readings.forget(base.tree);
    return (this.#cached && (await this.#faultBehindCache(base, checkRunner))) || this.fault(base, checkRunner);
  }

  /** A cache hides a registry that is down. And an entry may itself be bad, which a failure on it mends. */
  async #faultBehindCache(base: Commit, checkRunner: CheckRunner): Promise<Outcome | undefined> {
    const job = { commit: base.commit, base: base.commit };
    const { failure } = await checkRunner.verify('base', { ...job, cache: undefined, suite: 'true' });
    if (failure) return setupFault(base, failure);
    const onEntry = await checkRunner.verify('base', job);
    if (!onEntry.failure) this.#suite.set(base.tree, onEntry);
    if (!onEntry.failure || (await this.#result(base, checkRunner)).failure) return undefined;
    const message =
      'On the target branch, the suite failed on the cached output of setup, and passed once that was made anew.';
    return { reason: 'setup', message };
  }

  #result(base: Commit, checkRunner: CheckRunner): Promise<VerifyResult> {
    return this.#suite.get(base.tree, () => this.#test(base, checkRunner));
  }

  async #test(base: Commit, checkRunner: CheckRunner): Promise<VerifyResult> {
    const { commit } = base;
    let result = await checkRunner.verify('base', { commit, base: commit });
    // Once more, so that one flaky run does not stop the night.
    if (result.failure) result = await checkRunner.verify('base', { commit, base: commit });
    const { failure } = result;
    if (failure?.check === 'setup') throw new Halt(setupFault(base, failure));
    if (!failure) this.#logs.addToJournal({ event: 'base_checked', run: this.#run, commit, green: true });
    return result;
  }

  async #measure(base: Commit, ratchets: RatchetSpec[], checkRunner: CheckRunner): Promise<Readings> {
    const job = { commit: base.commit, base: base.commit, ratchets };
    let result = await checkRunner.verify('base-ratchets', job);
    // Once more, as for the suite.
    if (firstBroken(ratchets, result.readings ?? {})) result = await checkRunner.verify('base-ratchets', job);
    if (result.failure) throw new Halt(setupFault(base, result.failure));
    return result.readings ?? {};
  }

  #red(base: Commit, problem: Problem): Outcome {
    this.#logs.addToJournal({ event: 'base_checked', run: this.#run, commit: base.commit, green: false });
    return { reason: 'base_red', problem, commit: base.commit };
  }
}

function setupFault({ commit }: Commit, problem: CheckFailure): Outcome {
  return { reason: 'setup', problem, commit };
}

/** Only the last few trees are ever asked about again, and a result may hold all its tests' names. */
const treesKept = 64;

/** What is known of each tree, or is being found out. */
class TreeCache<T> {
  readonly #results = new Map<string, Promise<T>>();

  get(tree: string, find: () => Promise<T>): Promise<T> {
    const known = this.#results.get(tree) ?? find();
    this.#keep(tree, known);
    return known.catch((error: unknown) => {
      // A fault says nothing of the tree, so the next to ask tries again.
      this.forget(tree);
      throw error;
    });
  }

  set(tree: string, result: T): void {
    this.#keep(tree, Promise.resolve(result));
  }

  forget(tree: string): void {
    this.#results.delete(tree);
  }

  #keep(tree: string, result: Promise<T>): void {
    this.#results.set(tree, result);
    const [oldest] = this.#results.keys();
    if (oldest && this.#results.size > treesKept) this.forget(oldest);
  }
}
