import { linesChanged, type TreeEntry, type Work } from '../../workers/git/trees.ts';
import type { Commit, Phase, Progress } from '../../workers/protocol/jobs.ts';
import { type Ending, ending, endingOf, Halt } from '../../workers/protocol/outcomes.ts';
import { CheckRunner } from '../land/check-runner.ts';
import { CleanRun, type CleanRunResult } from '../land/clean-run.ts';
import type { LandingCommit } from '../land/destination.ts';
import type { MergeResult } from '../land/merge-queue.ts';
import { pullRequestText } from '../land/pull-request-text.ts';
import { type Route, routeFor } from '../land/route.ts';
import { whoseFailure } from '../land/whose-failure.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { landingMessage } from '../queue/commit-messages.ts';
import { attemptId, taskBranch } from '../queue/names.ts';
import type { ReadyStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { diskFault } from '../run/disk-space.ts';
import type { CandidateSet } from './candidate-set.ts';
import { finishAttempt } from './finish.ts';
import { placeFiles } from './given-files.ts';
import { hiddenExposed } from './hidden-tests.ts';
import type { Assignment } from './job.ts';
import { factsOfProof, openingFacts } from './line-facts.ts';
import { AttemptRecord } from './record.ts';
import { type Inheritance, inheritance } from './resume-point.ts';
import { fetchWork } from './starting-point.ts';
import { takeSteps } from './steps.ts';
import { jobFor, runJob } from './stint.ts';
import { taskChanged } from './task-changed.ts';

const passed = ending('merged', 'passed', 'It passed its test and the suite in a clean checkout.');
/** For work whose first run was in an earlier attempt. Should it fail now, a retry is to build on it. */
const passedEarlier = { failing: 1, fixed: 1, broken: 0 };

/** One attempt at one task, from the journal's first word of it to its line in the log. */
export class Attempt {
  readonly record: AttemptRecord;
  readonly #context: RunContext;
  readonly #status: ReadyStatus;
  readonly #assignment: Assignment | undefined;
  readonly #contest: CandidateSet | undefined;
  readonly #inherited: Inheritance;
  readonly #checkRunner: CheckRunner;
  readonly #route: Route;
  readonly #onProgress: (progress: Progress) => void;

  /** With no assignment, it only lands work that an earlier attempt finished. */
  constructor(
    context: RunContext,
    status: ReadyStatus,
    { assignment, contest }: { assignment?: Assignment; contest?: CandidateSet },
    control: { signal: AbortSignal; onProgress: (progress: Progress) => void },
  ) {
    const { task } = status;
    const started = new Date();
    const first = status.tries + 1;
    const attempt = contest && assignment ? contest.join(assignment.agent.spec.name) : first;
    const id = attemptId(task.id, attempt, started);
    this.#context = context;
    this.#status = status;
    this.#assignment = assignment;
    this.#contest = contest;
    this.#inherited = inheritance(status.current);
    this.#checkRunner = new CheckRunner(context.project, context.dispatcher, {
      task,
      attemptId: id,
      signal: control.signal,
    });
    this.#route = routeFor(context, {
      name: taskBranch(task.id),
      stackOn: status.stackOn,
      describe: ({ commit, parent }) => pullRequestText(task, this.record.line(passed, { base: parent, commit })),
      signal: control.signal,
    });
    this.#onProgress = control.onProgress;
    this.record = new AttemptRecord(
      {
        id,
        run: context.run,
        task: task.id,
        revision: task.revision,
        attempt,
        started: started.toISOString(),
        branch: context.project.branch,
      },
      {
        ...openingFacts(assignment, this.#inherited.work?.source),
        base: context.target.lastSeen,
        candidate: contest && { first, of: task.candidates },
      },
    );
  }

  async run(): Promise<{ line: AttemptLine; ending: Ending }> {
    const { project, queue } = this.#context;
    project.logs.addToJournal({ event: 'started', line: this.record.line() });
    let end = await this.#carryOut().catch(endingOf);
    // A full disk fails tests too.
    if (end.outcome === 'failed' || end.outcome === 'bad_task') end = diskFault(project) ?? end;
    const closing = { line: this.record.line(end), excerpt: end.excerpt, status: this.#status };
    const close = (): Promise<AttemptLine> => finishAttempt(project, queue.history, closing);
    return { line: await (this.#contest?.leave(close) ?? close()), ending: end };
  }

  /** Is the task fit to start? Then the agent's part, and then the landing. */
  async #carryOut(): Promise<Ending> {
    const { project, queue, baseline } = this.#context;
    const { task } = this.#status;
    // A candidate may have waited long for its agent.
    const needless = diskFault(project) ?? (this.#contest && taskChanged(queue, task));
    if (needless) return needless;
    const tip = await this.#route.destination.tip();
    this.record.note({ base: tip.commit });
    const hidden = await placeFiles(this.#context, task.hidden?.files ?? [], tip.commit);
    const unfit = (await hiddenExposed(project, queue, task, hidden)) ?? (await baseline.fault(tip, this.#checkRunner));
    if (unfit) return unfit;

    const { work } = this.#inherited;
    const earlier = work && (await fetchWork(project, work)) ? work : undefined;
    const done = this.#assignment
      ? await this.#work(this.#assignment, tip, { ...this.#inherited, work: earlier })
      : earlier;
    if (!done) return ending('superseded', 'conflict', 'The work of its last attempt is gone, so it starts afresh.');
    return 'outcome' in done ? done : this.#land(done, hidden);
  }

  /** The agent's part, from the before-check to the review. */
  async #work(assignment: Assignment, tip: Commit, inherited: Inheritance): Promise<Work | Ending> {
    const onProgress = (progress: Progress): void => this.#progress(progress);
    const stint = {
      context: this.#context,
      checkRunner: this.#checkRunner,
      record: this.record,
      assignment,
      tip,
      onProgress,
    };
    if (this.#status.task.steps.length > 0) return takeSteps(stint, this.#status, inherited);
    return runJob(stint, await jobFor(stint, inherited), inherited);
  }

  /** The clean run and the landing. */
  async #land(work: Work, hidden: TreeEntry[]): Promise<Ending> {
    const { project } = this.#context;
    const { candidate, credit = passedEarlier } = this.record.facts;
    const lines = candidate && (await linesChanged(project.stores.private, work));
    this.record.note({ base: work.base, commit: work.commit, credit, candidate: candidate && { ...candidate, lines } });
    this.#enter('clean_run');
    project.logs.addToJournal({ event: 'worked', line: this.record.line() });
    const beaten = await this.#contest?.turn(this.record.line(), this.#checkRunner.signal);
    if (beaten) return beaten;

    const message = landingMessage(this.#status.task, this.record.identity.id);
    const cleanRun = new CleanRun(this.#context, this.#checkRunner, { work, hidden, message });
    const verdict = await this.#route.mergeQueue.submit({
      cleanRun,
      onCleanRun: () => this.#enter('clean_run'),
      beforeLanding: (candidate, proof, flaky) => this.#beforeLanding(candidate, proof, flaky),
    });
    return this.#conclude(verdict, cleanRun);
  }

  async #conclude(verdict: MergeResult, cleanRun: CleanRun): Promise<Ending> {
    const { project, baseline } = this.#context;
    switch (verdict.kind) {
      case 'landed':
        this.record.note({ base: verdict.candidate.parent, commit: verdict.candidate.commit });
        return passed;
      case 'proposed': {
        const { url, candidate } = verdict;
        this.record.note({ base: candidate.parent, commit: candidate.commit, url });
        const stacked = this.#status.stackOn ? ` It builds on ${this.#status.stackOn.task}.` : '';
        const where = url ? `at ${url}` : 'on its branch.';
        return ending('proposed', url ? 'pull_request' : 'branch', `It passed, and waits for you ${where}${stacked}`);
      }
      case 'in_the_way':
        return ending('proposed', 'checkout_in_the_way', `It passed, but ${verdict.why}. The next run tries again.`);
      case 'empty':
        return ending('bad_task', 'test_already_passes', `${project.branch} already has all of its change.`);
      case 'conflict': {
        const detail = `It conflicts with what has landed since, in ${verdict.paths.join(', ')}.`;
        return ending('superseded', 'conflict', detail);
      }
      case 'failed':
        this.record.note({ ratchets: verdict.shortfall.ratchets ?? this.record.facts.ratchets });
        return whoseFailure(verdict, cleanRun, baseline);
    }
  }

  #beforeLanding({ commit, parent, tree }: LandingCommit, proof: CleanRunResult, flaky: boolean): void {
    const { project, queue, baseline } = this.#context;
    const { task } = this.#status;
    baseline.notePassed(tree, proof.tests);
    const changed = taskChanged(queue, task);
    if (changed) throw new Halt(changed);
    this.#enter('land');
    this.record.note({
      ...factsOfProof(project.settings, task, proof, this.record.facts),
      flaky: flaky || undefined,
    });
    if (project.settings.land !== 'direct') return;
    project.logs.addToJournal({ event: 'landing', line: this.record.line(passed, { base: parent, commit }) });
  }

  #enter(phase: Phase): void {
    if (phase !== this.record.phase) this.#progress({ phase });
  }

  #progress(progress: Progress): void {
    if ('phase' in progress) this.record.enter(progress.phase);
    else this.record.note(progress.spend);
    this.#onProgress(progress);
  }
}
