import type { Commit } from '../../workers/protocol/jobs.ts';
import {
  asOneLanding,
  Batch,
  type BatchContext,
  type BatchResult,
  ownTestsAtOnce,
  type Stacked,
  stackChanges,
  type Unstacked,
} from './batch.ts';
import type { CleanRun } from './clean-run.ts';
import type { LandingCommit } from './destination.ts';
import type { EarlierPasses, Subject } from './earlier-passes.ts';
import { type Submission, slowRun } from './submission.ts';

/** A clean run that has ended, but for the questions that compare it with its parent. */
interface Ran {
  landing: LandingCommit;
  result: BatchResult;
  /** Absent where an earlier pass stands for it. */
  by?: CleanRun;
}

/** One or more changes, merged onto one parent, and the clean run of the result. */
export class Group<Change extends Submission> {
  readonly parent: Commit;
  /** Once `stack` has settled, only those that fitted. */
  members: Change[];
  readonly stack: Promise<Stacked<Change>[] | Unstacked>;
  /** Never rejects. */
  readonly settled: Promise<void>;
  /** Whether it is already known that this group will not land as it is. */
  failed = false;
  readonly #context: BatchContext;
  readonly #passes: EarlierPasses;
  readonly #cancel = new AbortController();
  readonly #running: Promise<Ran | undefined>;

  /** `parent` is the target's commit `tip`, or waiting changes on top of it. */
  constructor(
    context: BatchContext,
    passes: EarlierPasses,
    members: Change[],
    { parent, tip }: { parent: Commit; tip: string },
  ) {
    this.#context = context;
    this.#passes = passes;
    this.parent = parent;
    this.members = members;
    this.stack = stackChanges(context.project, members, parent).then((stack) => {
      this.members = Array.isArray(stack) ? stack.map(({ change }) => change) : members.slice(0, 1);
      return stack;
    });
    this.#running = this.stack.then((stack) => (Array.isArray(stack) ? this.#run(stack, tip) : undefined));
    this.settled = this.#running.then(
      (ran) => {
        this.failed = !ran || ran.result.failure !== undefined;
      },
      () => {
        this.failed = true;
      },
    );
  }

  cancel(): void {
    this.#cancel.abort();
  }

  /** For how long it may hold up others, in milliseconds. */
  get timeAllowed(): number {
    const { length } = this.members;
    const usual = this.#context.usualTime.longest ?? Number.POSITIVE_INFINITY;
    if (length === 1) return Math.max(slowRun.least, slowRun.times * usual);
    return (2 * slowRun.times + length / ownTestsAtOnce) * usual + length * slowRun.least;
  }

  /** The whole result, once `parent` is the target. */
  async compared(): Promise<BatchResult> {
    const ran = await this.#running;
    if (!ran) throw new Error('A change that merged has had no clean run.');
    const { by, landing } = ran;
    const result = by ? await by.compare(ran.result, landing, this.parent) : ran.result;
    if (result.failure || this.members.length === 1) return result;
    const { logs } = this.#context.project;
    const output = by && logs.lastCleanRun(by.checkRunner.attemptId);
    if (output)
      for (const { checkRunner } of this.#cleanRuns)
        logs.saveEvidence(checkRunner.attemptId, 'clean-run-batch.log', output);
    return { ...result, batch: landing.commit, flaky: result.flaky || (by?.failedTests.size ?? 0) > 0 || undefined };
  }

  async remember(passed: BatchResult): Promise<void> {
    const { by, landing } = (await this.#running) ?? {};
    if (by && landing) await this.#passes.remember(this.#subject(landing), passed, by.checkRunner.attemptId);
  }

  get #cleanRuns(): CleanRun[] {
    return this.members.map(({ cleanRun }) => cleanRun);
  }

  #subject({ tree }: LandingCommit): Subject {
    return { tree, parentTree: this.parent.tree, cleanRuns: this.#cleanRuns };
  }

  async #run(stack: Stacked<Change>[], tip: string): Promise<Ran> {
    const landing = asOneLanding(stack, this.parent);
    const earlier = await this.#passes.recall(this.#subject(landing));
    if (earlier) return { landing, result: { ...earlier, old: landing } };
    const cleanRuns = this.#cleanRuns;
    const signal = AbortSignal.any([this.#cancel.signal, ...cleanRuns.map(({ checkRunner }) => checkRunner.signal)]);
    const [lone] = cleanRuns;
    if (lone && stack.length === 1) return { landing, result: await lone.run(landing, tip, signal), by: lone };
    const batch = new Batch(this.#context, stack, landing, signal);
    return { landing, result: await batch.run(tip), by: batch.cleanRun };
  }
}
