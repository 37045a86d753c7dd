import { falseCitations } from '../../checks/guards/citations.ts';
import { guard } from '../../checks/guards/guards.ts';
import { guardInstruments } from '../../checks/ratchets/instruments.ts';
import { lostTests } from '../../checks/reports/lost-tests.ts';
import { unresolvedFiles } from '../../git/trees.ts';
import type { VerifyResult } from '../../protocol/jobs.ts';
import { type Ending, ending } from '../../protocol/outcomes.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import { describeIn } from './failures.ts';
import { judgeRatchets } from './judge-ratchets.ts';
import { judgeReview } from './judge-review.ts';
import type { Scene } from './scene.ts';

interface Closing {
  /** What the agent said last. */
  words: string;
  /** Whether a round is left in which it could correct them. */
  mayAsk: boolean;
}

/** Judges the work where it was done, plain code first. What it finds goes back to the agent as a repair round. */
export class Judge {
  readonly #scene: Scene;
  /** What the task's test ran before the change. */
  readonly #before: TestReport | undefined;
  #hasAsked = false;
  /** The closing words that the last verdict asked about, when that was all it found. */
  queried: string | undefined;
  /** Of the latest first run. */
  reports: VerifyResult['reports'] = {};
  /** The remark on the latest closing words. */
  #mark: string | undefined;

  constructor(scene: Scene, before: TestReport | undefined) {
    this.#scene = scene;
    this.#before = before;
  }

  async verdict(closing: Closing): Promise<Ending | undefined> {
    const { workspace, result, enter } = this.#scene;
    enter('first_run');
    this.queried = undefined;
    result.ratchets = undefined;
    const { work } = workspace;
    if (!work) {
      // Its words are all that can say why.
      const words = this.#scene.checkout.redact(closing.words) || undefined;
      return ending('failed', 'no_changes', 'The agent changed nothing, or only files that git ignores.', words);
    }
    const failure =
      (await this.#guards(work)) ??
      (await this.#firstRun()) ??
      (await judgeRatchets(this.#scene, work)) ??
      (await this.#citations(work, closing)) ??
      (await judgeReview(this.#scene, work));
    if (failure) await workspace.undoCheckOutput();
    return failure;
  }

  async #guards(work: string): Promise<Ending | undefined> {
    const { worker, job, checkout } = this.#scene;
    const unresolved = job.carried ? await unresolvedFiles(worker.stores.private, job.start.commit, work) : [];
    if (unresolved.length > 0)
      return ending('superseded', 'conflict', `Conflict markers are still in ${unresolved.join(', ')}.`);
    const change = { from: job.start.commit, to: work, mayChange: job.task.may_change };
    return (
      (await guard(worker.stores, { ...change, protect: job.protect, redact: checkout.redact })) ??
      guardInstruments(worker.stores.private, job.ratchets ?? [], change)
    );
  }

  async #firstRun(): Promise<Ending | undefined> {
    const { job, checkout, result, signal } = this.#scene;
    const commands = { test: job.task.test, suite: job.workspace_suite ? job.suite : undefined };
    const { failure, reports } = await checkout.checks(`first-run-${result.rounds}`, signal).inOrder(commands);
    this.reports = reports;
    result.tests = reports[failure?.check ?? 'suite'];
    if (failure) {
      const reason = failure.check === 'test' ? 'test_failed' : 'suite_failed';
      return ending('failed', reason, `After the agent's change, ${describeIn(job, failure)}.`, failure.excerpt);
    }
    // A task that may change tests is held against the right count in its clean run.
    const lost =
      (job.task.may_change.length === 0 && lostTests(this.#before, reports.test)) ||
      (job.workspace_suite && lostTests(job.baseTests, reports.suite));
    return lost ? ending('failed', 'tampered', lost) : undefined;
  }

  /** A false citation is corrected once. After that it is only marked: the work may be good all the same. */
  async #citations(work: string, { words, mayAsk }: Closing): Promise<Ending | undefined> {
    const { worker, checkout, result } = this.#scene;
    const wrong = await falseCitations(worker.stores, work, words, checkout.sandbox.workspace);
    result.remarks = result.remarks.filter((remark) => remark !== this.#mark);
    if (wrong.length === 0) return undefined;
    const detail = `The agent's closing words cite what is not in the code: ${wrong.join(', ')}.`;
    if (mayAsk && !this.#hasAsked) {
      this.#hasAsked = true;
      this.queried = words;
      return ending('failed', 'review', `${detail} The checks passed. Look again, and say what you really changed.`);
    }
    this.#mark = detail;
    result.remarks.push(detail);
    return undefined;
  }
}
