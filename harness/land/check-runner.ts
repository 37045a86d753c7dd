import type { Dispatcher, JobBasics, VerifyJob, VerifyResult } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';

/** What both kinds of job take from the settings and the task. */
export function jobBasics({ settings }: Project, task: Task): Omit<JobBasics, 'id' | 'attemptId' | 'base'> {
  const { sandbox, setup, cache, suite, secrets } = settings;
  return { sandbox, setup, cache, suite, secrets, limits: { ...settings.limits, ...task.limits } };
}

type Request = Pick<VerifyJob, 'commit' | 'base' | 'test' | 'testMayBeMissing' | 'hidden'> &
  Partial<Pick<VerifyJob, 'cache' | 'suite' | 'ratchets'>>;

/** Sends one attempt's commits to be checked in clean sandboxes. */
export class CheckRunner {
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

  /** Setup, any tests that the request names, and the suite; or else its ratchets. `kind` names the output's file. */
  verify(kind: string, request: Request, signal: AbortSignal = this.signal): Promise<VerifyResult> {
    const number = (this.#runs.get(kind) ?? 0) + 1;
    this.#runs.set(kind, number);
    const { attemptId } = this;
    const label = `${kind}-${number}`;
    // Every task goes by the base's result, so no one task's limit may decide it.
    const limits = (kind === 'base' || kind === 'base-ratchets') && { limits: this.#project.settings.limits };
    const job = {
      ...jobBasics(this.#project, this.task),
      ...limits,
      ...request,
      id: `${attemptId}-${label}`,
      attemptId,
      label,
    };
    return this.#dispatcher.verify(job, { signal });
  }
}
