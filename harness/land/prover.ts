import { withBaseTests } from '../../workers/checks/base-tests/base-tests.ts';
import { describeFailure } from '../../workers/checks/checks.ts';
import { lostTests } from '../../workers/checks/reports/lost-tests.ts';
import { changesBetween, commitTree, type Entry, mergeWork, overlay, type Work } from '../../workers/git/trees.ts';
import type { CheckFailure, Commit } from '../../workers/protocol/jobs.ts';
import type { Reason } from '../../workers/protocol/outcomes.ts';
import type { Moves, Readings } from '../../workers/protocol/ratchets.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Project } from '../queue/project.ts';
import { placedPaths } from '../queue/task-schema.ts';
import type { Baseline } from './baseline.ts';
import type { Committer } from './committer.ts';
import type { Candidate } from './destination.ts';
import { proveRatchets } from './prove-ratchets.ts';
import { type OldTests, testsLostSince } from './prove-tests.ts';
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
  async compare(proof: Proof, candidate: Candidate, parent: Commit): Promise<Proof> {
    if (proof.shortfall) return proof;
    const parts = { project: this.#project, baseline: this.#baseline, verifier: this.verifier };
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
  async #test(candidate: Candidate, tip: string, signal?: AbortSignal): Promise<Proof> {
    const { task } = this.verifier;
    const order = { base: tip, test: task.test, hidden: task.hidden?.test };
    const [{ failure, reports }, judged] = await Promise.all([
      this.verifier.verify('clean-run', { ...order, commit: candidate.commit }, signal),
      this.#withBaseTests(candidate),
    ]);
    const tests = reports.suite;
    const proof = { tests, old: { commit: candidate.commit, tests }, withBaseTests: judged !== undefined };
    if (failure) return { ...proof, shortfall: shortfallOf(failure) };
    if (!judged) return proof;

    const job = { ...order, commit: judged.commit, testMayBeMissing: true };
    const old = await this.verifier.verify('base-tests', job, signal);
    const lost = lostTests(old.reports.suite, reports.suite);
    if (!old.failure)
      return { ...proof, old: { commit: judged.commit, tests: old.reports.suite }, shortfall: vanished(lost) };
    const paths = `${judged.restored.slice(0, pathsNamed).join(', ')}${judged.restored.length > pathsNamed ? ' and more' : ''}`;
    const what = `with ${paths} as the base had it, ${describeFailure(old.failure)}. Only a task that lists a test under may_change may alter what it checks`;
    return { ...proof, shortfall: { reason: 'tampered', what, excerpt: old.failure.excerpt } };
  }

  async #withBaseTests({ parent, tree }: Candidate): Promise<{ commit: string; restored: string[] } | undefined> {
    const { stores, settings } = this.#project;
    const { task } = this.verifier;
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

function shortfallOf(failure: CheckFailure): Shortfall {
  return { reason: reasons[failure.check], what: describeFailure(failure), excerpt: failure.excerpt };
}

function vanished(sentence: string | undefined): Shortfall | undefined {
  return sentence ? { reason: 'tampered', what: `tests went missing. ${sentence.replace(/\.$/, '')}` } : undefined;
}
