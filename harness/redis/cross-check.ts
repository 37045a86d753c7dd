// A worker may lack something that the project needs. So a failure there is believed only once the suite has passed
// there, or once the job has failed on another worker too.
import type { Git } from '../../workers/git/git.ts';
import { shellExit } from '../../workers/lib/shell.ts';
import type { AttemptJob, AttemptResult, JobControl, VerifyJob, VerifyResult } from '../../workers/protocol/jobs.ts';
import { describeOutcome, describeProblem } from '../../workers/protocol/outcome-text.ts';
import { checkFailureOf, type Outcome } from '../../workers/protocol/outcomes.ts';
import type { CheckFailure } from '../../workers/protocol/problems.ts';
import type { WorkerId } from '../../workers/redis/messages.ts';

/** A flaky test can fail on one worker and pass on the next, but seldom this often. */
const differencesToLeaveOut = 3;

/** What a job can end in before the agent has worked, for want of something on its worker. */
const lacks: Outcome['reason'][] = ['test_cannot_run', 'agent_missing', 'sandbox', 'setup'];

export interface Sent<Result> {
  result: Result;
  /** The one that took the job, if any did. */
  worker?: WorkerId;
}

/** Runs the job on any worker but those with these ids. */
type Send<Job, Result> = (job: Job, avoid: string[], offer?: JobControl['offer']) => Promise<Sent<Result>>;

interface Options {
  git: Git;
  /** The ids of the workers that are taking jobs. */
  workers(): Promise<string[]>;
  onLeftOut(name: string, detail: string): void;
}

export class CrossCheck {
  readonly #options: Options;
  readonly #proven = new Set<string>();
  readonly #differences = new Map<string, number>();
  readonly #leftOut = new Set<string>();

  constructor(options: Options) {
    this.#options = options;
  }

  async verify(job: VerifyJob, send: Send<VerifyJob, VerifyResult>): Promise<VerifyResult> {
    const { result, worker } = await send(job, await this.#avoided());
    const failure = result.failure ?? result.lint?.[0];
    const ranSuite = (job.does === 'test' || job.does === 'try_tests') && job.suite !== 'true';
    // A linter that passes does not show that the tests can run there.
    const ranTests = ranSuite && !(job.does === 'test' && job.lint && job.withoutSuite);
    if (worker && !failure && ranTests) this.#proven.add(worker.id);
    const avoid = failure && (await this.#elsewhere(worker, lacksProgram(failure)));
    if (!worker || !failure || !avoid) return result;

    const second = await send(job, avoid);
    if (second.result.failure ?? second.result.lint?.[0]) return second.result;
    if (second.worker) this.#proven.add(second.worker.id);
    this.#differs(worker, lacksProgram(failure), `There, ${describeProblem(failure)}.`, failure.excerpt);
    return second.result;
  }

  async attempt(
    job: AttemptJob,
    cleanRun: JobControl['offer'],
    send: Send<AttemptJob, AttemptResult>,
  ): Promise<AttemptResult> {
    let hasOffered = false;
    const offer: JobControl['offer'] =
      cleanRun &&
      ((result, canRepair) => {
        hasOffered = true;
        return cleanRun(result, canRepair);
      });
    const { result, worker } = await send(job, await this.#avoided(), offer);
    const { outcome, work } = result;
    if (worker && !outcome && job.agent && job.checks.some((each) => each.check === 'tests' && each.suite))
      this.#proven.add(worker.id);
    if (!worker || !outcome || hasOffered) return result;
    const failure = checkFailureOf(outcome);
    const isLack = lacks.includes(outcome.reason);
    const isSure = (isLack && outcome.reason !== 'setup') || lacksProgram(failure);
    const avoid = (isLack || (failure && work)) && (await this.#elsewhere(worker, isSure));
    if (!avoid) return result;

    const again = isLack || !work ? job : await this.#checksOnly(job, work);
    const second = (await send({ ...again, spent: result.spend }, avoid, isLack ? offer : undefined)).result;
    const isAlike = isLack ? second.outcome?.reason === outcome.reason : second.outcome !== undefined;
    if (isAlike) return isLack ? second : { ...result, spend: second.spend };
    this.#differs(worker, isSure, describeOutcome(outcome), failure?.excerpt);
    return isLack ? second : { ...second, rounds: result.rounds, escalated: result.escalated, report: result.report };
  }

  async #checksOnly(job: AttemptJob, commit: string): Promise<AttemptJob> {
    const tree = await this.#options.git.text(['rev-parse', `${commit}^{tree}`]);
    return { ...job, agent: undefined, carried: { commit, tree, conflicts: [], state: 'finished' } };
  }

  /** A worker that was left out is better than none. */
  async #avoided(): Promise<string[]> {
    return (this.#leftOut.size > 0 && (await this.#ifAnyRemain([...this.#leftOut]))) || [];
  }

  /** The workers to avoid for a second try, if one is called for and can be had. */
  async #elsewhere(worker: WorkerId | undefined, isSure: boolean): Promise<string[] | undefined> {
    if (!worker || (this.#proven.has(worker.id) && !isSure)) return undefined;
    return this.#ifAnyRemain([...this.#leftOut, worker.id]);
  }

  async #ifAnyRemain(avoid: string[]): Promise<string[] | undefined> {
    return (await this.#options.workers()).some((id) => !avoid.includes(id)) ? avoid : undefined;
  }

  #differs({ id, name }: WorkerId, isSure: boolean, what: string, output = ''): void {
    const count = (this.#differences.get(id) ?? 0) + 1;
    this.#differences.set(id, count);
    if (this.#leftOut.has(id) || (!isSure && count < differencesToLeaveOut)) return;
    this.#leftOut.add(id);
    const [notFound] = /\S+: (?:command )?not found/.exec(output) ?? [];
    this.#options.onLeftOut(name, notFound && !what.includes('PATH') ? `${what} It printed "${notFound}".` : what);
  }
}

function lacksProgram(failure: CheckFailure | undefined): boolean {
  return failure?.end.kind === 'exit' && failure.end.code === shellExit.notFound;
}
