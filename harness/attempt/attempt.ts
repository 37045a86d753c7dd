import { linesChanged, type TreeEntry, type Work } from '../../workers/git/trees.ts';
import { awakeNow } from '../../workers/lib/clock.ts';
import { Halt, outcomeOf } from '../../workers/protocol/faults.ts';
import type { AttemptJob, Commit, Phase, Progress } from '../../workers/protocol/jobs.ts';
import { checkFailureOf, excerptOf, kindOf, type Outcome } from '../../workers/protocol/outcomes.ts';
import { wholeRun } from '../../workers/protocol/test-report.ts';
import { CheckRunner } from '../land/check-runner.ts';
import { CleanRun, type CleanRunResult } from '../land/clean-run.ts';
import { type Route, routeFor } from '../land/context.ts';
import type { LandingCommit } from '../land/destination.ts';
import { whoseFailure } from '../land/flaky-or-failed.ts';
import { type LandResult, landChange } from '../land/land-change.ts';
import { pullRequestText } from '../land/pull-request-text.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { CandidateSet } from '../queue/candidates.ts';
import { landingMessage } from '../queue/commit-messages.ts';
import { attemptId, taskBranch } from '../queue/names.ts';
import { type ResumePoint, readResumePoint } from '../queue/resume-point.ts';
import type { RunContext } from '../run/context.ts';
import { diskFault } from '../run/disk-space.ts';
import type { Task } from '../tasks/task.ts';
import { finishAttempt } from './finish.ts';
import { hiddenFiles } from './given-files.ts';
import { withIgnoredFiles } from './ignored-files.ts';
import { type Assignment, attemptJob } from './job.ts';
import { didNoWork } from './no-work.ts';
import { AttemptRecord, fieldsAfterCleanRun, fieldsAfterJob, type Identity, openingFields } from './record.ts';
import { type JobRunner, takeSteps } from './steps.ts';
import { fetchWork } from './task-branch.ts';

const passed: Outcome = { reason: 'passed' };
/** For work whose first run was in an earlier attempt. Should it fail now, a retry is to build on it. */
const passedEarlier = { failing: 1, fixed: 1, broken: 0 };

/** One attempt at one task, from its first line in the journal to its line in the log. `#stages` is the outline. */
export class Attempt {
  readonly identity: Identity;
  readonly #context: RunContext;
  readonly #task: Task;
  /** What the agent wrote that git ignores. */
  readonly #ignored: string[] = [];
  readonly #set: CandidateSet;
  readonly #assignment: Assignment | undefined;
  readonly #resume: ResumePoint;
  readonly #record: AttemptRecord;
  readonly #checkRunner: CheckRunner;
  readonly #route: Route;
  readonly #onProgress: (progress: Progress) => void;

  /** With no assignment, it only lands work that an earlier attempt finished. */
  constructor(
    context: RunContext,
    set: CandidateSet,
    assignment: Assignment | undefined,
    { signal, onProgress }: { signal: AbortSignal; onProgress: (progress: Progress) => void },
  ) {
    const { run, project, target } = context;
    const { task, current, stackOn } = set.status;
    const started = new Date();
    const attempt = set.join(assignment?.agent.spec.name);
    const id = attemptId(task.id, attempt, started);
    this.identity = {
      id,
      run,
      task: task.id,
      revision: task.revision,
      attempt,
      started: started.toISOString(),
      branch: project.branch,
    };
    this.#context = context;
    this.#task = task;
    this.#set = set;
    this.#assignment = assignment;
    this.#resume = readResumePoint(current);
    this.#onProgress = onProgress;
    this.#checkRunner = new CheckRunner(context, { task, attemptId: id, signal });
    const opening = openingFields(assignment, this.#resume.work?.source);
    this.#record = new AttemptRecord(this.identity, { ...opening, base: target.lastSeen, candidate: set.field });
    this.#route = routeFor(context, {
      name: taskBranch(task.id),
      stackOn,
      describe: ({ commit, parent }) => pullRequestText(task, this.#record.line(passed, { base: parent, commit })),
      signal,
    });
  }

  get phase(): Phase {
    return this.#record.phase;
  }

  async run(): Promise<{ line: AttemptLine; outcome: Outcome }> {
    const { project, queue } = this.#context;
    project.logs.addToJournal({ event: 'started', line: this.#record.line() });
    let outcome = await this.#stages().catch(outcomeOf);
    // A full disk fails tests too.
    if (['failed', 'bad_task'].includes(kindOf(outcome))) outcome = diskFault(project) ?? outcome;
    const ended = { line: this.#record.line(outcome), excerpt: excerptOf(outcome), status: this.#set.status };
    return { line: await this.#set.leave(() => finishAttempt(project, queue.history, ended)), outcome };
  }

  async #stages(): Promise<Outcome> {
    const { project, queue, baseline } = this.#context;
    const needless = diskFault(project) ?? queue.changeTo(this.#task);
    if (needless) return needless;

    const tip = await this.#route.destination.tip();
    this.#record.note({ base: tip.commit });
    const hidden = await hiddenFiles(this.#context, this.#task, tip.commit);
    const redBase = await baseline.fault(tip, this.#checkRunner);
    if (redBase) return redBase;

    const work = await this.#work(tip);
    if ('reason' in work) return work;

    const beaten = await this.#waitForTurn(work);
    if (beaten) return beaten;

    return withIgnoredFiles(await this.#land(work, hidden), this.#ignored);
  }

  /** The worker's part: before, the agent, the first run, the guards and the review. */
  async #work(tip: Commit): Promise<Work | Outcome> {
    const { work, lastFailure } = this.#resume;
    const resume = { lastFailure, work: work && (await fetchWork(this.#context.project, work)) ? work : undefined };
    if (!this.#assignment) return resume.work ?? { reason: 'conflict', workGone: true };
    const runner = this.#jobRunner(this.#assignment, tip);
    if (this.#task.steps.length > 0) return takeSteps(this.#context, this.#set.status, resume, runner);
    return runner.run(await runner.job(resume), resume);
  }

  #jobRunner({ agent, assigned }: Assignment, tip: Commit): JobRunner {
    const { dispatcher, baseline, project } = this.#context;
    const record = this.#record;
    const { signal } = this.#checkRunner;
    const run = async (job: AttemptJob, { work }: ResumePoint): Promise<Work | Outcome> => {
      this.#enter('before');
      const since = awakeNow();
      const result = await dispatcher.attempt(job, { signal, onProgress: (progress) => this.#progress(progress) });
      record.note(fieldsAfterJob(record.fields, job, result, { assigned, source: work?.source }));
      this.#ignored.push(...(result.ignored ?? []));
      if (result.review?.refuted.length) project.logs.addToJournal({ event: 'refuted', claims: result.review.refuted });
      if (result.work && !result.outcome) return { base: tip.commit, commit: result.work };
      const outcome = result.outcome ?? {
        reason: 'internal',
        message: 'The job came back with neither work nor a reason.',
      };
      // Whatever the tests need may have gone down since the base was checked.
      if (kindOf(outcome) !== 'failed' && outcome.reason !== 'test_hangs') return outcome;
      record.note({ noWork: await didNoWork(project.stores.private, job, result) });
      const failure = checkFailureOf(outcome);
      return (await baseline.faultSince(tip, this.#checkRunner, { since, failure })) ?? outcome;
    };
    return {
      tip,
      signal,
      run,
      job: (resume, scope) => {
        const { tokens, cost } = record.fields;
        const request = {
          tip,
          attempt: this.identity.attempt,
          agent: agent.spec,
          spent: { tokens, cost },
          resume,
          scope,
        };
        return attemptJob(this.#context, this.#checkRunner, request);
      },
      checkpoint: (fields) => {
        record.note(fields);
        // With no commit in this line, recovery takes the latest work that it finds.
        const line = record.line(undefined, { commit: null });
        project.logs.addToJournal({ event: 'started', line });
        return line;
      },
    };
  }

  /** Of the candidates that passed, the best lands first. */
  async #waitForTurn(work: Work): Promise<Outcome | undefined> {
    const { stores, logs } = this.#context.project;
    const { candidate, credit = passedEarlier } = this.#record.fields;
    const sized = candidate && { ...candidate, lines: await linesChanged(stores.private, work) };
    this.#record.note({ base: work.base, commit: work.commit, credit, candidate: sized });
    this.#enter('clean_run');
    logs.addToJournal({ event: 'worked', line: this.#record.line() });
    return this.#set.waitForTurn(this.#record.line(), this.#checkRunner.signal);
  }

  /** The clean run and the landing. */
  async #land(work: Work, hidden: TreeEntry[]): Promise<Outcome> {
    const message = landingMessage(this.#task, this.identity.id, this.#context.project.settings.commit?.subject);
    const suspects = this.#set.status.current.flatMap(({ facts }) => facts?.intermittent ?? []);
    const failedTests = this.#record.fields.intermittent;
    const cleanRun = new CleanRun(this.#context, this.#checkRunner, { work, hidden, message, failedTests, suspects });
    const result = await landChange(this.#route.mergeQueue, this.#context.baseline, {
      cleanRun,
      onCleanRun: () => this.#enter('clean_run'),
      beforeLanding: (landing, checked) => this.#beforeLanding(landing, checked, [...cleanRun.failedTests]),
    });
    return this.#outcomeOf(result, cleanRun);
  }

  #beforeLanding({ commit, parent, tree }: LandingCommit, checked: CleanRunResult, flaky: string[]): void {
    const { project, queue, baseline } = this.#context;
    baseline.notePassed(tree, checked.tests);
    baseline.record.noteFlaked(
      flaky.filter((name) => !baseline.record.isFlaky(name) && (name !== wholeRun || !checked.tests)),
    );
    const changed = queue.changeTo(this.#task);
    if (changed) throw new Halt(changed);
    this.#enter('land');
    this.#record.note(fieldsAfterCleanRun(this.#record.fields, project.settings, this.#task, checked, flaky));
    if (project.settings.land !== 'direct') return;
    project.logs.addToJournal({ event: 'landing', line: this.#record.line(passed, { base: parent, commit }) });
  }

  async #outcomeOf(result: LandResult, cleanRun: CleanRun): Promise<Outcome> {
    const { project, baseline } = this.#context;
    switch (result.kind) {
      case 'landed':
        this.#record.note({ base: result.landing.parent, commit: result.landing.commit });
        return passed;
      case 'proposed': {
        const { url, landing } = result;
        this.#record.note({ base: landing.parent, commit: landing.commit, url });
        return { reason: url ? 'pull_request' : 'branch', url, buildsOn: this.#set.status.stackOn?.task };
      }
      case 'in_the_way':
        return { reason: 'checkout_in_the_way', obstacle: result.why };
      case 'empty':
        return { reason: 'test_already_passes', branch: project.branch };
      case 'conflict':
        return { reason: 'conflict', problem: { kind: 'merge_conflict', paths: result.paths } };
      case 'fault':
        return result.fault;
      case 'failed':
        this.#record.note({ ratchets: result.ratchets ?? this.#record.fields.ratchets });
        if (result.failure.reason === 'flaky_change') this.#record.note({ intermittent: [...cleanRun.suspects] });
        return whoseFailure(result, cleanRun, baseline);
    }
  }

  #enter(phase: Phase): void {
    if (phase !== this.phase) this.#progress({ phase });
  }

  #progress(progress: Progress): void {
    if ('phase' in progress) this.#record.enter(progress.phase);
    else if ('spend' in progress) this.#record.note(progress.spend);
    this.#onProgress(progress);
  }
}
