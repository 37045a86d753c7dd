import type { Dispatcher, JobBasics, VerifyResult } from '../../workers/protocol/jobs.ts';
import type { Project } from '../queue/project.ts';
import type { Task } from '../queue/task.ts';

/** What both kinds of job take from the settings and the task. */
export function jobBasics({ settings }: Project, task: Task): Omit<JobBasics, 'id' | 'attemptId' | 'base'> {
  const { sandbox, setup, suite, secrets } = settings;
  return { sandbox, setup, suite, secrets, limits: { ...settings.limits, ...task.limits } };
}

/** Sends one attempt's commits to be checked in clean sandboxes. */
export class Verifier {
  readonly task: Task;
  readonly attemptId: string;
  readonly signal: AbortSignal;
  readonly #project: Project;
  readonly #dispatcher: Dispatcher;
  readonly #runs = new Map<string, number>();

  constructor(
    project: Project,
    dispatcher: Dispatcher,
    attempt: { task: Task; attemptId: string; signal: AbortSignal },
  ) {
    this.#project = project;
    this.#dispatcher = dispatcher;
    this.task = attempt.task;
    this.attemptId = attempt.attemptId;
    this.signal = attempt.signal;
  }

  /** Setup and the suite, on a commit of the target. */
  suiteOn(commit: string): Promise<VerifyResult> {
    return this.#verify('base', { commit, base: commit }, this.signal);
  }

  /** Setup, the task's test and the suite. `base` is a commit of the target. */
  cleanRun(commit: string, base: string, signal: AbortSignal = this.signal): Promise<VerifyResult> {
    return this.#verify('clean-run', { commit, base, test: this.task.test }, signal);
  }

  #verify(
    kind: string,
    what: { commit: string; base: string; test?: string },
    signal: AbortSignal,
  ): Promise<VerifyResult> {
    const number = (this.#runs.get(kind) ?? 0) + 1;
    this.#runs.set(kind, number);
    const { attemptId } = this;
    const label = `${kind}-${number}`;
    const job = { ...jobBasics(this.#project, this.task), ...what, id: `${attemptId}-${label}`, attemptId, label };
    return this.#dispatcher.verify(job, { signal });
  }
}
