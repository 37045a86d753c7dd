import { awakeNow } from '../../workers/lib/clock.ts';
import type { Dispatcher, Hosts, JobBasics, JobThat, VerifyJob, VerifyResult } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';

/** The longest that setup and the checks have taken to pass in this run, in milliseconds. */
export interface UsualTime {
  longest?: number;
}

/** All that the checks of the target need to know of a task. Empty where there is none. */
export type Terms = Partial<Pick<Task, 'repeat' | 'limits' | 'fixes_suite'>>;

/** What both kinds of job take from the settings and the task. */
function jobBasics({ settings }: Project, task: Terms): Omit<JobBasics, 'id' | 'attemptId' | 'base'> {
  const { sandbox, setup, cache, suite, secrets } = settings;
  return {
    sandbox,
    setup,
    cache,
    suite,
    secrets,
    knownFailures: settings.known_failures,
    repeat: task.repeat,
    limits: { ...settings.limits, ...task.limits },
  };
}

/** What is particular to a job. It may also replace three of the settings. */
type Particulars<Job = VerifyJob> = Job extends VerifyJob
  ? Omit<Job, keyof JobBasics | 'label' | 'copyOf'> &
      Pick<Job, 'base'> &
      Partial<Pick<Job, 'cache' | 'suite' | 'repeat'>>
  : never;

export type Request = Omit<Particulars<JobThat<'test'>>, 'does'>;

/** Sends one attempt's commits to be checked in clean sandboxes. */
export class CheckRunner<Subject extends Terms = Task> {
  /** It gains its tests, where those are drafted during the attempt. */
  task: Subject;
  readonly attemptId: string;
  readonly signal: AbortSignal;
  /** In any job of the attempt. */
  readonly blockedHosts = new Set<string>();
  readonly #project: Project;
  readonly #dispatcher: Dispatcher;
  readonly #usualTime: UsualTime;
  readonly #runs = new Map<string, number>();

  constructor(
    { project, dispatcher, usualTime }: { project: Project; dispatcher: Dispatcher; usualTime: UsualTime },
    attempt: { task: Subject; attemptId: string; signal: AbortSignal },
  ) {
    this.#project = project;
    this.#dispatcher = dispatcher;
    this.#usualTime = usualTime;
    this.task = attempt.task;
    this.attemptId = attempt.attemptId;
    this.signal = attempt.signal;
  }

  get usualTime(): number | undefined {
    return this.#usualTime.longest;
  }

  get jobBasics(): ReturnType<typeof jobBasics> {
    // A task that sets its own limit knows that its checks are slow.
    const usualTime = this.task.limits?.check_time === undefined ? this.usualTime : undefined;
    return { ...jobBasics(this.#project, this.task), usualTime };
  }

  noteBlocked({ hosts }: { hosts?: Hosts }): void {
    for (const host of hosts?.blocked ?? []) this.blockedHosts.add(host);
  }

  /** Setup, any tests that the request names, and the suite. */
  verify(kind: string, request: Request, signal?: AbortSignal): Promise<VerifyResult> {
    return this.send(kind, { ...request, does: 'test' }, signal);
  }

  /** `kind` names the output's file. */
  async send(kind: string, request: Particulars, signal: AbortSignal = this.signal): Promise<VerifyResult> {
    const number = (this.#runs.get(kind) ?? 0) + 1;
    this.#runs.set(kind, number);
    const { attemptId } = this;
    const label = `${kind}-${number}`;
    // Every task goes by the base's result, so no one task's limit may decide it.
    const limits = request.commit === request.base && { limits: this.#project.settings.limits, usualTime: undefined };
    const job = {
      ...this.jobBasics,
      ...limits,
      ...request,
      id: `${attemptId.replaceAll('/', '-')}-${label}`,
      attemptId,
      label,
    };
    const began = awakeNow();
    const result = await this.#dispatcher.verify(job, { signal });
    this.noteBlocked(result);
    if (!result.failure && ['base', 'base-lint', 'clean-run'].includes(kind))
      this.#usualTime.longest = Math.max(this.usualTime ?? 0, awakeNow() - began);
    return result;
  }
}
