import { linesChanged, mergeWork, type Work } from '../../workers/git/trees.ts';
import { awakeNow } from '../../workers/lib/clock.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { AttemptJob, Commit, Phase, Progress } from '../../workers/protocol/jobs.ts';
import { checkFailureOf, excerptOf, kindOf, type Outcome } from '../../workers/protocol/outcomes.ts';
import { isUnmetered } from '../../workers/protocol/specs.ts';
import { CheckRunner } from '../land/check-runner.ts';
import { stackedTip } from '../land/proposal-branch.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { saveState } from '../project/saved-state.ts';
import type { CandidateSet } from '../queue/candidates.ts';
import { attemptId } from '../queue/names.ts';
import { type ResumePoint, resumePointOf } from '../queue/resume-point.ts';
import type { RunContext } from '../run/context.ts';
import { diskFault } from '../run/disk-space.ts';
import type { Task } from '../tasks/task.ts';
import { mayEditTests, needsWriter } from '../tasks/task.ts';
import { authorOfTests } from './approval.ts';
import { backToWriter } from './back-to-writer.ts';
import { refuseEmptyCovers } from './covers-nothing.ts';
import { didNoWork } from './did-no-work.ts';
import { withoutPlacedFiles } from './earlier-work.ts';
import { finishAttempt } from './finish.ts';
import { hasNews } from './follow-proposals.ts';
import { hiddenFiles, refuseUnrunHidden } from './given-files.ts';
import { withIgnoredFiles } from './ignored-files.ts';
import { type Assignment, attemptJob, startingPoint } from './job.ts';
import { landWork } from './land-work.ts';
import { openedTests, withOpened } from './opened-tests.ts';
import { AttemptRecord, fieldsAfterJob, type Identity, openingFields } from './record.ts';
import { refitDraft } from './refit-draft.ts';
import { type JobRunner, takeSteps } from './steps.ts';
import { fetchWork } from './task-branch.ts';
import { withDraftChecked, writeTests } from './write-tests.ts';

/** For work whose first run was in an earlier attempt. Should it fail now, a retry is to build on it. */
const passedEarlier = { failing: 1, fixed: 1, broken: 0 };

/** One attempt at one task, from its first line in the journal to its line in the log. `#stages` is the outline. */
export class Attempt {
  readonly identity: Identity;
  readonly #context: RunContext;
  /** What the agent wrote that git ignores. */
  readonly #ignored: string[] = [];
  readonly #set: CandidateSet;
  readonly #assignment: Assignment | undefined;
  readonly #resume: ResumePoint;
  readonly #record: AttemptRecord;
  readonly #checkRunner: CheckRunner;
  readonly #onProgress: (progress: Progress) => void;

  /** With no assignment, it only lands work that an earlier attempt finished. */
  constructor(
    context: RunContext,
    set: CandidateSet,
    assignment: Assignment | undefined,
    { signal, onProgress }: { signal: AbortSignal; onProgress: (progress: Progress) => void },
  ) {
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
    this.#onProgress = onProgress;
    this.#checkRunner = new CheckRunner(context, { task, attemptId: id, signal });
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

  get phase(): Phase {
    return this.#record.phase;
  }

  async run(): Promise<{ line: AttemptLine; outcome: Outcome }> {
    const { project, queue } = this.#context;
    project.logs.addToJournal({ event: 'started', line: this.#record.line() });
    let outcome = await this.#stages()
      .then(async (ended) => (await this.#refit(ended)).outcome)
      .catch(outcomeOf);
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
    const redBase = await baseline.fault(tip, this.#checkRunner);
    if (redBase) return redBase;
    if (this.#assignment && !this.#resume.work)
      await refuseUnrunHidden(this.#context, this.#checkRunner, hidden, tip.commit);

    const work = await this.#work(tip);
    if ('reason' in work) return work;

    await this.#openTests(work);
    const beaten = await this.#waitForTurn(work);
    if (beaten) return beaten;

    this.#noteTests();
    const parts = {
      record: this.#record,
      checkRunner: this.#checkRunner,
      status: this.#set.status,
      enter: (phase: Phase) => this.#enter(phase),
    };
    for (;;) {
      const { outcome, isMended } = await this.#refit(
        await landWork(this.#context, parts, work, hidden).catch(outcomeOf),
      );
      if (!isMended) return withIgnoredFiles(outcome, this.#ignored);
    }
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
      work: await this.#earlierWork(),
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
    // The task may have been given a `land` since its change was proposed.
    if (!mayEditTests(this.#task) && !this.#set.status.proposal?.line.facts?.opened_tests) return;
    const opened = await openedTests(this.#context.project, this.#task, work);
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
    if (!this.#assignment) return this.#workToLand(tip);
    const resume = { lastFailure: this.#resume.lastFailure, work: await this.#earlierWork() };
    const runner = this.#jobRunner(this.#assignment, tip);
    if (this.#task.steps.length > 0)
      return takeSteps(this.#context, { ...this.#set.status, task: this.#task }, resume, runner);
    return runner.run(await runner.job(resume), resume);
  }

  /** As an agent may see it. */
  async #earlierWork(): Promise<ResumePoint['work']> {
    const { project } = this.#context;
    const { work } = this.#resume;
    if (!work || !(await fetchWork(project, work))) return undefined;
    return { ...work, ...(await withoutPlacedFiles(project, this.#task, work, this.#set.status.answers)) };
  }

  /** Work that has passed stays as it is, unless its drafted tests have to be laid over it again. */
  async #workToLand(tip: Commit): Promise<Work | Outcome> {
    const { project } = this.#context;
    const { work } = this.#resume;
    const { draft } = this.#task;
    if (!work || !(await fetchWork(project, work))) return { reason: 'conflict', workGone: true };
    const isAsItWas = draft?.id === work.source?.facts?.draft;
    if (!draft || (isAsItWas && (await mergeWork(project.stores, work, tip.commit)).conflicts.length === 0))
      return work;
    const { carried } = await startingPoint(this.#context, this.#task, tip, await this.#earlierWork());
    if (carried?.conflicts.length === 0) return { base: tip.commit, commit: carried.commit };
    // The clean run finds the same conflict, and the work is kept.
    return isAsItWas
      ? work
      : { reason: 'conflict', problem: { kind: 'merge_conflict', paths: carried?.conflicts ?? [] } };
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
      this.#checkRunner.noteBlocked(result);
      this.#ignored.push(...(result.ignored ?? []), ...(result.built ?? []));
      if (result.review?.refuted.length) project.logs.addToJournal({ event: 'refuted', claims: result.review.refuted });
      const { id: task, revision } = this.#task;
      const defects = result.review?.proven ?? [];
      if (defects.length > 0) project.logs.addToJournal({ event: 'defects_proven', task, revision, defects });
      if (result.work && !result.outcome) return { base: tip.commit, commit: result.work };
      const outcome = result.outcome ?? {
        reason: 'internal',
        message: 'The job came back with neither work nor a reason.',
      };
      if ('plan' in outcome)
        project.logs.addToJournal({ event: 'planned', task, revision, agent: agent.spec.name, steps: outcome.plan });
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
        const { tokens, cost, estimated } = record.fields;
        const request = {
          tip,
          attempt: this.identity.attempt,
          agent: agent.spec,
          spent: { tokens, cost, estimated },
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

  #enter(phase: Phase): void {
    if (phase !== this.phase) this.#progress({ phase });
  }

  #progress(progress: Progress): void {
    if ('phase' in progress) this.#record.enter(progress.phase);
    else if ('spend' in progress) this.#record.note(progress.spend);
    this.#onProgress(progress);
  }
}
