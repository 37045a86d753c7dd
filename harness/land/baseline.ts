import { testsIn } from '../../workers/checks/flaky.ts';
import { ownNames } from '../../workers/checks/installed-copies.ts';
import { firstBroken } from '../../workers/checks/ratchets/hold.ts';
import { mayHaveLost, ranNothing } from '../../workers/checks/reports/lost-tests.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Commit, FlakyTests } from '../../workers/protocol/jobs.ts';
import { describeProblem } from '../../workers/protocol/outcome-text.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { CheckFailure, Problem } from '../../workers/protocol/problems.ts';
import type { RatchetSpec, Readings } from '../../workers/protocol/ratchets.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Project } from '../project/project.ts';
import { BaseLint } from './base-lint.ts';
import { type BaseResult, BaseSuite, type Waiting } from './base-suite.ts';
import type { CheckRunner, Terms } from './check-runner.ts';
import { forgetPass, lastPass, recentPass, rememberPass } from './last-pass.ts';
import { TestRecord } from './test-record.ts';
import { TreeCache } from './tree-cache.ts';

const staleCache: Outcome = {
  reason: 'setup',
  message: 'On the target branch, the suite failed on the cached output of setup, and passed once setup had run again.',
};

const emptySuite: CheckFailure = { kind: 'check', check: 'suite', end: { kind: 'no_tests' }, excerpt: '' };

/** Knows how the target does on its own suite, lint and ratchets. Each tree is tested once a run, however many attempts ask. */
export class Baseline {
  readonly record: TestRecord;
  readonly lint: BaseLint;
  readonly #project: Project;
  readonly #run: string;
  readonly #suite: BaseSuite;
  readonly #results = new TreeCache<BaseResult>();
  readonly #readings = new TreeCache<Readings>();
  /** Looked for once a run, whatever the tree: it is the machine that has it. */
  readonly #usedCopy = new TreeCache<Outcome | undefined>();
  #named = false;
  /** The latest tree of the target that passed in this run. */
  #passed: { tree: string; tests?: TestReport } | undefined;

  constructor(project: Project, run: string, say: (text: string) => void, waiting?: Waiting) {
    this.lint = new BaseLint(project, run, say);
    this.#project = project;
    this.#run = run;
    this.record = new TestRecord(project.logs, run);
    this.#suite = new BaseSuite(project, run, this.record, waiting);
  }

  get flakyTests(): FlakyTests {
    return this.record.flakyTests(this.#named);
  }

  /** `lands`: whether this commit is the target, or is about to be. */
  notePassed(
    { commit, tree }: Commit,
    { batch = commit, tests }: { batch?: string; tests?: TestReport },
    lands: boolean,
  ): void {
    // The suite has not run on a batch's inner commits.
    if (batch !== commit) return;
    this.#results.set(tree, { reports: { suite: tests } });
    this.#suite.notePassed(tree);
    if (lands) this.#passed = { tree, tests };
  }

  /** For a base that has not been tested: whether these are all the tests that ran when the target last was. */
  hadNoMoreThan(tests: TestReport | undefined, base: Commit): boolean {
    const last = this.#results.has(base.tree) ? undefined : (this.#passed ?? lastPass(this.#project));
    return last !== undefined && Boolean(last.tests) === Boolean(tests) && !mayHaveLost(last.tests, tests);
  }

  /** Takes over what an earlier command found out about `tree`. Returns whether there was anything. */
  recall(tree: string): boolean {
    const result = recentPass(this.#project, tree);
    if (result) this.#results.set(tree, result);
    return result !== undefined;
  }

  /** Leaves the latest pass for the next command, unless the suite has failed since. */
  save(): void {
    if (this.#passed) rememberPass(this.#project, this.#passed.tree, this.#passed.tests);
  }

  noteMeasured(tree: string, readings: Readings): void {
    this.#readings.set(tree, readings);
  }

  async testsOn(base: Commit, checkRunner: CheckRunner<Terms>): Promise<TestReport | undefined> {
    return (await this.#result(base, checkRunner)).reports.suite;
  }

  /** Undefined if there are no ratchets. */
  async readingsOn(base: Commit, checkRunner: CheckRunner<Terms>): Promise<Readings | undefined> {
    const { ratchets } = this.#project.settings;
    if (!ratchets) return undefined;
    return this.#readings.get(base.tree, checkRunner.signal, (signal) => measure(base, ratchets, checkRunner, signal));
  }

  /** A red base, if that keeps this task from being judged on it. */
  async fault(base: Commit, checkRunner: CheckRunner<Terms>): Promise<Outcome | undefined> {
    const { failure, reports } = await this.#result(base, checkRunner);
    const problem = failure ?? (ranNothing(reports.suite) && !reports.suite?.ranScripts ? emptySuite : undefined);
    if (problem && !checkRunner.task.fixes_suite) return this.#red(base, problem);
    const shadowed = await this.#usedCopy.get('', checkRunner.signal, (signal) =>
      usedCopy(this.#project, base, checkRunner, signal),
    );
    return shadowed ?? this.ratchetFault(base, checkRunner);
  }

  /** A base on which a ratchet gives no number is red too: no change could be held to it. */
  async ratchetFault(base: Commit, checkRunner: CheckRunner<Terms>): Promise<Outcome | undefined> {
    if (checkRunner.task.fixes_suite) return undefined;
    const broken = firstBroken(this.#project.settings.ratchets ?? [], (await this.readingsOn(base, checkRunner)) ?? {});
    return broken && this.#red(base, broken);
  }

  /** Runs the suite once more, to see whether a test is steady. Returns what kept it from showing that, if anything. */
  async repeat(base: Commit, checkRunner: CheckRunner<Terms>, since: number): Promise<Outcome | undefined> {
    this.#results.forget(base.tree);
    return (await this.fault(base, checkRunner)) ?? this.#outageSince(base, since);
  }

  /**
   * Why checks that failed after `since`, on the awake clock, may not be the task's doing. The target is tested afresh:
   * a suite that was green can turn red with no commit, as when its database goes down.
   */
  async faultSince(
    base: Commit,
    checkRunner: CheckRunner<Terms>,
    { since, failure }: { since: number; failure?: CheckFailure },
  ): Promise<Outcome | undefined> {
    if (failure?.command !== undefined) {
      const message = `On the target branch too, ${describeProblem(failure)}, so the task is tried again without it.`;
      const failing = await this.lint.failingNow(base, checkRunner);
      return failing.includes(failure.command) ? { reason: 'base_red', message, excerpt: failure.excerpt } : undefined;
    }
    // A cache would hide a registry that is down.
    if (this.#project.settings.cache) {
      const request = { commit: base.commit, base: base.commit, cache: undefined, suite: 'true' };
      const problem = (await checkRunner.verify('base-setup', request)).failure;
      if (problem) return { reason: 'setup', problem, commit: base.commit };
    }
    this.#readings.forget(base.tree);
    const fault = await this.repeat(base, checkRunner, since);
    if (fault) return fault;
    if ((await this.#result(base, checkRunner)).staleCache) return staleCache;
    const isNewlyFlaky = failure?.ofSuite && testsIn(failure).every((name) => this.record.wasFoundAfter(name, since));
    return isNewlyFlaky ? { reason: 'base_red', problem: failure, commit: base.commit, recovered: true } : undefined;
  }

  #outageSince({ commit }: Commit, since: number): Outcome | undefined {
    const outage = this.#suite.lastOutage;
    if (!outage || outage.endedAt <= since) return undefined;
    return { reason: 'base_red', problem: outage.failure, commit, recovered: true };
  }

  async #result(base: Commit, checkRunner: CheckRunner<Terms>): Promise<BaseResult> {
    const test = async (signal: AbortSignal): Promise<BaseResult> => {
      this.#passed = undefined;
      forgetPass(this.#project);
      // Lint shares the suite's setup. Only a pass is believed from that one run.
      const lint = this.lint.knows(base.tree) ? undefined : this.lint.commands;
      const found = await this.#suite.test(base, checkRunner, signal, lint);
      if (found.lint?.length === 0) this.lint.note(base.tree, []);
      if (!found.failure) this.#passed = { tree: base.tree, tests: found.reports.suite };
      return found;
    };
    const result = await this.#results.get(base.tree, checkRunner.signal, test);
    this.#named ||= result.reports.suite !== undefined;
    return result;
  }

  #red({ commit }: Commit, problem: Problem): Outcome {
    this.#project.logs.addToJournal({ event: 'base_checked', run: this.#run, commit, green: false });
    return { reason: 'base_red', problem, commit };
  }
}

async function usedCopy(
  { stores, settings }: Project,
  { commit }: Commit,
  checkRunner: CheckRunner<Terms>,
  signal: AbortSignal,
): Promise<Outcome | undefined> {
  const names = await ownNames(stores.private, commit, settings.sandbox);
  if (!names) return undefined;
  const { failure, usedCopy } = await checkRunner.send(
    'base-copies',
    { does: 'find_copy', commit, base: commit, ownNames: names },
    signal,
  );
  if (failure) throw new Halt({ reason: 'setup', problem: failure, commit });
  if (!usedCopy) return undefined;
  const message =
    `The suite uses ${usedCopy.name} from ${usedCopy.path} and not from the checkout, so it would pass whatever a change does. ` +
    'Remove that copy, or have `setup` install the checkout where the suite finds it first. For Python: ' +
    '`setup: python3 -m venv ~/venv && ~/venv/bin/pip install -e . pytest`, and `suite: ~/venv/bin/pytest`.';
  return { reason: 'setup', message, final: true };
}

async function measure(
  { commit }: Commit,
  ratchets: RatchetSpec[],
  checkRunner: CheckRunner<Terms>,
  signal: AbortSignal,
): Promise<Readings> {
  const job = { does: 'measure', commit, base: commit, ratchets } as const;
  let result = await checkRunner.send('base-ratchets', job, signal);
  // Once more, so that one flaky run does not stop the night.
  if (firstBroken(ratchets, result.readings ?? {})) result = await checkRunner.send('base-ratchets', job, signal);
  if (result.failure) throw new Halt({ reason: 'setup', problem: result.failure, commit });
  return result.readings ?? {};
}
