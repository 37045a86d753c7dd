import type { Work } from '../../workers/git/trees.ts';
import { awakeNow } from '../../workers/lib/clock.ts';
import type { AttemptJob, AttemptResult, Commit, Progress } from '../../workers/protocol/jobs.ts';
import { checkFailureOf, type Failure, failureOf, kindOf, type Outcome } from '../../workers/protocol/outcomes.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { ResumePoint } from '../queue/resume-point.ts';
import type { RunContext } from '../run/context.ts';
import { didNoWork } from './did-no-work.ts';
import { type Assignment, attemptJob } from './job.ts';
import { OpenJob } from './open-job.ts';
import type { PromptScope } from './prompt.ts';
import { type AttemptRecord, fieldsAfterJob, type LineFields } from './record.ts';

interface Parts {
  record: AttemptRecord;
  checkRunner: CheckRunner;
  assignment: Assignment;
  tip: Commit;
  /** Whether the first run has the suite too. If not, a failed clean run goes back to the agent. */
  withSuite: boolean;
  onProgress(progress: Progress): void;
  waitForWorker(): Promise<void>;
}

/** A job that has been sent, with the attempt's line from before it. */
interface Sent {
  job: AttemptJob;
  source: AttemptLine | undefined;
  soFar: LineFields;
  /** Each of its results repeats the findings of the one before. */
  last?: AttemptResult;
}

/** Makes the jobs in which an attempt's agent works, runs them, and records what they bring. */
export class AttemptJobs {
  /** What the agent wrote that git ignores. */
  readonly ignored = new Set<string>();
  readonly #context: RunContext;
  readonly #parts: Parts;
  #open: { job: OpenJob; sent: Sent } | undefined;

  constructor(context: RunContext, parts: Parts) {
    this.#context = context;
    this.#parts = parts;
  }

  get tip(): Commit {
    return this.#parts.tip;
  }

  get signal(): AbortSignal {
    return this.#parts.checkRunner.signal;
  }

  job(resume: ResumePoint, scope?: PromptScope): Promise<AttemptJob> {
    const { record, checkRunner, assignment, tip, withSuite } = this.#parts;
    const { tokens, cost, estimated } = record.fields;
    const { attempt } = record.identity;
    const spent = { tokens, cost, estimated };
    const agent = assignment.agent.spec;
    return attemptJob(this.#context, checkRunner, { tip, attempt, agent, spent, resume, scope, withSuite });
  }

  /** Only the work of the last job goes to the clean run. */
  run(job: AttemptJob, { work }: ResumePoint, isLast: boolean): Promise<Work | Outcome> {
    const { dispatcher } = this.#context;
    const { record, withSuite, onProgress } = this.#parts;
    if (record.phase !== 'before') onProgress({ phase: 'before' });
    const sent = { job, source: work?.source, soFar: record.fields };
    const control = { signal: this.signal, onProgress };
    if (withSuite || !isLast) return this.#receive(sent, dispatcher.attempt(job, control));
    this.#open = { job: new OpenJob(dispatcher, job, control), sent };
    return this.#receive(sent, this.#open.job.first);
  }

  /** Resolves to the repaired work or to how the attempt ends. Undefined if the job is over. */
  async sendBack(failure: Failure): Promise<Work | Outcome | undefined> {
    if (!this.#open?.job.isWaiting) return undefined;
    const { job, sent } = this.#open;
    if (job.canRepair) {
      await this.#parts.waitForWorker();
      this.#parts.onProgress({ phase: 'agent' });
      // After a kill, the work must no longer count as having passed.
      this.checkpoint({ checks: undefined, concerns: undefined, test_edits: undefined, opened_tests: undefined });
    }
    return this.#receive(sent, job.sendBack(failure));
  }

  async close(): Promise<void> {
    await this.#open?.job.close();
  }

  /** Adds to the attempt's line, and puts that in the journal. */
  checkpoint(fields: Partial<LineFields>): AttemptLine {
    const { record } = this.#parts;
    record.note(fields);
    // With no commit in this line, recovery takes the latest work that it finds.
    const line = record.line(undefined, { commit: null });
    this.#context.project.logs.addToJournal({ event: 'started', line });
    return line;
  }

  async #receive(sent: Sent, pending: Promise<AttemptResult>): Promise<Work | Outcome> {
    const { baseline, project } = this.#context;
    const { record, checkRunner, tip } = this.#parts;
    const since = awakeNow();
    const result = await pending;
    this.#note(sent, result);
    if (result.work && !result.outcome) return { base: tip.commit, commit: result.work };
    const outcome = result.outcome ?? {
      reason: 'internal',
      message: 'The job came back with neither work nor a reason.',
    };
    if (kindOf(outcome) !== 'failed' && outcome.reason !== 'test_hangs') return outcome;
    record.note({ noWork: await didNoWork(project.stores.private, sent.job, result) });
    if (failureOf(outcome)?.cleanRun?.firstSuiteRun) return outcome;
    // Whatever the tests need may have gone down since the base was checked. A clean run has looked for itself.
    return (await baseline.faultSince(tip, checkRunner, { since, failure: checkFailureOf(outcome) })) ?? outcome;
  }

  #note(sent: Sent, result: AttemptResult): void {
    const { logs } = this.#context.project;
    const { record, checkRunner, assignment } = this.#parts;
    const { job, source, soFar, last } = sent;
    const { id: task, revision } = checkRunner.task;
    const { outcome, review } = result;
    sent.last = result;
    record.note(fieldsAfterJob(soFar, job, result, { assigned: assignment.assigned, source }));
    checkRunner.noteBlocked(result);
    for (const path of [...(result.ignored ?? []), ...(result.built ?? [])]) this.ignored.add(path);
    const claims = review?.refuted.slice(last?.review?.refuted.length) ?? [];
    if (claims.length > 0) logs.addToJournal({ event: 'refuted', claims });
    const defects = review?.proven?.slice(last?.review?.proven?.length) ?? [];
    if (defects.length > 0) logs.addToJournal({ event: 'defects_proven', task, revision, defects });
    if (outcome && 'plan' in outcome)
      logs.addToJournal({ event: 'planned', task, revision, agent: assignment.agent.spec.name, steps: outcome.plan });
  }
}
