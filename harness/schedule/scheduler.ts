import { awakeNow, steadyNow } from '../../workers/lib/clock.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Progress } from '../../workers/protocol/jobs.ts';
import { Attempt } from '../attempt/attempt.ts';
import { followProposals } from '../attempt/follow-proposals.ts';
import type { Assignment } from '../attempt/job.ts';
import type { ForgeChannel } from '../channel/forge-channel.ts';
import type { RunEnd } from '../log/journal-entry.ts';
import { keepLogsInPlace } from '../project/saved-state.ts';
import { CandidateSet } from '../queue/candidates.ts';
import { hasTask, isApproved, type TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import type { StopRequest } from '../run/stop-request.ts';
import { adaptiveWeights } from './adaptive-weights.ts';
import { ApprovalPreparer } from './approval-preparer.ts';
import { costlyFaults } from './costly-faults.ts';
import {
  decide,
  hasRoom,
  mayRepair,
  type ReadyTask,
  type RunningAttempt,
  type SchedulerState,
  startingWith,
} from './decide.ts';
import { EarlyTests } from './early-tests.ts';
import { type Alert, Faults } from './faults.ts';
import { explain, type Pause, type PauseScope } from './pauses.ts';
import { afterRepeats, asReady, isReady, toRebuild } from './ready.ts';
import { RequestServer } from './request-server.ts';
import { endWhenIdle, waitingReasons } from './waiting.ts';

/** How soon a new task, or the end of a pause that the machine slept through, is noticed. */
const longestWait = 2000;

/** How often `--watch` asks the remote and the forge for news. */
const remoteInterval = 60_000;

export interface SchedulerOptions {
  /** Only these tasks, if any are named. */
  only: string[];
  workers: number;
  /** Wait for more tasks instead of ending. */
  watch: boolean;
  /** Otherwise it only does what it is asked: drafts, reverts, and landing what is approved. */
  takesTasks: boolean;
  /** Whether a person will approve its proposals later. */
  isNight: boolean;
  /** For a night in a project that has a remote or takes issues. */
  channel?: ForgeChannel;
  stop: StopRequest;
  alert: Alert;
}

interface Running extends RunningAttempt {
  task: string;
  attempt: Attempt;
  abort: AbortController;
  isRebuild: boolean;
  /** Present while it waits for a worker, to repair what failed its clean run. */
  repair?: () => void;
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
  readonly #requests: RequestServer;
  readonly #approvals: ApprovalPreparer;
  readonly #earlyTests: EarlyTests;
  #serial = 0;
  /** On the steady clock, so that a machine that wakes asks at once. */
  #refreshedAt = 0;
  /** An attempt has ended since the forge was last told. */
  #hasEnded = false;
  /** When the last of the tasks that are pausing between repeats may start, in epoch milliseconds. */
  #pausedUntil = 0;
  #seen: { at: number; statuses: TaskStatus[] } = { at: 0, statuses: [] };
  /** Why an attempt could not even write its line. */
  #broken: { error: unknown } | undefined;
  #wake: () => void = () => {};

  constructor(context: RunContext, options: SchedulerOptions) {
    this.#context = context;
    this.#options = options;
    this.#faults = new Faults(context, options.alert);
    this.#requests = new RequestServer(context, options.stop.signal, () => this.#wake());
    this.#approvals = new ApprovalPreparer(context, options.stop.signal, () => this.#wake());
    this.#earlyTests = new EarlyTests(context);
    options.stop.onChange(() => this.#wake());
  }

  async run(): Promise<RunEnd> {
    const { stop } = this.#options;
    try {
      return await this.#loop();
    } finally {
      // Only after an error is anything still running.
      if (this.#isBusy) stop.now({ reason: 'internal', message: 'nightjar could not go on.' });
      while (this.#isBusy) await this.#wait(longestWait);
      await this.#earlyTests.close();
    }
  }

  get #isBusy(): boolean {
    return this.#running.size > 0 || this.#requests.isBusy || this.#approvals.isBusy;
  }

  async #loop(): Promise<RunEnd> {
    const { stop, watch, isNight } = this.#options;
    const { budget } = this.#context;
    await this.#refresh();
    for (;;) {
      if (this.#broken) throw this.#broken.error;
      await keepLogsInPlace(this.#context.project);
      if (stop.end) this.#approvals.stop();
      else this.#requests.poll();
      if (!stop.end) await this.#keepInTouch();
      // Under --watch the day goes on after its money has run out, and its summary must still say so.
      if (stop.end && !this.#isBusy)
        return { ...stop.end, detail: [budget.reached, stop.end.detail].filter(Boolean).join(' ') };
      const statuses = stop.end ? [] : this.#statuses();
      const now = steadyNow();
      const asked = Date.now();
      const state = this.#state(statuses, now);
      const decision = decide(state);

      if (decision.do === 'start')
        for (const task of startingWith(decision.task, state)) this.#start(statuses, task, decision.assignment);
      else if (this.#closeSets()) continue;
      else if (decision.do === 'wait') await this.#waitForRoom(statuses, decision.pauses, now);
      else if (this.#isBusy) await this.#waitForRoom(statuses, [], now);
      else if (decision.fault) return { kind: 'fault', detail: explain(...decision.fault, now) };
      else if (this.#pausedUntil > asked) await this.#wait(Math.min(longestWait, this.#pausedUntil - asked));
      else if (isNight && this.#approvals.start(statuses)) continue;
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
    const preparing = this.#approvals.isBusy ? ['Testing the proposals together, for their approval'] : [];
    this.#context.tell({ kind: 'waiting', reasons: [...preparing, ...waitingReasons(statuses, pauses, now)] });
    const waits = pauses.map(([, { until }]) => Number(until) - now).filter((wait) => wait > 0);
    return this.#wait(Math.min(longestWait, ...waits));
  }

  async #waitForTasks(statuses: TaskStatus[], now: number): Promise<void> {
    const { budget, tell } = this.#context;
    const reasons = [...waitingReasons(statuses, [], now), budget.reached ?? 'Watching for tasks'];
    tell({ kind: 'waiting', reasons });
    await this.#wait(longestWait);
    if (!this.#options.channel) await this.#refresh();
  }

  /** Attempts go on meanwhile. None starts, since what is found may change its task. */
  async #keepInTouch(): Promise<void> {
    const { watch, channel } = this.#options;
    if (!channel) return;
    const hasEnded = this.#hasEnded;
    this.#hasEnded = false;
    if (watch && steadyNow() - this.#refreshedAt > remoteInterval) await this.#refresh();
    else if (hasEnded && channel.isAnswering) await channel.write();
  }

  /** A commit that has come in meanwhile may have fixed the base, or brought tasks. */
  async #targetMoved(): Promise<boolean> {
    const { target } = this.#context;
    const seen = target.lastSeen;
    await target.tip().catch(() => undefined);
    return target.lastSeen !== seen;
  }

  /** Takes in what people have done to the target, to the proposals and on the forge. */
  async #refresh(): Promise<void> {
    const { project, queue, target, say } = this.#context;
    const tip = await target.tip().catch(() => undefined);
    await queue.history.readBranches();
    if (tip) await followProposals(project, queue, { say, online: this.#options.stop.signal });
    await this.#options.channel?.read();
    await this.#options.channel?.write();
    this.#refreshedAt = steadyNow();
  }

  /** Reading them takes a look at every task file. While nothing could start they are only shown, and may be a little old. */
  #statuses(): TaskStatus[] {
    const { queue, run } = this.#context;
    const { workers } = this.#options;
    const isOld = awakeNow() - this.#seen.at >= longestWait || this.#seen.at <= this.#requests.approvedAt;
    if (isOld || hasRoom({ busy: this.#busy(), workers })) {
      const list = this.#running.size > 0 ? queue.recentTasks() : queue.tasks();
      const all = queue.statuses(run, list);
      const named = new Set(all.filter((status) => this.#isChosen(status) || this.#isAskedFor(status)));
      // A named task may have to be built on a proposal that is behind.
      const below = new Set([...named].map(({ afterRebuildOf }) => afterRebuildOf));
      const statuses = all.filter((status) => named.has(status) || below.has(status.id));
      this.#seen = { at: awakeNow(), statuses };
      for (const { task, abort } of this.#running)
        if (all.some(({ id, state }) => id === task && state === 'closed'))
          abort.abort(new Halt({ reason: 'task_changed', how: 'closed' }));
      for (const { id, state } of statuses) if (state === 'queued' || state === 'waiting') this.seenTasks.add(id);
    }
    return this.#seen.statuses;
  }

  #isChosen({ id }: TaskStatus): boolean {
    const { takesTasks, only } = this.#options;
    return takesTasks && (only.length === 0 || only.includes(id));
  }

  /** A person has just approved something, and this needs only its clean run. */
  #isAskedFor(status: TaskStatus): boolean {
    return this.#requests.approvedAt >= 0 && isApproved(status) && isReady(status) && !asReady(status).needsAgent;
  }

  #ready(statuses: TaskStatus[]): ReadyTask[] {
    const { run, project, budget } = this.#context;
    const { limits, roles } = project.settings;
    if (this.#options.stop.end) return [];
    const begun = new Set([...this.#sets.keys(), ...[...this.#running].map(({ task }) => task)]);
    const mayStart = (status: TaskStatus): boolean => {
      const from = afterRepeats(status, run, limits.fault_wait) ?? 0;
      if (from !== 'never' && from > Date.now()) this.#pausedUntil = Math.max(this.#pausedUntil, from);
      return !begun.has(status.id) && from !== 'never' && from <= Date.now() && !costlyFaults(status, run, limits);
    };
    const wanted = statuses
      .filter((status) => isReady(status, run))
      .filter((status) => (this.#isChosen(status) || this.#isAskedFor(status)) && mayStart(status))
      // Work that only has to land costs nothing more.
      .filter((status) => !budget.reached || !asReady(status).needsAgent);
    // The others are rebuilt last, once the target has stopped moving.
    const isQuiet = [...this.#running].every(({ isRebuild }) => isRebuild);
    const rebuilds = toRebuild(statuses, wanted, {
      run,
      watch: this.#options.watch,
      all: (status) => isQuiet && this.#isChosen(status),
    });
    const fresh = [...wanted.filter(({ afterRebuildOf }) => !afterRebuildOf), ...rebuilds.filter(mayStart)].map(
      (status) => ({
        ...asReady(status, roles.write_tests?.name),
        faulted: this.#faults.lastOf.get(status.id) ?? 0,
        isAskedFor: this.#isAskedFor(status),
      }),
    );
    const open = budget.reached ? [] : [...this.#sets.values()].filter(({ wantsMore }) => wantsMore);
    return [...open.map(({ status, agents }) => ({ ...asReady(status), started: agents })), ...fresh];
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
    if (!status || !hasTask(status)) throw new Error(`${task} is not a task that can start.`);
    const set = this.#sets.get(task) ?? new CandidateSet(status, asReady(status).size ?? 1);
    this.#sets.set(task, set);
    const abort = new AbortController();
    const signal = AbortSignal.any([this.#options.stop.signal, abort.signal]);
    const onProgress = (progress: Progress): void => this.#progress(running, progress);
    const waitForWorker = (): Promise<void> =>
      new Promise((repair) => {
        running.repair = repair;
        this.#startRepairs();
      });
    const attempt: Attempt = new Attempt(this.#context, set, assignment, {
      signal,
      onProgress,
      waitForWorker,
      onLanding: (landing) => this.#earlyTests.start(attempt.identity, landing, this.#seen.statuses),
      triedEarly: (...asked) => this.#earlyTests.take(...asked),
    });
    const agent = assignment?.agent.spec.name;
    this.#serial += 1;
    const running: Running = {
      serial: this.#serial,
      task,
      agent,
      stage: 'starting',
      attempt,
      abort,
      isRebuild: Boolean(status.rebuild),
      isAskedFor: this.#isAskedFor(status),
    };
    this.#approvals.stop();
    this.#running.add(running);
    this.#seen.statuses = this.#seen.statuses.filter(({ id }) => id !== task);
    this.#context.tell({ kind: 'started', task, attempt: attempt.identity.attempt, agent });

    void attempt
      .run()
      .then(({ line, outcome }) => {
        if (line.outcome !== 'merged' && line.reason !== 'other_candidate') this.#earlyTests.stop(task);
        this.#context.tell({ kind: 'ended', line });
        this.#faults.afterAttempt({ serial: running.serial, agent, outcome }, line, this.#serial);
      })
      .catch((error: unknown) => {
        this.#broken = { error };
      })
      .finally(() => {
        this.#running.delete(running);
        this.#hasEnded = true;
        if (set.isOver) this.#sets.delete(task);
        this.#startRepairs();
        this.#wake();
      });
  }

  /** They take a worker as soon as one is free, before any new attempt can. */
  #startRepairs(): void {
    const { agents } = this.#context.project.settings;
    for (const running of this.#running) {
      if (!running.repair || !mayRepair(running.agent, { ...this.#options, busy: this.#busy(), agents })) continue;
      running.stage = 'answered';
      running.repair();
      running.repair = undefined;
    }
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
    if (running.stage !== stage) this.#startRepairs();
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
