import type { Progress } from '../../workers/protocol/jobs.ts';
import { type Ending, ending, Halt } from '../../workers/protocol/outcomes.ts';
import { awakeNow } from '../../workers/sandbox/awake.ts';
import { followUp } from '../land/follow-up.ts';
import type { RunEnd } from '../log/journal-entry.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { Attempt } from './attempt.ts';
import { type Assignment, type Busy, decide, hasRoom, type Ready } from './decide.ts';
import { needsAgent } from './inheritance.ts';
import type { Night } from './night.ts';
import { weighAgents } from './odds.ts';
import { afterAttempt, explain, needsPerson, type Pauses, type Scope, scopeOf } from './pauses.ts';
import type { Stop } from './stop.ts';
import { drained, waitingReasons } from './waiting.ts';

/** How soon a new task, or the end of a pause that the machine slept through, is noticed. */
const longestWait = 2000;

/** How often an idle `--watch` asks the remote and the forge for news. */
const remoteInterval = 60_000;

export interface Orders {
  /** Only these tasks, if any are named. */
  only: string[];
  workers: number;
  /** Wait for more tasks instead of ending. */
  watch: boolean;
  stop: Stop;
  /** A fault that needs a person. */
  alert(scope: Scope, fault: Ending): void;
}

interface Running extends Busy {
  attempt: Attempt;
  abort: AbortController;
  cost: number;
}

/** Carries out what `decide` says, until nothing more can start. */
export class Scheduler {
  readonly #night: Night;
  readonly #orders: Orders;
  readonly #running = new Map<string, Running>();
  readonly #faulted = new Map<string, number>();
  readonly #alerted = new Set<string>();
  #pauses: Pauses = new Map();
  #serial = 0;
  #spent = 0;
  /** Says so, once `run_cost` is reached. */
  #overBudget: string | undefined;
  #lookedAround = 0;
  #seen: { at: number; statuses: TaskStatus[] } = { at: 0, statuses: [] };
  /** Why an attempt could not even write its line. */
  #broken: { error: unknown } | undefined;
  #wake: () => void = () => {};

  constructor(night: Night, orders: Orders) {
    this.#night = night;
    this.#orders = orders;
    orders.stop.onChange(() => this.#wake());
  }

  async run(): Promise<RunEnd> {
    const { stop } = this.#orders;
    try {
      return await this.#loop();
    } finally {
      // Only after an error is anything still running.
      if (this.#running.size > 0) stop.now(ending('fault', 'internal', 'nightjar could not go on.'));
      while (this.#running.size > 0) await this.#wait(longestWait);
    }
  }

  async #loop(): Promise<RunEnd> {
    const { project, tell } = this.#night;
    const { stop, workers, watch } = this.#orders;
    await this.#lookAround();
    for (;;) {
      if (this.#broken) throw this.#broken.error;
      if (stop.end && this.#running.size === 0) return stop.end;
      const statuses = stop.end || this.#overBudget ? [] : this.#statuses();
      const now = Date.now();
      const [ready, busy, pauses] = [this.#ready(statuses), [...this.#running.values()], this.#pauses];
      const decision = decide({
        now,
        draw: Math.random(),
        ready,
        busy,
        pauses,
        workers,
        agents: weighAgents(project),
      });

      if (decision.do === 'start') this.#start(statuses, decision.task, decision.assignment);
      else if (decision.do === 'wait') {
        tell({ kind: 'waiting', reasons: waitingReasons(statuses, decision.pauses, now) });
        const waits = decision.pauses.map(([, { until }]) => Number(until) - now).filter((wait) => wait > 0);
        await this.#wait(Math.min(longestWait, ...waits));
      } else if (decision.fault) return { kind: 'fault', detail: explain(...decision.fault, now) };
      else if (watch) {
        tell({
          kind: 'waiting',
          reasons: [...waitingReasons(statuses, [], now), this.#overBudget ?? 'Watching for tasks'],
        });
        await this.#wait(longestWait);
        if (awakeNow() - this.#lookedAround > (project.settings.remote ? remoteInterval : 0)) await this.#lookAround();
      } else if (this.#overBudget) return { kind: 'stopped', detail: this.#overBudget };
      else if (!(await this.#targetMoved())) return drained(statuses, project.branch);
    }
  }

  /** A commit that has come in meanwhile may have mended the base, or brought tasks. */
  async #targetMoved(): Promise<boolean> {
    const { target } = this.#night;
    const seen = target.lastSeen;
    await target.tip().catch(() => undefined);
    return target.lastSeen !== seen;
  }

  /** Takes in what people have done to the target and to the proposals. */
  async #lookAround(): Promise<void> {
    const { project, queue, target, tell } = this.#night;
    this.#lookedAround = awakeNow();
    const tip = await target.tip().catch(() => undefined);
    await queue.history.readBranches();
    if (tip)
      await followUp(project, queue, tip, {
        say: (text) => tell({ kind: 'note', text }),
        signal: this.#orders.stop.signal,
      });
  }

  /** Reading them takes a look at every task file. While nothing could start they are only shown, and may be a little old. */
  #statuses(): TaskStatus[] {
    const { queue, run } = this.#night;
    const { only, workers } = this.#orders;
    if (hasRoom({ busy: [...this.#running.values()], workers }) || awakeNow() - this.#seen.at >= longestWait) {
      const list = this.#running.size > 0 ? queue.recentTasks() : queue.tasks();
      const statuses = queue.statuses(run, list).filter(({ id }) => only.length === 0 || only.includes(id));
      this.#seen = { at: awakeNow(), statuses };
    }
    return this.#seen.statuses;
  }

  #ready(statuses: TaskStatus[]): Ready[] {
    return statuses.flatMap(({ id, state, reason, failures, task, current }) => {
      const last = current.at(-1);
      const triesAgain = state === 'proposed' && reason === 'checkout_in_the_way' && last?.run !== this.#night.run;
      if (!task || this.#running.has(id) || (state !== 'queued' && !triesAgain)) return [];
      const faulted = this.#faulted.get(id) ?? 0;
      return {
        id,
        priority: task.priority,
        failures,
        agent: task.agent,
        needsAgent: needsAgent(current),
        overtaken: reason === 'conflict',
        faulted,
      };
    });
  }

  #start(statuses: TaskStatus[], id: string, assignment: Assignment | undefined): void {
    const status = statuses.find((each) => each.id === id);
    if (!status?.task) throw new Error(`${id} is not a task that can start.`);
    const abort = new AbortController();
    const signal = AbortSignal.any([this.#orders.stop.signal, abort.signal]);
    const onProgress = (progress: Progress): void => this.#progress(id, running, progress);
    const attempt = new Attempt(this.#night, { ...status, task: status.task }, assignment, { signal, onProgress });
    const agent = assignment?.agent.spec.name;
    this.#serial += 1;
    const running: Running = { serial: this.#serial, agent, stage: 'starting', attempt, abort, cost: 0 };
    this.#running.set(id, running);
    this.#seen.statuses = statuses.filter((each) => each !== status);
    this.#night.tell({ kind: 'started', task: id, attempt: status.tries + 1, agent });

    void attempt
      .run()
      .then(({ line, ending }) => {
        this.#night.tell({ kind: 'ended', line });
        this.#ended(id, running, { ...ending, detail: line.detail });
      })
      .catch((error: unknown) => {
        this.#broken = { error };
      })
      .finally(() => {
        this.#running.delete(id);
        this.#wake();
      });
  }

  #progress(task: string, running: Running, progress: Progress): void {
    const { stage } = running;
    if ('spend' in progress) {
      this.#night.tell({ kind: 'spend', task, spend: progress.spend });
      running.stage = 'answered';
      this.#spent += (progress.spend.cost ?? running.cost) - running.cost;
      running.cost = progress.spend.cost ?? running.cost;
      this.#holdToBudget();
    } else {
      this.#night.tell({ kind: 'phase', task, phase: progress.phase });
      if (progress.phase === 'first_run') running.stage = 'answered';
      if (progress.phase === 'clean_run') running.stage = 'landing';
    }
    if (running.stage !== stage) this.#wake();
  }

  /** Work that only has to land costs nothing more, so it goes on. */
  #holdToBudget(): void {
    const { run_cost } = this.#night.project.settings.limits;
    if (run_cost === undefined || this.#spent < run_cost) return;
    const detail = `The run reached limits.run_cost ($${run_cost}).`;
    this.#overBudget = detail;
    for (const { attempt, abort } of this.#running.values()) {
      if (['before', 'agent', 'review'].includes(attempt.record.phase))
        abort.abort(new Halt(ending('superseded', 'stopped', detail)));
    }
  }

  #ended(task: string, { serial, agent, attempt }: Running, end: Ending): void {
    const { limits } = this.#night.project.settings;
    const clock = { wall: Date.now(), awake: awakeNow() };
    const before = this.#pauses;
    const ended = { serial, agent, ending: end, worked: attempt.record.findings.rounds > 0 };
    this.#pauses = afterAttempt(before, ended, { clock, latest: this.#serial }, limits);

    const { tokens, cost } = attempt.record.findings;
    // Claude Code says only afterwards that it knows no price for a model.
    if (limits.run_cost !== undefined && end.outcome !== 'fault' && tokens && cost === null) {
      this.#overBudget ??= `What ${agent} costs is not known, so limits.run_cost cannot be kept. Give it a \`price\`.`;
    }

    const scope = scopeOf(end, agent);
    const pause = scope && this.#pauses.get(scope);
    if (!scope || !pause) return;
    this.#faulted.set(task, serial);
    if (pause !== before.get(scope)) this.#night.tell({ kind: 'note', text: explain(scope, pause, clock.wall) });
    const news = `${scope} ${pause.fault.reason}`;
    if (!needsPerson(pause) || this.#alerted.has(news)) return;
    this.#alerted.add(news);
    this.#orders.alert(scope, pause.fault);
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
