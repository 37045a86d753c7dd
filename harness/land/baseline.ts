import { describeFailure } from '../../workers/checks/checks.ts';
import type { Commit, VerifyResult } from '../../workers/protocol/jobs.ts';
import { type Ending, ending, Halt } from '../../workers/protocol/outcomes.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Logs } from '../log/logs.ts';
import type { Project } from '../queue/project.ts';
import type { Verifier } from './verifier.ts';

/** Only the last few trees are ever asked about again, and each result holds its tests' names. */
const treesKept = 64;

/** Knows how the target does on its own suite. Each tree is tested once a run, however many attempts ask. */
export class Baseline {
  readonly #logs: Logs;
  readonly #run: string;
  readonly #cached: boolean;
  readonly #byTree = new Map<string, Promise<VerifyResult>>();

  constructor({ logs, settings }: Project, run: string) {
    this.#cached = settings.cache !== undefined;
    this.#logs = logs;
    this.#run = run;
  }

  notePassed(tree: string, tests: TestReport | undefined): void {
    this.#remember(tree, Promise.resolve({ reports: { suite: tests } }));
  }

  async testsOn(base: Commit, verifier: Verifier): Promise<TestReport | undefined> {
    return (await this.#result(base, verifier)).reports.suite;
  }

  /** A red base, if that keeps this task from being judged on it. */
  async fault(base: Commit, verifier: Verifier): Promise<Ending | undefined> {
    const { failure } = await this.#result(base, verifier);
    if (!failure || verifier.task.fixes_suite) return undefined;
    this.#logs.note({ event: 'base_checked', run: this.#run, commit: base.commit, green: false });
    return ending('fault', 'base_red', onTarget(base, describeFailure(failure)), failure.excerpt);
  }

  /** The same, tested afresh: a suite that was green can turn red with no commit, as when its database goes down. */
  async faultNow(base: Commit, verifier: Verifier): Promise<Ending | undefined> {
    this.#byTree.delete(base.tree);
    return (this.#cached && (await this.#faultBehindCache(base, verifier))) || this.fault(base, verifier);
  }

  /** A cache hides a registry that is down. And an entry may itself be bad, which a failure on it mends. */
  async #faultBehindCache(base: Commit, verifier: Verifier): Promise<Ending | undefined> {
    const order = { commit: base.commit, base: base.commit };
    const { failure } = await verifier.verify('base', { ...order, cache: undefined, suite: 'true' });
    if (failure) return ending('fault', 'setup', onTarget(base, describeFailure(failure)), failure.excerpt);
    const onEntry = await verifier.verify('base', order);
    if (!onEntry.failure) this.#remember(base.tree, Promise.resolve(onEntry));
    if (!onEntry.failure || (await this.#result(base, verifier)).failure) return undefined;
    return ending(
      'fault',
      'setup',
      onTarget(base, 'the suite failed on the cached output of setup, and passed once that was made anew'),
    );
  }

  async #result(base: Commit, verifier: Verifier): Promise<VerifyResult> {
    const known = this.#byTree.get(base.tree) ?? this.#test(base, verifier);
    this.#remember(base.tree, known);
    return known.catch((error: unknown) => {
      // A fault says nothing of the tree, so the next attempt tries again.
      this.#byTree.delete(base.tree);
      throw error;
    });
  }

  async #test(base: Commit, verifier: Verifier): Promise<VerifyResult> {
    const { commit } = base;
    let result = await verifier.verify('base', { commit, base: commit });
    // Once more, so that one flaky run does not stop the night.
    if (result.failure) result = await verifier.verify('base', { commit, base: commit });
    const { failure } = result;
    if (failure?.check === 'setup')
      throw new Halt(ending('fault', 'setup', onTarget(base, describeFailure(failure)), failure.excerpt));
    if (!failure) this.#logs.note({ event: 'base_checked', run: this.#run, commit, green: true });
    return result;
  }

  #remember(tree: string, result: Promise<VerifyResult>): void {
    this.#byTree.set(tree, result);
    const [oldest] = this.#byTree.keys();
    if (oldest && this.#byTree.size > treesKept) this.#byTree.delete(oldest);
  }
}

function onTarget({ commit }: Commit, what: string): string {
  return `On the target as it stands (${commit.slice(0, 7)}), ${what}.`;
}
