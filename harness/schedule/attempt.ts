import type { Work } from '../../workers/git/trees.ts';
import type { Commit, Phase, Progress } from '../../workers/protocol/jobs.ts';
import { type Ending, ending, endingOf, Halt } from '../../workers/protocol/outcomes.ts';
import { settle } from '../land/settle.ts';
import type { Candidate } from '../land/target.ts';
import { jobBasics, Verifier } from '../land/verifier.ts';
import { whoseFailure } from '../land/whose-failure.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { attemptId, landingMessage } from '../queue/messages.ts';
import type { Task } from '../queue/task.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import type { Assignment } from './decide.ts';
import { diskFault } from './disk.ts';
import { type Inheritance, inheritance } from './inheritance.ts';
import type { Night } from './night.ts';
import { AttemptRecord } from './record.ts';
import { fetchWork, startingPoint } from './starting-point.ts';

const passed = ending('merged', 'passed', 'It passed its test and the suite in a clean checkout.');

/** One attempt at one task, from the journal's first word of it to its line in the log. */
export class Attempt {
  readonly record: AttemptRecord;
  readonly #night: Night;
  readonly #task: Task;
  readonly #failures: number;
  readonly #assignment: Assignment | undefined;
  readonly #inherited: Inheritance;
  readonly #verifier: Verifier;
  readonly #onProgress: (progress: Progress) => void;

  /** With no assignment, it only lands work that an earlier attempt finished. */
  constructor(
    night: Night,
    { task, tries, failures, current }: TaskStatus & { task: Task },
    assignment: Assignment | undefined,
    control: { signal: AbortSignal; onProgress: (progress: Progress) => void },
  ) {
    const started = new Date();
    const id = attemptId(task.id, tries + 1, started);
    this.#night = night;
    this.#task = task;
    this.#failures = failures;
    this.#assignment = assignment;
    this.#inherited = inheritance(current);
    this.#verifier = new Verifier(night.project, night.dispatcher, { task, attemptId: id, signal: control.signal });
    this.#onProgress = control.onProgress;

    const spec = assignment?.agent.spec;
    const author = spec
      ? { agent: spec.name, model: 'model' in spec ? spec.model : null, assigned: assignment.assigned }
      : this.#inherited.passed;
    this.record = new AttemptRecord(
      {
        id,
        run: night.run,
        task: task.id,
        revision: task.revision,
        attempt: tries + 1,
        started: started.toISOString(),
        branch: night.project.branch,
      },
      {
        agent: author?.agent ?? null,
        model: author?.model ?? null,
        assigned: author?.assigned ?? null,
        base: night.target.lastSeen,
      },
    );
  }

  async run(): Promise<{ line: AttemptLine; ending: Ending }> {
    const { project, queue } = this.#night;
    project.logs.note({ event: 'started', line: this.record.line() });
    let end = await this.#go().catch(endingOf);
    // A full disk fails tests too.
    if (end.outcome === 'failed' || end.outcome === 'bad_task') end = diskFault(project) ?? end;
    const line = this.record.line(end);
    const message = end.outcome === 'proposed' ? landingMessage(this.#task, line.id) : undefined;
    const closing = { line, excerpt: end.excerpt, failures: this.#failures, message };
    return { line: await settle(project, queue.history, closing), ending: end };
  }

  async #go(): Promise<Ending> {
    const { project, target, baseline } = this.#night;
    const full = diskFault(project);
    if (full) return full;
    const tip = await target.tip();
    this.record.note({ base: tip.commit });
    const fault = await baseline.fault(tip, this.#verifier);
    if (fault) return fault;

    const { work } = this.#inherited;
    const earlier = work && (await fetchWork(project, work)) ? work : undefined;
    const done = this.#assignment ? await this.#work(this.#assignment, tip, earlier) : earlier;
    if (!done) return ending('superseded', 'conflict', 'The work of its last attempt is gone, so it starts afresh.');
    return 'outcome' in done ? done : this.#land(done);
  }

  /** The before-check, the agent and the first run. */
  async #work({ agent }: Assignment, tip: Commit, earlier: Work | undefined): Promise<Work | Ending> {
    const { project, dispatcher, baseline } = this.#night;
    const task = this.#task;
    const { id, attempt } = this.record.identity;
    const { setback } = this.#inherited;
    const result = await dispatcher.attempt(
      {
        ...jobBasics(project, task),
        ...(await startingPoint(this.#night, task, tip, earlier)),
        id,
        attemptId: id,
        attempt,
        base: tip.commit,
        task: { ...task, given: task.given.map(({ to }) => to) },
        agent: agent.spec,
        previous: setback && { detail: setback.detail, excerpt: project.logs.failingLines(setback.id) },
      },
      { signal: this.#verifier.signal, onProgress: (progress) => this.#progress(progress) },
    );
    this.record.note({ rounds: result.rounds, commit: result.work ?? null, ...result.spend });
    if (result.work && !result.ending) return { base: tip.commit, commit: result.work };

    const end = result.ending ?? ending('fault', 'internal', 'The job came back with neither work nor a reason.');
    return (end.reason === 'suite_failed' && (await baseline.faultNow(tip, this.#verifier))) || end;
  }

  /** The clean run and the landing. */
  async #land(work: Work): Promise<Ending> {
    const { project, mergeQueue, baseline } = this.#night;
    this.record.note(work);
    this.#enter('clean_run');
    project.logs.note({ event: 'worked', line: this.record.line() });

    const verdict = await mergeQueue.submit({
      work,
      verifier: this.#verifier,
      onCleanRun: () => this.#enter('clean_run'),
      beforeLanding: (candidate, flaky) => this.#beforeLanding(candidate, flaky),
    });
    switch (verdict.kind) {
      case 'landed':
        this.record.note({ base: verdict.candidate.parent, commit: verdict.candidate.commit });
        return passed;
      case 'in_the_way':
        return ending('proposed', 'checkout_in_the_way', `It passed, but ${verdict.why}. The next run tries again.`);
      case 'conflict':
        return ending(
          'superseded',
          'conflict',
          `It conflicts with what has landed since, in ${verdict.paths.join(', ')}.`,
        );
      case 'failed':
        return whoseFailure(verdict, work, baseline, this.#verifier);
    }
  }

  #beforeLanding({ commit, parent, tree }: Candidate, flaky: boolean): void {
    const { project, queue, baseline } = this.#night;
    const { id, revision } = this.#task;
    baseline.notePassed(tree);
    const now = queue.tasks().tasks.find((task) => task.id === id);
    const landed = queue.history.landings.get(id)?.some(({ revertedAt }) => revertedAt === undefined);
    if (now?.revision !== revision || now.hold || landed) {
      const what = landed ? 'merged by someone else' : now?.hold ? 'put on hold' : 'edited or removed';
      throw new Halt(ending('superseded', 'task_changed', `The task was ${what} while this attempt ran.`));
    }
    this.#enter('land');
    this.record.note({ flaky: flaky || undefined });
    project.logs.note({ event: 'landing', line: this.record.line(passed, { base: parent, commit }) });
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
