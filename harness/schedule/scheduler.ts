import { awakeNow, steadyNow } from '../../workers/lib/clock.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Progress } from '../../workers/protocol/jobs.ts';
import { Attempt } from '../attempt/attempt.ts';
import type { Assignment } from '../attempt/job.ts';
import { checkProposals } from '../land/proposal-status.ts';
import type { RunEnd } from '../log/journal-entry.ts';
import { CandidateSet } from '../queue/candidates.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import type { StopRequest } from '../run/stop-request.ts';
import { adaptiveWeights } from './adaptive-weights.ts';
import { costlyFaults } from './costly-faults.ts';
import { decide, hasRoom, type ReadyTask, type RunningAttempt, type SchedulerState } from './decide.ts';
import { type Alert, Faults } from './faults.ts';
import { explain, type Pause, type PauseScope } from './pauses.ts';
import { asReady, isReady } from './ready.ts';
import { endWhenIdle, waitingReasons } from './waiting.ts';

/** How soon a new task, or the end of a pause that the machine slept through, is noticed. */
const longestWait = 2000;

/** How often an idle `--watch` asks the remote and the forge for news. */
const remoteInterval = 60_000;

export interface SchedulerOptions {
  /** Only these tasks, if any are named. */
  only: string[];
  workers: number;
  /** Wait for more tasks instead of ending. */
  watch: boolean;
  /** Only lands changes that have been approved, and calls no agent. */
  onlyApproved?: boolean;
  stop: StopRequest;
  alert: Alert;
}

interface Running extends RunningAttempt {
  task: string;
  attempt: Attempt;
  abort: AbortController;
}

/** Carries out what `decide` says, until nothing more can start. */
export class Scheduler {
  /** Every task that has been waiting or ready at some time in this run. */
  readonly seenTasks = new Set<string>();
  readonly #context: RunContext;
  readonly #options: SchedulerOptions;
  readonly #running = new Set<Running>();
  /** Of each task that is under way. */
  readonly #sets = new Map<string, CandidateSet>();
  readonly #faults: Faults;
  #serial = 0;
  #refreshedAt = 0;
  #seen: { at: number; statuses: TaskStatus[] } = { at: 0, statuses: [] };
  /** Why an attempt could not even write its line. */
  #broken: { error: unknown } | undefined;
  #wake: () => void = () => {};

  constructor(context: RunContext, options: SchedulerOptions) {
    this.#context = context;
    this.#options = options;
    this.#faults = new Faults(context, options.alert);
    options.stop.onChange(() => this.#wake());
  }

  async run(): Promise<RunEnd> {
    const { stop } = this.#options;
    try {
      return await this.#loop();
    } finally {
      // Only after an error is anything still running.
      if (this.#running.size > 0) stop.now({ reason: 'internal', message: 'nightjar could not go on.' });
      while (this.#running.size > 0) await this.#wait(longestWait);
    }
  }

  async #loop(): Promise<RunEnd> {
    const { stop, watch } = this.#options;
    const { budget } = this.#context;
    await this.#refresh();
    for (;;) {
      if (this.#broken) throw this.#broken.error;
      // Under --watch the day goes on after its money has run out, and its summary must still say so.
      if (stop.end && this.#running.size === 0)
        return { ...stop.end, detail: [budget.reached, stop.end.detail].filter(Boolean).join(' ') };
      const statuses = stop.end ? [] : this.#statuses();
      const now = steadyNow();
      const decision = decide(this.#state(statuses, now));

      if (decision.do === 'start') this.#start(statuses, decision.task, decision.assignment);
      else if (this.#closeSets()) continue;
      else if (decision.do === 'wait') await this.#waitForRoom(statuses, decision.pauses, now);
      else if (this.#running.size > 0) await this.#waitForRoom(statuses, [], now);
      else if (decision.fault) return { kind: 'fault', detail: explain(...decision.fault, now) };
      else if (watch) await this.#waitForTasks(statuses, now);
      else if (budget.reached && statuses.some((status) => isReady(status)))
        return { kind: 'stopped', detail: budget.reached };
      else if (!(await this.#targetMoved())) return endWhenIdle(statuses, this.#context);
    }
  }

  #state(statuses: TaskStatus[], now: number): SchedulerState {
    const { project } = this.#context;
    return {
      now,
      draw: Math.random(),
      ready: this.#ready(statuses),
      busy: this.#busy(),
      pauses: this.#faults.pauses,
      workers: this.#options.workers,
      agents: adaptiveWeights(project),
      adaptive: project.settings.draw === 'adaptive',
    };
  }

  /** An attempt that has come to its mutation has passed, and takes no room. */
  #busy(): Running[] {
    return [...this.#running].filter(({ attempt }) => attempt.phase !== 'mutation');
  }

  /** Until an attempt moves on, or a pause ends. */
  #waitForRoom(statuses: TaskStatus[], pauses: [PauseScope, Pause][], now: number): Promise<void> {
    this.#context.tell({ kind: 'waiting', reasons: waitingReasons(statuses, pauses, now) });
    const waits = pauses.map(([, { until }]) => Number(until) - now).filter((wait) => wait > 0);
    return this.#wait(Math.min(longestWait, ...waits));
  }

  async #waitForTasks(statuses: TaskStatus[], now: number): Promise<void> {
    const { project, budget, tell } = this.#context;
    const reasons = [...waitingReasons(statuses, [], now), budget.reached ?? 'Watching for tasks'];
    tell({ kind: 'waiting', reasons });
    await this.#wait(longestWait);
    if (awakeNow() - this.#refreshedAt > (project.settings.remote ? remoteInterval : 0)) await this.#refresh();
  }

  /** A commit that has come in meanwhile may have fixed the base, or brought tasks. */
  async #targetMoved(): Promise<boolean> {
    const { target } = this.#context;
    const seen = target.lastSeen;
    await target.tip().catch(() => undefined);
    return target.lastSeen !== seen;
  }

  /** Takes in what people have done to the target and to the proposals. */
  async #refresh(): Promise<void> {
    const { project, queue, target, say } = this.#context;
    this.#refreshedAt = awakeNow();
    const tip = await target.tip().catch(() => undefined);
    await queue.history.readBranches();
    if (tip) await checkProposals(project, queue, tip, { say, signal: this.#options.stop.signal });
  }

  /** Reading them takes a look at every task file. While nothing could start they are only shown, and may be a little old. */
  #statuses(): TaskStatus[] {
    const { queue, run } = this.#context;
    const { only, workers } = this.#options;
    if (hasRoom({ busy: this.#busy(), workers }) || awakeNow() - this.#seen.at >= longestWait) {
      const list = this.#running.size > 0 ? queue.recentTasks() : queue.tasks();
      const statuses = queue.statuses(run, list).filter(({ id }) => only.length === 0 || only.includes(id));
      this.#seen = { at: awakeNow(), statuses };
      for (const { id, state } of statuses) if (state === 'queued' || state === 'waiting') this.seenTasks.add(id);
    }
    return this.#seen.statuses;
  }

  #ready(statuses: TaskStatus[]): ReadyTask[] {
    if (this.#options.stop.end) return [];
    const begun = new Set([...this.#sets.keys(), ...[...this.#running].map(({ task }) => task)]);
    const fresh = statuses
      .filter((status) => isReady(status, this.#context.run))
      .filter(({ id }) => !begun.has(id))
      .filter((status) => !costlyFaults(status, this.#context.run, this.#context.project.settings.limits))
      .filter(
        (status) =>
          !this.#options.onlyApproved ||
          ((status.isApproved || status.reason === 'approved') && !asReady(status).needsAgent),
      )
      .map((status) => ({
        ...asReady(status, this.#context.project.settings.roles.write_tests?.name),
        faulted: this.#faults.lastOf.get(status.id) ?? 0,
      }));
    const open = [...this.#sets.values()].filter(({ wantsMore }) => wantsMore);
    const all = [...open.map(({ status, agents }) => ({ ...asReady(status), started: agents })), ...fresh];
    // Work that only has to land costs nothing more.
    return this.#context.budget.reached ? all.filter(({ needsAgent }) => !needsAgent) : all;
  }

  /** For when nothing more can start. Returns whether a set has ended, so that its task may be ready again. */
  #closeSets(): boolean {
    const before = this.#sets.size;
    for (const [id, set] of this.#sets) {
      set.closeIfIdle();
      if (set.isOver) this.#sets.delete(id);
    }
    return this.#sets.size < before;
  }

  #start(statuses: TaskStatus[], task: string, assignment: Assignment | undefined): void {
    const status = this.#sets.get(task)?.status ?? statuses.find(({ id }) => id === task);
    if (!status || !isReady(status)) throw new Error(`${task} is not a task that can start.`);
    const set = this.#sets.get(task) ?? new CandidateSet(status, asReady(status).size ?? 1);
    this.#sets.set(task, set);
    const abort = new AbortController();
    const signal = AbortSignal.any([this.#options.stop.signal, abort.signal]);
    const onProgress = (progress: Progress): void => this.#progress(running, progress);
    const attempt = new Attempt(this.#context, set, assignment, { signal, onProgress });
    const agent = assignment?.agent.spec.name;
    this.#serial += 1;
    const running: Running = { serial: this.#serial, task, agent, stage: 'starting', attempt, abort };
    this.#running.add(running);
    this.#seen.statuses = statuses.filter(({ id }) => id !== task);
    this.#context.tell({ kind: 'started', task, attempt: attempt.identity.attempt, agent });

    void attempt
      .run()
      .then(({ line, outcome }) => {
        this.#context.tell({ kind: 'ended', line });
        this.#faults.afterAttempt({ serial: running.serial, agent, outcome }, line, this.#serial);
      })
      .catch((error: unknown) => {
        this.#broken = { error };
      })
      .finally(() => {
        this.#running.delete(running);
        if (set.isOver) this.#sets.delete(task);
        this.#wake();
      });
  }

  #progress(running: Running, progress: Progress): void {
    const { stage } = running;
    const { task, attempt } = running.attempt.identity;
    const candidate = this.#sets.get(task)?.field;
    if ('spend' in progress) {
      this.#context.tell({ kind: 'spend', task, attempt, spend: progress.spend });
      if (progress.spend.tokens) running.stage = 'answered';
    } else if ('note' in progress) {
      this.#context.say(`${task}: ${progress.note}`);
    } else {
      this.#context.tell({ kind: 'phase', task, attempt, phase: progress.phase, candidate });
      if (progress.phase === 'first_run') running.stage = 'answered';
      if (progress.phase === 'clean_run') running.stage = 'landing';
      // The meter would refuse its first request. An agent that it cannot see must not begin a round either.
      const message = progress.phase === 'agent' && this.#context.budget.reached;
      if (message) running.abort.abort(new Halt({ reason: 'stopped', message }));
    }
    if (running.stage !== stage || running.attempt.phase === 'mutation') this.#wake();
  }

  #wait(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
