import { existsSync, readdirSync, rmSync } from 'node:fs';
import { mapLimit } from '../../workers/lib/concurrency.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import { checkFailureOf, excerptOf, type Outcome } from '../../workers/protocol/outcomes.ts';
import { hiddenFiles } from '../attempt/given-files.ts';
import { attemptJob } from '../attempt/job.ts';
import { forStep, inStep } from '../attempt/steps.ts';
import { CheckRunner } from '../land/check-runner.ts';
import type { Logs } from '../log/logs.ts';
import { redBaseRemedy } from '../report/remedies.ts';
import type { RunContext } from '../run/context.ts';
import { diskFault } from '../run/disk-space.ts';
import type { Task } from '../tasks/task.ts';
import { type Finding, finding } from './finding.ts';

/** No attempt's id begins so. */
const folderPrefix = 'check-';

/** Results that may change once the tasks that it needs have merged. */
const provisional = ['test_already_passes', 'test_cannot_run'];

/** The usual cause of a setup that works in the user's shell and not here. */
const unseenSettings =
  'If setup needs your settings for a registry, name their files under sandbox.mounts or their variables under sandbox.env.';

/** Takes tasks through all that comes before the agent, as a run would, on the target as it stands. */
export class DryRun {
  readonly #context: RunContext;
  readonly #tip: Commit;
  readonly #signal: AbortSignal;
  readonly #open: readonly Task[];

  /** `open` holds the tasks that have not merged. */
  constructor(context: RunContext, tip: Commit, open: readonly Task[], signal: AbortSignal) {
    this.#context = context;
    this.#tip = tip;
    this.#open = open;
    this.#signal = signal;
  }

  async of(tasks: readonly Task[]): Promise<{ findings: Finding[]; tried: readonly Task[] }> {
    const { project, say } = this.#context;
    const [first] = tasks;
    if (!first) return { findings: [], tried: [] };
    try {
      say(`Running the suite on ${project.branch} (${this.#tip.commit.slice(0, 7)})`);
      const fault = await this.#baseFault(first);
      if (fault && fault.reason !== 'base_red') {
        const hint = fault.reason === 'setup' ? ` ${unseenSettings}` : '';
        const more = `No task's test could be tried.${hint}`;
        return { findings: [finding('problem', worded(fault, more))], tried: [] };
      }
      let started = 0;
      const found = await mapLimit(tasks, project.settings.workers, (task) => {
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

  async #baseFault(any: Task): Promise<Outcome | undefined> {
    const { project, baseline } = this.#context;
    const checkRunner = this.#checkRunner({ ...any, fixes_suite: false });
    const fault = diskFault(project) ?? (await baseline.fault(this.#tip, checkRunner).catch(outcomeOf));
    this.#signal.throwIfAborted();
    return fault;
  }

  #redBase(fault: Outcome): Finding {
    const fixer = this.#open.find(({ fixes_suite, hold }) => fixes_suite && !hold);
    const remedy = fixer
      ? `Other tasks wait until ${fixer.id} has fixed it.`
      : redBaseRemedy(this.#context.project.branch, checkFailureOf(fault)?.tests);
    return finding(fixer ? 'warning' : 'problem', worded(fault, remedy));
  }

  async #try(task: Task): Promise<Finding[]> {
    const checkRunner = this.#checkRunner(task);
    const unfit = await this.#before(checkRunner).catch(outcomeOf);
    this.#signal.throwIfAborted();
    if (!unfit) return [];
    const pending = task.needs.filter((need) => this.#open.some(({ id }) => id === need));
    if (pending.length === 0 || !provisional.includes(unfit.reason)) return [finding('problem', worded(unfit), task)];
    const more = `This may change once the tasks that it needs have merged: ${pending.join(', ')}.`;
    return [finding('warning', worded(unfit, more), task)];
  }

  async #before(checkRunner: CheckRunner): Promise<Outcome | undefined> {
    const context = this.#context;
    const tip = this.#tip;
    const { task } = checkRunner;
    await hiddenFiles(context, task, tip.commit);
    const job = await attemptJob(context, checkRunner, { tip, attempt: 1, resume: {} });
    const control = { signal: this.#signal };
    const { outcome } = await context.dispatcher.attempt(job, control);
    if (outcome) return outcome;
    for (const done of task.steps.keys()) {
      const step = await context.dispatcher.attempt(forStep(job, task, done), control);
      if (step.outcome) return inStep(task, done, step.outcome);
    }
    return undefined;
  }

  #checkRunner(task: Task): CheckRunner {
    const attemptId = `${folderPrefix}${this.#context.run}-${task.id}`;
    return new CheckRunner(this.#context, { task, attemptId, signal: this.#signal });
  }
}

function worded(outcome: Outcome, more = ''): { reason: string; detail: string; excerpt?: string } {
  return { reason: outcome.reason, detail: `${describeOutcome(outcome)} ${more}`.trim(), excerpt: excerptOf(outcome) };
}

/** Also removes what a killed check left. */
function clearEvidence(logs: Logs): void {
  const names = existsSync(logs.path('attempts')) ? readdirSync(logs.path('attempts')) : [];
  for (const name of names.filter((each) => each.startsWith(folderPrefix))) {
    rmSync(logs.path('attempts', name), { recursive: true, force: true });
  }
}
