import { withBaseTests } from '../../workers/checks/base-tests/base-tests.ts';
import { is } from '../../workers/checks/base-tests/defaults.ts';
import { describeFailure } from '../../workers/checks/checks.ts';
import { isPresent } from '../../workers/checks/guards/blobs.ts';
import { matcher } from '../../workers/checks/guards/globs.ts';
import { lostTests, mayHaveLost } from '../../workers/checks/reports/lost-tests.ts';
import { readablePath } from '../../workers/git/paths.ts';
import {
  type Change,
  changesBetween,
  commitTree,
  type Entry,
  mergeWork,
  overlay,
  type Work,
} from '../../workers/git/trees.ts';
import type { CheckFailure, Commit, VerifyResult } from '../../workers/protocol/jobs.ts';
import type { Reason } from '../../workers/protocol/outcomes.ts';
import type { Moves, Readings } from '../../workers/protocol/ratchets.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Project } from '../queue/project.ts';
import { filesOf } from '../queue/task-schema.ts';
import type { Baseline } from './baseline.ts';
import type { Committer } from './committer.ts';
import type { Candidate } from './destination.ts';
import { proveRatchets } from './prove-ratchets.ts';
import type { Verifier } from './verifier.ts';

export type Merge = { candidate: Candidate } | { conflicts: string[] };

export interface Shortfall {
  reason: Reason<'failed'>;
  /** Completes "In a clean checkout …". */
  what: string;
  excerpt?: string;
  /** For a ratchet that did not hold. */
  ratchets?: Moves;
}

/** What a clean run showed. */
export interface Proof {
  shortfall?: Shortfall;
  /** The suite's tests, if its output could be read. */
  tests?: TestReport;
  /** Whether it was also made with the base's tests. */
  withBaseTests: boolean;
  /** The commit and the tests of that run, or else of the candidate. The agent's new tests are not among them. */
  old: { commit: string; tests?: TestReport };
  /** What the ratchets gave on the candidate and, once it is counted, how far that is from its parent. */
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
export class Prover {
  readonly work: Work;
  readonly verifier: Verifier;
  readonly #project: Project;
  readonly #baseline: Baseline;
  readonly #committer: Committer;
  readonly #hidden: Entry[];
  readonly #message: string;

  constructor(
    night: { project: Project; baseline: Baseline; committer: Committer },
    verifier: Verifier,
    { work, hidden, message }: { work: Work; hidden: Entry[]; message: string },
  ) {
    this.#project = night.project;
    this.#baseline = night.baseline;
    this.#committer = night.committer;
    this.verifier = verifier;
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
  async run(candidate: Candidate, tip: string, signal?: AbortSignal): Promise<Proof> {
    const proof = await this.#test(candidate, tip, signal);
    const { ratchets } = this.#project.settings;
    if (proof.shortfall || !ratchets) return proof;
    const order = { commit: candidate.commit, base: tip, ratchets };
    const { failure, readings = {} } = await this.verifier.verify('ratchets', order, signal);
    return { ...proof, readings, shortfall: failure && shortfallOf(failure) };
  }

  /** Adds the questions that compare it with `parent`. Only now are that commit's own numbers known. */
  async counted(run: Proof, candidate: Candidate, parent: Commit): Promise<Proof> {
    const proof = await this.#countTests(run, candidate, parent);
    if (proof.shortfall || !proof.readings) return proof;
    const night = { project: this.#project, baseline: this.#baseline, verifier: this.verifier };
    const { moves, slip } = await proveRatchets(night, { ...candidate, readings: proof.readings }, parent);
    return { ...proof, ratchets: moves, shortfall: slip && { reason: 'ratchet', ...slip, ratchets: moves } };
  }

  /** Runs the checks on the candidate, and again with the base's tests if it touches them. */
  async #test(candidate: Candidate, tip: string, signal?: AbortSignal): Promise<Proof> {
    const { task } = this.verifier;
    const [{ failure, reports }, judged] = await Promise.all([
      this.verifier.verify(
        'clean-run',
        { commit: candidate.commit, base: tip, test: task.test, hidden: task.hidden?.test },
        signal,
      ),
      this.#withBaseTests(candidate),
    ]);
    const tests = reports.suite;
    const proof = { tests, old: { commit: candidate.commit, tests }, withBaseTests: judged !== undefined };
    if (failure) return { ...proof, shortfall: shortfallOf(failure) };
    if (!judged) return proof;

    const job = {
      commit: judged.commit,
      base: tip,
      test: task.test,
      testMayBeMissing: true,
      hidden: task.hidden?.test,
    };
    const old = await this.verifier.verify('base-tests', job, signal);
    const lost = lostTests(old.reports.suite, reports.suite);
    if (!old.failure)
      return { ...proof, old: { commit: judged.commit, tests: old.reports.suite }, shortfall: vanished(lost) };
    const paths = `${judged.restored.slice(0, pathsNamed).join(', ')}${judged.restored.length > pathsNamed ? ' and more' : ''}`;
    const what = `with ${paths} as the base had it, ${describeFailure(old.failure)}. Only a task that lists a test under may_change may alter what it checks`;
    return { ...proof, shortfall: { reason: 'tampered', what, excerpt: old.failure.excerpt } };
  }

  /** Do the tests that ran on `parent` still run? */
  async #countTests(proof: Proof, candidate: Candidate, parent: Commit): Promise<Proof> {
    if (proof.shortfall) return proof;
    const { old } = proof;
    const before = await this.#baseline.testsOn(parent, this.verifier);
    if (!mayHaveLost(before, old.tests)) return proof;

    // Like with like: both sides get the task's own changes to tests, and neither gets a new test file.
    const allowed = (await this.#allowedChanges(candidate)).filter((change) => !isNewTest(change));
    const added = (await changesBetween(this.#project.stores.private, parent.tree, old.commit)).filter(isNewTest);
    const replaced = allowed.map(({ path, after }) => ({ path, ...after }));
    const removed = added.map(({ path, before }) => ({ path, ...before }));
    const owed = await this.#suiteWith('owed-tests', parent.commit, replaced, parent);
    const left = await this.#suiteWith('old-tests', old.commit, removed, parent);
    // The remaining tests may need one of those files, and then say nothing without it.
    const after = left && !left.failure ? left.reports.suite : old.tests;
    return { ...proof, shortfall: vanished(lostTests(owed ? owed.reports.suite : before, after)) };
  }

  /** Whether the whole clean run passes on the base that the change was written for. */
  async passesWhereWritten(tip: string): Promise<boolean> {
    const { base } = this.work;
    const merge = await this.merge(base);
    if ('conflicts' in merge) return false;
    const tree = await this.#project.stores.private.text(['rev-parse', `${base}^{tree}`]);
    const proof = await this.counted(await this.run(merge.candidate, tip), merge.candidate, { commit: base, tree });
    return !proof.shortfall;
  }

  async #withBaseTests({ parent, tree }: Candidate): Promise<{ commit: string; restored: string[] } | undefined> {
    const { stores, settings } = this.#project;
    const { task } = this.verifier;
    const changes = await changesBetween(stores.private, parent, tree);
    const found = await withBaseTests(stores, {
      ...{ tree, changes, extra: settings.test_files, exempt: task.may_change, keep: this.#placed() },
      commands: { setup: settings.setup, suite: settings.suite, test: task.test },
    });
    return (
      found && {
        restored: found.restored,
        commit: await commitTree(stores.private, found.tree, parent, "The change, with the base's tests"),
      }
    );
  }

  /** The suite on `commit` with these entries laid over it, if there are any. `parent` is a commit of the target. */
  async #suiteWith(kind: string, commit: string, entries: Entry[], parent: Commit): Promise<VerifyResult | undefined> {
    if (entries.length === 0) return undefined;
    const { stores } = this.#project;
    const tree = await overlay(stores, commit, entries);
    const counted = await commitTree(stores.private, tree, parent.commit, 'For counting tests');
    return this.verifier.verify(kind, { commit: counted, base: parent.commit });
  }

  async #allowedChanges({ parent, tree }: Candidate): Promise<Change[]> {
    const mayChange = matcher(this.verifier.task.may_change);
    const changes = await changesBetween(this.#project.stores.private, parent, tree);
    return changes.filter(({ path }) => mayChange(readablePath(path)) || this.#placed().includes(readablePath(path)));
  }

  /** The user's own files, given or hidden. */
  #placed(): string[] {
    return filesOf(this.verifier.task).map(({ to }) => to);
  }
}

function shortfallOf(failure: CheckFailure): Shortfall {
  return { reason: reasons[failure.check], what: describeFailure(failure), excerpt: failure.excerpt };
}

function isNewTest({ path, before }: Change): boolean {
  const name = readablePath(path);
  return !isPresent(before) && (is.testCase(name) || is.support(name)) && !is.declared(name) && !is.product(name);
}

function vanished(sentence: string | undefined): Shortfall | undefined {
  return sentence ? { reason: 'tampered', what: `tests went missing. ${sentence.replace(/\.$/, '')}` } : undefined;
}
