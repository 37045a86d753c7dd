import { changesBetween, linesChanged, type TreeEntry, type Work } from '../../workers/git/trees.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { Commit, Phase, Progress, TriedTest } from '../../workers/protocol/jobs.ts';
import { excerptOf, failureOf, kindOf, type Outcome } from '../../workers/protocol/outcomes.ts';
import { isUnmetered } from '../../workers/protocol/specs.ts';
import { CheckRunner } from '../land/check-runner.ts';
import type { LandingCommit } from '../land/destination.ts';
import { stackedTip } from '../land/proposal-branch.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { saveState } from '../project/saved-state.ts';
import type { CandidateSet } from '../queue/candidates.ts';
import { attemptId } from '../queue/names.ts';
import { type ResumePoint, resumePointOf } from '../queue/resume-point.ts';
import { isApproved, type ReadyStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { diskFault } from '../run/disk-space.ts';
import type { Task } from '../tasks/task.ts';
import { needsWriter } from '../tasks/task.ts';
import { authorOfTests } from './approval.ts';
import { AttemptJobs } from './attempt-jobs.ts';
import { backToWriter } from './back-to-writer.ts';
import { refuseEmptyCovers } from './covers-nothing.ts';
import { earlierWork, workToLand } from './earlier-work.ts';
import { finishAttempt } from './finish.ts';
import { hasNews } from './follow-proposals.ts';
import { hiddenFiles, refuseUnrunHidden } from './given-files.ts';
import { withIgnoredFiles } from './ignored-files.ts';
import type { Assignment } from './job.ts';
import { landWork } from './land-work.ts';
import { openedTestsOf, withOpened } from './opened-tests.ts';
import { AttemptRecord, type Identity, openingFields } from './record.ts';
import { refitDraft } from './refit-draft.ts';
import { takeSteps } from './steps.ts';
import { withDraftChecked, writeTests } from './write-tests.ts';

/** For work whose first run was in an earlier attempt. Should it fail now, a retry is to build on it. */
const passedEarlier = { failing: 1, fixed: 1, broken: 0 };

interface Control {
  signal: AbortSignal;
  onProgress(progress: Progress): void;
  /** Work gives up its worker for the clean run, and needs one again for a repair. */
  waitForWorker(): Promise<void>;
  /** Its change is being tested as a part of this commit, which is to be the target. */
  onLanding(landing: LandingCommit): void;
  /** What the task's test has given here, if it ran ahead of the attempt. */
  triedEarly(checkRunner: CheckRunner, target: string, start: Commit): Promise<TriedTest | undefined>;
}

/** One attempt at one task, from its first line in the journal to its line in the log. `#stages` is the outline. */
export class Attempt {
  readonly identity: Identity;
  readonly #context: RunContext;
  readonly #set: CandidateSet;
  readonly #assignment: Assignment | undefined;
  readonly #resume: ResumePoint;
  readonly #record: AttemptRecord;
  readonly #checkRunner: CheckRunner;
  readonly #control: Control;
  #jobs: AttemptJobs | undefined;

  /** With no assignment, it only lands work that an earlier attempt finished. */
  constructor(context: RunContext, set: CandidateSet, assignment: Assignment | undefined, control: Control) {
    const { run, project, target } = context;
    const { task } = set.status;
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
    this.#set = set;
    this.#assignment = assignment;
    this.#resume = resumePointOf(set.status);
    this.#control = control;
    this.#checkRunner = new CheckRunner(context, { task, attemptId: id, signal: control.signal });
    const opening = openingFields(assignment, this.#resume.work?.source);
    this.#record = new AttemptRecord(this.identity, {
      ...opening,
      base: target.lastSeen,
      candidate: set.field,
      replies: task.replies?.length || undefined,
    });
    this.#noteTests();
  }

  get #task(): Task {
    return this.#checkRunner.task;
  }

  get #status(): ReadyStatus {
    return { ...this.#set.status, task: this.#task };
  }

  get #isApproved(): boolean {
    return !this.#assignment && isApproved(this.#set.status);
  }

  get phase(): Phase {
    return this.#record.phase;
  }

  async run(): Promise<{ line: AttemptLine; outcome: Outcome }> {
    const { project, queue, mergeQueue } = this.#context;
    project.logs.addToJournal({ event: 'started', line: this.#record.line() });
    if (this.#isApproved) mergeQueue.expect(this.#task.id);
    let outcome = await this.#stages()
      .then(async (ended) => (await this.#refit(ended)).outcome)
      .catch(outcomeOf);
    mergeQueue.stopExpecting(this.#task.id);
    await this.#jobs?.close();
    outcome = backToWriter(project.logs, this.#task, outcome);
    // A full disk fails tests too.
    if (['failed', 'bad_task'].includes(kindOf(outcome))) outcome = diskFault(project) ?? outcome;
    const blocked = [...this.#checkRunner.blockedHosts];
    if (blocked.length > 0) this.#record.note({ blocked_hosts: blocked });
    const ended = { line: this.#record.line(outcome), excerpt: excerptOf(outcome), status: this.#set.status };
    const line = await this.#set.leave(() => finishAttempt(project, queue.history, ended));
    // The user may answer it before the run ends. If this fails, the run's end saves again and says why.
    if (line.outcome === 'proposed') await saveState(project).catch(() => {});
    return { line, outcome };
  }

  async #stages(): Promise<Outcome> {
    const { project, queue, target, baseline } = this.#context;
    const needless = diskFault(project) ?? queue.changeTo(this.#task) ?? (await this.#changeToProposal());
    if (needless) return needless;

    const tip = await stackedTip(project, target, this.#set.status.stackOn);
    this.#record.note({ base: tip.commit });
    const untestable = await this.#writeTests(tip);
    if (untestable) return untestable;
    if (this.#assignment) await refuseEmptyCovers(project, this.#task, tip.commit);

    const hidden = await hiddenFiles(this.#context, this.#task, tip.commit);
    // A person is waiting, and the target's own result matters only if the change fails.
    const redBase = !this.#isApproved && (await baseline.fault(tip, this.#checkRunner));
    if (redBase) return redBase;
    if (this.#assignment && !this.#resume.work)
      await refuseUnrunHidden(this.#context, this.#checkRunner, hidden, tip.commit);

    return this.#landOrRepair(await this.#work(tip), hidden);
  }

  /** Work that fails its clean run goes back to the agent, and the repaired work has another. */
  async #landOrRepair(first: Work | Outcome, hidden: TreeEntry[]): Promise<Outcome> {
    const { may_change } = this.#task;
    let work = first;
    let last: { work: Work; outcome: Outcome } | undefined;
    while (!('reason' in work)) {
      this.#checkRunner.task = { ...this.#task, may_change };
      await this.#openTests(work);
      const beaten = await this.#waitForTurn(work);
      if (beaten) return beaten;

      const isNew =
        !last || (await changesBetween(this.#context.project.stores.private, last.work.commit, work.commit)).length > 0;
      const outcome: Outcome = last && !isNew ? last.outcome : await this.#land(work, hidden);
      last = { work, outcome };
      const failure = failureOf(outcome);
      // What a run with hidden files printed may quote them.
      const mayHear = failure?.cleanRun?.firstSuiteRun && !failure.cleanRun.hiddenFiles && kindOf(outcome) === 'failed';
      const next = mayHear && (await this.#jobs?.sendBack(failure));
      if (!next) return outcome;
      work = next;
    }
    return work;
  }

  async #land(work: Work, hidden: TreeEntry[]): Promise<Outcome> {
    this.#noteTests();
    const parts = {
      record: this.#record,
      checkRunner: this.#checkRunner,
      status: this.#set.status,
      hasAgent: this.#assignment !== undefined,
      isApproved: this.#isApproved,
      isFirstSuiteRun: !this.#hasSuiteInWorkspace && this.#record.fields.checks?.suite !== 'passed',
      enter: (phase: Phase) => this.#enter(phase),
      onLanding: this.#control.onLanding,
    };
    for (;;) {
      const { outcome, isMended } = await this.#refit(
        await landWork(this.#context, parts, work, hidden).catch(outcomeOf),
      );
      if (!isMended) return withIgnoredFiles(outcome, [...(this.#jobs?.ignored ?? [])]);
    }
  }

  /** Candidates are ranked before any has its clean run. New tests must pass before faults are planted for them. */
  get #hasSuiteInWorkspace(): boolean {
    return (
      this.#context.project.settings.workspace_suite || this.#set.field !== undefined || this.#task.kind === 'tests'
    );
  }

  #refit(outcome: Outcome): ReturnType<typeof refitDraft> {
    return refitDraft(this.#context, this.#checkRunner, outcome, this.#set.status.stackOn);
  }

  /** A person may have committed to its branch, or ended its pull request, since the run last looked. */
  async #changeToProposal(): Promise<Outcome | undefined> {
    const { project, queue } = this.#context;
    const { pullRequest, proposal = pullRequest, rebuild } = this.#set.status;
    if (!proposal) return undefined;
    await queue.history.readBranches(proposal.task);
    const isInUse = rebuild && queue.history.branches.get(proposal.branch ?? '')?.isCheckedOut;
    const isChanged = isInUse || (await hasNews(project, queue, proposal, this.#checkRunner.signal));
    return isChanged ? { reason: 'task_changed', how: 'branch' } : undefined;
  }

  /** For a task that has no tests, or whose drafted ones predate a reply or no longer fit the target. */
  async #writeTests(tip: Commit): Promise<Outcome | undefined> {
    const { project, baseline } = this.#context;
    const checkRunner = this.#checkRunner;
    checkRunner.task = await withDraftChecked(this.#context, this.#task, tip);
    if (!needsWriter(this.#task)) return undefined;
    if (!this.#assignment) return { reason: 'task_changed', how: 'tests' };
    const redBase = await baseline.fault(tip, checkRunner);
    if (redBase) return redBase;

    this.#enter('write_tests');
    if (isUnmetered(project.settings.roles.write_tests)) this.#record.note({ unmetered: true });
    const onProgress = (progress: Progress): void => this.#progress(progress);
    const drafted = await writeTests(this.#context, this.#task, {
      tip,
      work: await earlierWork(this.#context, this.#status, this.#resume),
      answers: this.#set.status.answers,
      checkRunner,
      attempt: this.identity.attempt,
      onProgress,
    });
    if ('reason' in drafted) return drafted;
    checkRunner.task = drafted;
    this.#noteTests();
    this.#enter('before');
    return undefined;
  }

  async #openTests(work: Work): Promise<void> {
    const opened = await openedTestsOf(this.#context.project, this.#status, work);
    if (opened.length === 0) return;
    this.#record.note({ opened_tests: opened });
    this.#checkRunner.task = withOpened(this.#task, opened);
  }

  /** The user may approve a draft while the attempt runs. */
  #noteTests(): void {
    const draft = this.#task.draft && this.#context.queue.draftOf(this.#task);
    this.#record.note({ tests_by: authorOfTests(this.#task, draft), draft: draft?.id });
  }

  /** The worker's part: before, the agent, the first run, the guards and the review. */
  async #work(tip: Commit): Promise<Work | Outcome> {
    if (!this.#assignment) return workToLand(this.#context, this.#status, this.#resume, tip);
    const resume = {
      lastFailure: this.#resume.lastFailure,
      work: await earlierWork(this.#context, this.#status, this.#resume),
    };
    const jobs = new AttemptJobs(this.#context, {
      record: this.#record,
      checkRunner: this.#checkRunner,
      assignment: this.#assignment,
      tip,
      withSuite: this.#hasSuiteInWorkspace,
      onProgress: (progress) => this.#progress(progress),
      waitForWorker: this.#control.waitForWorker,
    });
    this.#jobs = jobs;
    if (this.#task.steps.length > 0) return takeSteps(this.#context, this.#status, resume, jobs);
    const job = await jobs.job(resume);
    const tried = await this.#control.triedEarly(this.#checkRunner, tip.commit, job.start);
    return jobs.run({ ...job, before: { ...job.before, tried } }, resume, true);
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

  #enter(phase: Phase): void {
    if (phase !== this.phase) this.#progress({ phase });
  }

  #progress(progress: Progress): void {
    // A repair is announced when it gets its worker, and again by that worker.
    if ('phase' in progress && progress.phase === 'agent' && this.phase === 'agent') return;
    if ('phase' in progress) this.#record.enter(progress.phase);
    else if ('spend' in progress) this.#record.note(progress.spend);
    if (this.phase === 'mutation') void this.#jobs?.close();
    this.#control.onProgress(progress);
  }
}
