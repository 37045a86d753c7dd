import { withBaseTests } from '../../workers/checks/base-tests/base-tests.ts';
import { failuresNeeded, isKnownFlaky, testsIn } from '../../workers/checks/flaky.ts';
import { apartFrom, lintFailure } from '../../workers/checks/lint/blame.ts';
import { takenSince } from '../../workers/checks/numbered-files.ts';
import { type Held, holdRatchets } from '../../workers/checks/ratchets/hold.ts';
import { lostTests } from '../../workers/checks/reports/lost-tests.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween, commitTree, mergeWork, overlay, type TreeEntry, type Work } from '../../workers/git/trees.ts';
import { awakeNow } from '../../workers/lib/clock.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Commit, VerifyResult } from '../../workers/protocol/jobs.ts';
import type { Failure } from '../../workers/protocol/outcomes.ts';
import type { CheckFailure } from '../../workers/protocol/problems.ts';
import type { Moves, Readings } from '../../workers/protocol/ratchets.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import { redactorOfProject } from '../project/copied-files.ts';
import { filtersOf } from '../project/filters/filters.ts';
import type { Project } from '../project/project.ts';
import { placedPaths } from '../tasks/task-schema.ts';
import type { Baseline } from './baseline.ts';
import type { CheckRunner, Request } from './check-runner.ts';
import type { Committer } from './committer.ts';
import type { LandingCommit } from './destination.ts';
import { mayRunInSetup, workRunsInSetup } from './runs-in-setup.ts';
import { type OldTests, testsLostSince } from './test-count.ts';
import { inDoubt, refuseUnrun } from './unrun-hidden.ts';

export type Merge = { landing: LandingCommit } | { conflicts: string[] };

/** What a clean run showed. */
export interface CleanRunResult {
  failure?: Failure;
  /** It passed only when it was repeated. */
  flaky?: true;
  /** Nothing ran now: the same tree has passed before. */
  isEarlier?: true;
  /** The suite's tests, if its output could be read. */
  tests?: TestReport;
  /** The commit that was tested, if that also holds other tasks' changes. */
  batch?: string;
  /** Whether it was also made with the base's tests. */
  withBaseTests: boolean;
  old: OldTests;
  /** The lint commands that failed on the commit, and whether all were run. Only its parent can tell which count. */
  lint?: { failures: CheckFailure[]; isWhole: boolean };
  /** What the ratchets gave on the commit and, once it is compared, how far that is from its parent. */
  readings?: Readings;
  ratchets?: Moves;
}

const reasons: Record<CheckFailure['check'], Failure['reason']> = {
  setup: 'setup_failed',
  test: 'clean_run_failed',
  hidden: 'hidden_failed',
  suite: 'clean_run_failed',
  lint: 'lint_failed',
};

export interface Change {
  work: Work;
  hidden: TreeEntry[];
  /** Gives the work and its hidden files as they go onto a commit, where that takes more than a merge. */
  onto?: (parent: string) => Promise<{ tree: string; conflicts: string[]; hidden?: TreeEntry[] }>;
  message: string;
  /** Those that failed in its first run and were excused there. */
  failedTests?: string[];
  /** Those that have both failed and passed with the work of earlier attempts. */
  suspects?: string[];
  /** The change is several tasks' together. Their own tests run apart, each on its own commit. */
  isBatch?: boolean;
  /** It has passed a clean run before, and a person has asked for it to land. */
  isApproved?: boolean;
}

/** Puts one change through its clean run. */
export class CleanRun {
  readonly work: Work;
  readonly checkRunner: CheckRunner;
  readonly isApproved: boolean;
  /** On the awake clock. */
  readonly began = awakeNow();
  /** Tests that have failed with this task's work, now or earlier, and that repeats have not cleared. */
  readonly suspects: Set<string>;
  /** Tests that have failed with this very change. If it lands, they are flaky. */
  readonly failedTests: Set<string>;
  readonly #project: Project;
  readonly #baseline: Baseline;
  readonly #committer: Committer;
  readonly #hidden: TreeEntry[];
  readonly #onto: NonNullable<Change['onto']>;
  /** The hidden files that have yet to be seen to run. */
  #unseen: TreeEntry[];
  readonly #message: string;
  readonly #isBatch: boolean;
  /** A batch has all its hidden files in place during `setup`. */
  #runsInSetup = false;
  /** The tests that failed in a batch because of this change or by chance, and the tree on which they did. */
  #failedInBatch: { tree?: string; tests: string[] } | undefined;
  /** The commit that repeats have cleared. It needs no further run on the same parent. */
  #cleared: { landing: LandingCommit; result: CleanRunResult } | undefined;

  constructor(
    context: { project: Project; baseline: Baseline; committer: Committer },
    checkRunner: CheckRunner,
    { work, hidden, onto, message, failedTests = [], suspects = [], isBatch = false, isApproved = false }: Change,
  ) {
    this.#project = context.project;
    this.#baseline = context.baseline;
    this.#committer = context.committer;
    this.checkRunner = checkRunner;
    this.work = work;
    this.#hidden = hidden;
    this.#onto = onto ?? ((parent) => mergeWork(context.project.stores, work, parent));
    this.#unseen = isBatch ? [] : inDoubt(checkRunner.task, hidden);
    this.#message = message;
    this.#isBatch = isBatch;
    this.isApproved = isApproved;
    this.failedTests = new Set(failedTests);
    this.suspects = new Set([...failedTests, ...suspects]);
  }

  get hasSuspects(): boolean {
    for (const name of this.suspects) if (this.#baseline.record.isFlaky(name)) this.suspects.delete(name);
    return this.suspects.size > 0;
  }

  noteFailed(tests: string[]): void {
    for (const name of tests) for (const names of [this.failedTests, this.suspects]) names.add(name);
  }

  /** One lucky run must not land it. Yet a pass shows those tests to be flaky only if it is on the same tree. */
  noteFailedInBatch(tree: string | undefined, tests: string[]): void {
    this.#failedInBatch = { tree, tests };
    for (const name of tests) this.suspects.add(name);
  }

  clear(landing: LandingCommit, result: CleanRunResult): undefined {
    this.suspects.clear();
    this.#cleared = { landing, result };
  }

  /** Before it joins the merge queue. */
  async prepare(): Promise<void> {
    const mayShare = this.isApproved || (this.#project.settings.batch ?? 1) > 1;
    this.#runsInSetup = mayShare && (await workRunsInSetup(this.#project, this.work));
  }

  /** A change that is in doubt, or whose task changes the rules of a clean run, has one to itself. */
  get canShare(): boolean {
    const { may_change, repeat, fixes_suite, limits, test, given, hidden } = this.checkRunner.task;
    // Only the suite would run these files, and in a batch it does not run on each commit.
    if ((hidden && !hidden.test) || this.#unseen.length > 0 || (given.length > 0 && !test)) return false;
    const hasOwnRules = may_change.length > 0 || repeat !== undefined || fixes_suite || limits.check_time !== undefined;
    return !hasOwnRules && !this.#runsInSetup && !this.hasSuspects && !this.#cleared;
  }

  get hasHiddenFiles(): boolean {
    return this.#hidden.length > 0;
  }

  /** The very commit that would follow `parent`, hidden files included. */
  async merge(parent: string): Promise<Merge> {
    if (this.#cleared?.landing.parent === parent) return { landing: this.#cleared.landing };
    const { stores } = this.#project;
    const merged = await this.#onto(parent);
    merged.conflicts.push(...(await takenSince(stores.private, this.work, parent)));
    if (merged.conflicts.length > 0) return { conflicts: merged.conflicts };
    const tree = await overlay(stores, merged.tree, merged.hidden ?? this.#hidden);
    const message = (await redactorOfProject(this.#project))(this.#message);
    const commit = await this.#committer.commit(tree, parent, message);
    // As after a conflict, the next attempt carries the work over, which puts these files through their filters.
    const conflicts = (await filtersOf(this.#project).unfilteredIn(commit, parent)).map(readablePath);
    return conflicts.length > 0 ? { conflicts } : { landing: { commit, tree, parent, message } };
  }

  /** Tests the commit and measures its ratchets. `tip` is a commit of the target. */
  async run(landing: LandingCommit, tip: string, signal?: AbortSignal): Promise<CleanRunResult> {
    if (this.#cleared?.landing === landing) return this.#cleared.result;
    if (this.#failedInBatch?.tree === landing.tree) this.noteFailed(this.#failedInBatch.tests.splice(0));
    const result = await this.#test(landing, { base: tip, ...(!this.#isBatch && this.#ownTests) }, signal);
    const { ratchets } = this.#project.settings;
    if (result.failure || !ratchets) return result;
    const request = { does: 'measure', commit: landing.commit, base: tip, ratchets } as const;
    const { failure, readings = {} } = await this.checkRunner.send('ratchets', request, signal);
    return { ...result, readings, failure: failure && failureOfCheck(failure) };
  }

  /** What a batch's run leaves out: the task's own tests, on the task's own commit. Returns how they failed, if they did. */
  async runOwnTests(landing: LandingCommit, tip: string, signal: AbortSignal): Promise<Failure | undefined> {
    return (await this.#test(landing, { base: tip, ...this.#ownTests, withoutSuite: true }, signal)).failure;
  }

  /** The task's test, and the suite if asked, on a commit that has no hidden files. An agent may read what they print. */
  async runVisible(
    commit: string,
    tip: string,
    withSuite: boolean,
  ): Promise<{ failure?: Failure; tests?: TestReport }> {
    const request = { commit, base: tip, test: this.checkRunner.task.test, withoutSuite: !withSuite };
    const { failure, reports } = await this.#pastFlakyTests('without-hidden', request);
    return { failure: failure && failureOfCheck(failure), tests: reports.suite };
  }

  get #ownTests(): Pick<Request, 'test' | 'hidden'> {
    const { test, hidden } = this.checkRunner.task;
    return { test, hidden: hidden?.test };
  }

  /** Adds the questions that compare it with `parent`. Only now are that commit's own numbers known. */
  async compare(result: CleanRunResult, landing: LandingCommit, parent: Commit): Promise<CleanRunResult> {
    if (result.failure || result === this.#cleared?.result) return result;
    const parts = { project: this.#project, baseline: this.#baseline, checkRunner: this.checkRunner };
    // Its own base has shown that it loses no test. That spares a run of the suite on a target that has moved since.
    const isCounted = this.isApproved && this.#baseline.hadNoMoreThan(result.old.tests, parent);
    const lost = !isCounted && (await testsLostSince(parts, parent, landing, result.old));
    if (lost) return { ...result, failure: { reason: 'tampered', problem: lost } };
    const failure = result.lint && (await this.#lintFailure(result.lint.failures, landing, parent));
    if (failure) return { ...result, failure };
    if (!result.readings) return result;
    const { moves, problem } = await compareRatchets(parts, { ...landing, readings: result.readings }, parent);
    return { ...result, ratchets: moves, failure: problem && { reason: 'ratchet', problem } };
  }

  /** A command that fails on the parent too is not this change's to answer for. */
  async #lintFailure(failures: CheckFailure[], landing: LandingCommit, parent: Commit): Promise<Failure | undefined> {
    const { checkRunner } = this;
    const { lint } = this.#baseline;
    const owed = apartFrom(failures, failures.length > 0 ? await lint.failingNow(parent, checkRunner) : []);
    if (owed.length === 0) lint.note(landing.tree, failures);
    const request = { base: parent.commit, lint: lint.commands, withoutSuite: true };
    return lintFailure(this.#project.stores, owed, {
      parent: parent.commit,
      commit: landing.commit,
      // Only a change's own clean run can end its task.
      placed: this.#isBatch ? [] : placedPaths(checkRunner.task),
      lint: async (commit) => (await checkRunner.verify('lint', { ...request, commit })).lint,
    });
  }

  /** Whether the whole clean run passes on the base that the change was written for. */
  async passesWhereWritten(tip: string): Promise<boolean> {
    const { base } = this.work;
    const merge = await this.merge(base);
    if ('conflicts' in merge) return false;
    const tree = await this.#project.stores.private.text(['rev-parse', `${base}^{tree}`]);
    const result = await this.compare(await this.run(merge.landing, tip), merge.landing, { commit: base, tree });
    return !result.failure;
  }

  /** Runs the checks on the commit, and again with the base's tests if it touches them. */
  async #test(landing: LandingCommit, request: Omit<Request, 'commit'>, signal?: AbortSignal): Promise<CleanRunResult> {
    const { task } = this.checkRunner;
    const kind = request.withoutSuite ? 'own-tests' : 'clean-run';
    const commands = request.withoutSuite ? undefined : this.#baseline.lint.commands;
    const restoring = this.#withBaseTests(landing);
    const run = async (): Promise<VerifyResult> => {
      const job = { ...request, commit: landing.commit };
      // A change that has passed the hidden tests gains nothing from seeing them.
      const withheld = await this.#keptFromSetup(landing, restoring);
      const first = withheld && (await this.#pastFlakyTests(kind, { ...job, withheld }, signal));
      return first?.failure ? first : this.#pastFlakyTests(kind, { ...job, lint: commands }, signal);
    };
    const [{ failure, reports, lint: failures }, restored] = await Promise.all([run(), restoring]);
    const tests = reports.suite;
    const lint = failures && { failures, isWhole: commands?.length === this.#project.settings.lint?.length };
    const result = { tests, lint, old: { commit: landing.commit, tests }, withBaseTests: restored !== undefined };
    if (failure) return { ...result, failure: failureOfCheck(failure) };
    const passed = { request: { ...request, commit: landing.commit }, reports };
    await refuseUnrun(this.#project, this.#unseen, passed, (...run) => this.#pastFlakyTests(...run, signal));
    this.#unseen = [];
    if (!restored) return result;

    const test = restored.lacksOwnTests ? undefined : request.test;
    const job = { ...request, test, commit: restored.commit, testMayBeMissing: true, repeat: undefined };
    let old = await this.#pastFlakyTests('base-tests', job, signal);
    // The task is to fix a flaky test, so that test as it was need only pass once.
    for (let runs = 1; old.failure && runs < (task.repeat ?? 0); runs += 1)
      old = await this.checkRunner.verify('base-tests', job, signal);
    const lost = lostTests(old.reports.suite, reports.suite);
    if (!old.failure)
      return {
        ...result,
        old: { commit: restored.commit, tests: old.reports.suite },
        failure: lost && { reason: 'tampered', problem: lost },
      };
    const problem = {
      kind: 'base_tests',
      paths: restored.paths,
      failure: old.failure,
      excerpt: old.failure.excerpt,
    } as const;
    return { ...result, failure: { reason: 'tampered', problem } };
  }

  /** The hidden files, if the change has code that may run while `setup` is online. */
  async #keptFromSetup(
    { parent, commit }: LandingCommit,
    restoring: Promise<{ paths: string[] } | undefined>,
  ): Promise<string[] | undefined> {
    const { stores, settings } = this.#project;
    if (!this.hasHiddenFiles || !settings.setup) return undefined;
    const changes = await changesBetween(stores.private, parent, commit);
    const runs = mayRunInSetup(changes, (await restoring)?.paths ?? [], settings.test_files);
    return runs ? this.#hidden.map(({ path }) => path) : undefined;
  }

  /** A test that is known to be flaky gets as many runs as its record calls for, each on a fresh checkout. */
  async #pastFlakyTests(...run: Parameters<CheckRunner['verify']>): Promise<VerifyResult> {
    const failures: string[][] = [];
    for (;;) {
      const result = await this.checkRunner.verify(...run);
      const { failure } = result;
      const flaky = this.#baseline.flakyTests;
      if (!failure) {
        for (const tests of failures) this.#baseline.record.noteFlaked(tests);
        for (const name of failures.flat()) this.failedTests.add(name);
      }
      if (!failure || !isKnownFlaky(failure, flaky)) return result;
      if (failures.push(testsIn(failure)) >= failuresNeeded(failure, flaky, undefined)) return result;
    }
  }

  async #withBaseTests({
    commit: changed,
    parent,
    tree,
  }: LandingCommit): Promise<{ commit: string; paths: string[]; lacksOwnTests: boolean } | undefined> {
    const { stores, settings } = this.#project;
    const { task } = this.checkRunner;
    const changes = await changesBetween(stores.private, parent, changed);
    const found = await withBaseTests(stores, {
      tree,
      changes,
      extra: settings.test_files,
      exempt: task.may_change,
      keep: placedPaths(task),
      hidden: task.hidden?.files.map(({ to }) => to),
      commands: { setup: settings.setup, suite: settings.suite, test: task.test ?? settings.suite },
    });
    if (!found) return undefined;
    const commit = await commitTree(stores.private, found.tree, parent, "The change, with the base's tests");
    return { commit, paths: found.restored, lacksOwnTests: found.lacksOwnTests };
  }
}

function failureOfCheck(problem: CheckFailure): Failure {
  return { reason: reasons[problem.check], problem };
}

/** Holds the very commit that would land, which has been measured, to the numbers of its real parent. */
async function compareRatchets(
  { project, baseline, checkRunner }: { project: Project; baseline: Baseline; checkRunner: CheckRunner },
  change: Commit & { readings: Readings },
  parent: Commit,
): Promise<Held> {
  const fault = await baseline.ratchetFault(parent, checkRunner);
  if (fault) throw new Halt(fault);
  const held = await holdRatchets(project.stores, {
    ratchets: project.settings.ratchets ?? [],
    parent: { commit: parent.commit, readings: (await baseline.readingsOn(parent, checkRunner)) ?? {} },
    change,
    placed: placedPaths(checkRunner.task),
    measure: async (commit, ratchets) =>
      (await checkRunner.send('ratchets', { does: 'measure', commit, base: parent.commit, ratchets })).readings ?? {},
  });
  if (!held.problem) baseline.noteMeasured(change.tree, change.readings);
  return held;
}
