// While a change has its clean run, the next task that needs it sees its own test fail. Its agent still waits for the
// landing, so nothing is spent on a change that may not land.

import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import type { Commit, TriedTest } from '../../workers/protocol/jobs.ts';
import { changesOnlyFiles } from '../../workers/protocol/specs.ts';
import { startingPoint } from '../attempt/job.ts';
import type { Identity } from '../attempt/record.ts';
import { CheckRunner } from '../land/check-runner.ts';
import type { LandingCommit } from '../land/destination.ts';
import { taskBranch } from '../queue/names.ts';
import { hasTask, type TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { needsWriter, type Task, testMustFail } from '../tasks/task.ts';

interface Early {
  task: Task;
  /** The commit that is about to be the target. */
  target: string;
  abort: AbortController;
  result: Promise<{ tree: string; tried: TriedTest; log: Buffer } | undefined>;
}

export class EarlyTests {
  readonly #context: RunContext;
  /** By the task that is needed. */
  readonly #started = new Map<string, Early>();
  readonly #running = new Set<Promise<unknown>>();

  constructor(context: RunContext) {
    this.#context = context;
  }

  /** For the first of `statuses` that waits only for this attempt's change, which would land in `landing`. */
  start({ id, task: need }: Identity, landing: LandingCommit, statuses: readonly TaskStatus[]): void {
    const { project, queue } = this.#context;
    // On a Redis worker it would take a clean run's place.
    if (project.settings.redis || !changesOnlyFiles(project.settings.sandbox)) return;
    if (this.#started.get(need)?.target === landing.commit) return;
    this.stop(need);
    const isMet = (other: string): boolean => other === need || queue.history.landings.has(other);
    const task = statuses
      .filter(({ state, task: each }) => state === 'waiting' && each?.needs.includes(need))
      .filter(hasTask)
      .map((each) => each.task)
      .find((each) => each.needs.every(isMet) && each.test && each.steps.length === 0 && !needsWriter(each));
    if (!task) return;

    const abort = new AbortController();
    const checkRunner = new CheckRunner(this.#context, { task, attemptId: id, signal: abort.signal });
    // Whatever goes wrong here, the attempt meets it itself.
    const result = this.#try(checkRunner, landing).catch(() => undefined);
    this.#started.set(need, { task, target: landing.commit, abort, result });
    this.#running.add(result);
    void result.then(() => this.#running.delete(result));
  }

  /** For when this task's change will not land as it was. */
  stop(need: string): void {
    this.#started.get(need)?.abort.abort();
    this.#started.delete(need);
  }

  /** What the task's test gave on exactly this target and tree, if it ran early and needs no second look. */
  async take({ task, attemptId, signal }: CheckRunner, target: string, start: Commit): Promise<TriedTest | undefined> {
    const [need, early] = [...this.#started].find(([, each]) => each.task.id === task.id) ?? [];
    if (!need || !early) return undefined;
    const isSame = early.target === target && early.task.revision === task.revision && early.task.test === task.test;
    const listener = addAbortListener(signal, () => early.abort.abort());
    const found = isSame ? await early.result : undefined;
    listener[Symbol.dispose]();
    this.stop(need);
    if (found?.tree !== start.tree) return undefined;
    this.#context.project.logs.saveEvidence(attemptId, 'before-test.log', found.log);
    return found.tried;
  }

  async close(): Promise<void> {
    for (const need of this.#started.keys()) this.stop(need);
    await Promise.all(this.#running);
  }

  async #try(checkRunner: CheckRunner, landing: LandingCommit): Early['result'] {
    const { task, attemptId } = checkRunner;
    const { start } = await startingPoint(this.#context, task, landing, undefined);
    const place = { commit: start.commit, base: landing.parent, target: landing.commit, branch: taskBranch(task.id) };
    const request = { does: 'try_test', ...place, test: task.test ?? '', mustFail: testMustFail(task) } as const;
    const label = `next-${randomUUID()}`;
    const log = this.#context.project.logs.path('attempts', attemptId, `${label}-1.log`);
    try {
      const [tried] = (await checkRunner.send(label, request)).tried ?? [];
      return tried && !tried.unfit ? { tree: start.tree, tried, log: readFileSync(log) } : undefined;
    } finally {
      rmSync(log, { force: true });
    }
  }
}
