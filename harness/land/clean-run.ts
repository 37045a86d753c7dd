import { withBaseTests } from '../../workers/checks/base-tests/base-tests.ts';
import { describeFailure } from '../../workers/checks/checks.ts';
import { type Held, holdRatchets } from '../../workers/checks/ratchets/hold.ts';
import { lostTests } from '../../workers/checks/reports/lost-tests.ts';
import { changesBetween, commitTree, mergeWork, overlay, type TreeEntry, type Work } from '../../workers/git/trees.ts';
import type { CheckFailure, Commit } from '../../workers/protocol/jobs.ts';
import type { Reason } from '../../workers/protocol/outcomes.ts';
import { Halt } from '../../workers/protocol/outcomes.ts';
import type { Moves, Readings } from '../../workers/protocol/ratchets.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Project } from '../project/project.ts';
import { placedPaths } from '../tasks/task-schema.ts';
import type { Baseline } from './baseline.ts';
import type { CheckRunner } from './check-runner.ts';
import type { Committer } from './committer.ts';
import type { LandingCommit } from './destination.ts';
import { type OldTests, testsLostSince } from './test-count.ts';

export type Merge = { candidate: LandingCommit } | { conflicts: string[] };

export interface CleanRunFailure {
  reason: Reason<'failed'>;
  /** Completes "In a clean checkout …". */
  what: string;
  excerpt?: string;
  /** For a ratchet that did not hold. */
  ratchets?: Moves;
}

/** What a clean run showed. */
export interface CleanRunResult {
  shortfall?: CleanRunFailure;
  /** The suite's tests, if its output could be read. */
  tests?: TestReport;
  /** Whether it was also made with the base's tests. */
  withBaseTests: boolean;
  old: OldTests;
  /** What the ratchets gave on the candidate and, once it is compared, how far that is from its parent. */
  readings?: Readings;
  ratchets?: Moves;
}

const reasons: Record<CheckFailure['check'], Reason<'failed'>> = {
  setup: 'setup_failed',
  test: 'clean_run_failed',
  hidden: 'hidden_failed',
  suite: 'clean_run_failed',
};

const pathsNamed = 5;

/** Puts one change through its clean run. */
export class CleanRun {
  readonly work: Work;
  readonly checkRunner: CheckRunner;
  readonly #project: Project;
  readonly #baseline: Baseline;
  readonly #committer: Committer;
  readonly #hidden: TreeEntry[];
  readonly #message: string;

  constructor(
    context: { project: Project; baseline: Baseline; committer: Committer },
    checkRunner: CheckRunner,
    { work, hidden, message }: { work: Work; hidden: TreeEntry[]; message: string },
  ) {
    this.#project = context.project;
    this.#baseline = context.baseline;
    this.#committer = context.committer;
    this.checkRunner = checkRunner;
    this.work = work;
    this.#hidden = hidden;
    this.#message = message;
  }

  get hasHiddenFiles(): boolean {
    return this.#hidden.length > 0;
  }

  /** The very commit that would follow `parent`, hidden files included. */
  async merge(parent: string): Promise<Merge> {
    const { stores } = this.#project;
    const merged = await mergeWork(stores.private, this.work, parent);
    if (merged.conflicts.length > 0) return { conflicts: merged.conflicts };
    const tree = await overlay(stores, merged.tree, this.#hidden);
    const message = this.#message;
    return { candidate: { commit: await this.#committer.commit(tree, parent, message), tree, parent, message } };
  }

  /** Tests the candidate and measures its ratchets. `tip` is a commit of the target. */
  async run(candidate: LandingCommit, tip: string, signal?: AbortSignal): Promise<CleanRunResult> {
    const proof = await this.#test(candidate, tip, signal);
    const { ratchets } = this.#project.settings;
    if (proof.shortfall || !ratchets) return proof;
    const order = { commit: candidate.commit, base: tip, ratchets };
    const { failure, readings = {} } = await this.checkRunner.verify('ratchets', order, signal);
    return { ...proof, readings, shortfall: failure && shortfallOf(failure) };
  }

  /** Adds the questions that compare it with `parent`. Only now are that commit's own numbers known. */
  async compare(proof: CleanRunResult, candidate: LandingCommit, parent: Commit): Promise<CleanRunResult> {
    if (proof.shortfall) return proof;
    const parts = { project: this.#project, baseline: this.#baseline, checkRunner: this.checkRunner };
    const lost = await testsLostSince(parts, parent, candidate, proof.old);
    if (lost) return { ...proof, shortfall: vanished(lost) };
    if (!proof.readings) return proof;
    const { moves, slip } = await proveRatchets(parts, { ...candidate, readings: proof.readings }, parent);
    return { ...proof, ratchets: moves, shortfall: slip && { reason: 'ratchet', ...slip, ratchets: moves } };
  }

  /** Whether the whole clean run passes on the base that the change was written for. */
  async passesWhereWritten(tip: string): Promise<boolean> {
    const { base } = this.work;
    const merge = await this.merge(base);
    if ('conflicts' in merge) return false;
    const tree = await this.#project.stores.private.text(['rev-parse', `${base}^{tree}`]);
    const proof = await this.compare(await this.run(merge.candidate, tip), merge.candidate, { commit: base, tree });
    return !proof.shortfall;
  }

  /** Runs the checks on the candidate, and again with the base's tests if it touches them. */
  async #test(candidate: LandingCommit, tip: string, signal?: AbortSignal): Promise<CleanRunResult> {
    const { task } = this.checkRunner;
    const order = { base: tip, test: task.test, hidden: task.hidden?.test };
    const [{ failure, reports }, judged] = await Promise.all([
      this.checkRunner.verify('clean-run', { ...order, commit: candidate.commit }, signal),
      this.#withBaseTests(candidate),
    ]);
    const tests = reports.suite;
    const proof = { tests, old: { commit: candidate.commit, tests }, withBaseTests: judged !== undefined };
    if (failure) return { ...proof, shortfall: shortfallOf(failure) };
    if (!judged) return proof;

    const job = { ...order, commit: judged.commit, testMayBeMissing: true };
    const old = await this.checkRunner.verify('base-tests', job, signal);
    const lost = lostTests(old.reports.suite, reports.suite);
    if (!old.failure)
      return { ...proof, old: { commit: judged.commit, tests: old.reports.suite }, shortfall: vanished(lost) };
    const paths = `${judged.restored.slice(0, pathsNamed).join(', ')}${judged.restored.length > pathsNamed ? ' and more' : ''}`;
    const what = `with ${paths} as the base had it, ${describeFailure(old.failure)}. Only a task that lists a test under may_change may alter what it checks`;
    return { ...proof, shortfall: { reason: 'tampered', what, excerpt: old.failure.excerpt } };
  }

  async #withBaseTests({ parent, tree }: LandingCommit): Promise<{ commit: string; restored: string[] } | undefined> {
    const { stores, settings } = this.#project;
    const { task } = this.checkRunner;
    const changes = await changesBetween(stores.private, parent, tree);
    const found = await withBaseTests(stores, {
      tree,
      changes,
      extra: settings.test_files,
      exempt: task.may_change,
      keep: placedPaths(task),
      commands: { setup: settings.setup, suite: settings.suite, test: task.test },
    });
    if (!found) return undefined;
    const commit = await commitTree(stores.private, found.tree, parent, "The change, with the base's tests");
    return { commit, restored: found.restored };
  }
}

function shortfallOf(failure: CheckFailure): CleanRunFailure {
  return { reason: reasons[failure.check], what: describeFailure(failure), excerpt: failure.excerpt };
}

function vanished(sentence: string | undefined): CleanRunFailure | undefined {
  return sentence ? { reason: 'tampered', what: `tests went missing. ${sentence.replace(/\.$/, '')}` } : undefined;
}

/** Holds the very commit that would land, which has been measured, to the numbers of its real parent. */
async function proveRatchets(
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
      (await checkRunner.verify('ratchets', { commit, base: parent.commit, ratchets })).readings ?? {},
  });
  if (!held.slip) baseline.noteMeasured(change.tree, change.readings);
  return held;
}
