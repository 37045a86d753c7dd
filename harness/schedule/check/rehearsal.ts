import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import type { Commit } from '../../../workers/protocol/jobs.ts';
import { type Ending, endingOf } from '../../../workers/protocol/outcomes.ts';
import { Verifier } from '../../land/verifier.ts';
import type { Logs } from '../../log/logs.ts';
import type { Task } from '../../queue/task.ts';
import { inLanes } from '../../report/lanes.ts';
import { attemptJob } from '../attempt-job.ts';
import { diskFault } from '../disk.ts';
import { placeFiles } from '../given.ts';
import { hiddenExposed } from '../hidden.ts';
import type { Night } from '../night.ts';
import { inStep, planned } from '../steps.ts';
import { type Finding, finding } from './finding.ts';

/** No attempt's id begins so. */
const folderPrefix = 'check-';

/** Verdicts that what a task needs may yet overturn. */
const provisional = ['test_already_passes', 'test_cannot_run'];

/** The usual cause of a setup that works in the user's shell and not here. */
const unseenSettings =
  'If setup needs your settings for a registry, name their files under sandbox.mounts or their variables under sandbox.env.';

/** Takes tasks through all that comes before the agent, as a run would, on the target as it stands. */
export class Rehearsal {
  readonly #night: Night;
  readonly #tip: Commit;
  readonly #signal: AbortSignal;
  readonly #open: readonly Task[];

  /** `open` holds the tasks that have not merged. */
  constructor(night: Night, tip: Commit, open: readonly Task[], signal: AbortSignal) {
    this.#night = night;
    this.#tip = tip;
    this.#open = open;
    this.#signal = signal;
  }

  async of(tasks: readonly Task[]): Promise<{ findings: Finding[]; tried: readonly Task[] }> {
    const { project, say } = this.#night;
    const [first] = tasks;
    if (!first) return { findings: [], tried: [] };
    try {
      say(`Running the suite on ${project.branch} (${this.#tip.commit.slice(0, 7)})`);
      const fault = await this.#baseFault(first);
      if (fault && fault.reason !== 'base_red') {
        const hint = fault.reason === 'setup' ? ` ${unseenSettings}` : '';
        const detail = `${fault.detail} No task's test could be tried.${hint}`;
        return { findings: [finding('problem', { ...fault, detail })], tried: [] };
      }
      let started = 0;
      const found = await inLanes(tasks, project.settings.workers, (task) => {
        this.#signal.throwIfAborted();
        started += 1;
        say(`Trying the test of ${task.id} (${started} of ${tasks.length})`);
        return this.#try(task);
      });
      return { findings: [...(fault ? [this.#redBase(fault)] : []), ...found.flat()], tried: tasks };
    } finally {
      clearEvidence(project.logs);
    }
  }

  async #baseFault(any: Task): Promise<Ending | undefined> {
    const { project, baseline } = this.#night;
    const verifier = this.#verifier({ ...any, fixes_suite: false });
    const fault = diskFault(project) ?? (await baseline.fault(this.#tip, verifier).catch(endingOf));
    this.#signal.throwIfAborted();
    return fault;
  }

  #redBase(fault: Ending): Finding {
    const mender = this.#open.find(({ fixes_suite, hold }) => fixes_suite && !hold);
    const remedy = mender
      ? `Other tasks wait until ${mender.id} has mended it.`
      : 'Mend it, or add a task with fixes_suite: true.';
    return finding(mender ? 'warning' : 'problem', { ...fault, detail: `${fault.detail} ${remedy}` });
  }

  async #try(task: Task): Promise<Finding[]> {
    const verifier = this.#verifier(task);
    const unfit = await this.#before(verifier).catch(endingOf);
    this.#signal.throwIfAborted();
    if (!unfit) return this.#overran(verifier);
    const pending = task.needs.filter((need) => this.#open.some(({ id }) => id === need));
    if (pending.length === 0 || !provisional.includes(unfit.reason)) return [finding('problem', unfit, task)];
    const detail = `${unfit.detail} That was without ${pending.join(', ')}, which it needs and which may change this.`;
    return [finding('warning', { ...unfit, detail }, task)];
  }

  async #before(verifier: Verifier): Promise<Ending | undefined> {
    const night = this.#night;
    const tip = this.#tip;
    const { task } = verifier;
    const hidden = await placeFiles(night, task.hidden?.files ?? [], tip.commit);
    const exposed = await hiddenExposed(night.project, night.queue, task, hidden);
    const [agent] = night.project.settings.agents;
    if (exposed || !agent) return exposed;
    // A job must name an agent, though this one ends before it is called.
    const assignment = { agent, assigned: 'pinned' } as const;
    const job = await attemptJob(night, verifier, { tip, attempt: 1, assignment, inherited: {} });
    for (const each of [job, ...task.steps.map((_, done) => planned(job, task, done))]) {
      const { ending } = await night.dispatcher.attempt({ ...each, beforeOnly: true }, { signal: this.#signal });
      if (ending) return each.plan ? inStep(each.plan, ending) : ending;
    }
    return undefined;
  }

  /** A run takes a test that hangs for one that fails, since the hang may be the very bug. */
  #overran({ task, attemptId }: Verifier): Finding[] {
    const log = this.#night.project.logs.path('attempts', attemptId, 'before.log');
    const how = existsSync(log) && /\[nightjar\] test (ran past .*)\n$/.exec(readFileSync(log, 'utf8'))?.[1];
    const detail = `Its test ${how}. Unless that is the bug, every try of it will too.`;
    return how ? [finding('warning', { reason: 'test_timeout', detail }, task)] : [];
  }

  #verifier(task: Task): Verifier {
    const { project, dispatcher, run } = this.#night;
    const attemptId = `${folderPrefix}${run}-${task.id}`;
    return new Verifier(project, dispatcher, { task, attemptId, signal: this.#signal });
  }
}

/** That of a check which was killed, too. */
function clearEvidence(logs: Logs): void {
  const names = existsSync(logs.path('attempts')) ? readdirSync(logs.path('attempts')) : [];
  for (const name of names.filter((each) => each.startsWith(folderPrefix))) {
    rmSync(logs.path('attempts', name), { recursive: true, force: true });
  }
}
