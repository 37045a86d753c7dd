// While a change has its clean run, the next task that needs it sees its own test fail. Its agent still waits for the
// landing, so nothing is spent on a change that may not land.

import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { commitTree, mergeWork, overlay, type Work } from '../../workers/git/trees.ts';
import type { TriedTest } from '../../workers/protocol/jobs.ts';
import { changesOnlyFiles } from '../../workers/protocol/specs.ts';
import type { Attempt } from '../attempt/attempt.ts';
import { placeFiles } from '../attempt/given-files.ts';
import { CheckRunner } from '../land/check-runner.ts';
import { hasTask, type TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { needsWriter, type Task, testMustFail } from '../tasks/task.ts';

interface Early {
  task: Task;
  abort: AbortController;
  /** The tree that its attempt is expected to start from. */
  tree: Promise<string | undefined>;
  result: Promise<{ tried: TriedTest; log: Buffer } | undefined>;
}

export class EarlyTests {
  readonly #context: RunContext;
  /** By task. */
  readonly #started = new Map<string, Early>();
  readonly #running = new Set<Promise<unknown>>();

  constructor(context: RunContext) {
    this.#context = context;
  }

  /** For the first of `statuses` that waits for nothing else, if there is one. */
  startAfter({ status, work, identity }: Attempt, statuses: readonly TaskStatus[]): void {
    const { project, queue, target } = this.#context;
    // Hidden files land with the change, and no agent may see what they print before that.
    if (!work || status.task.hidden || !changesOnlyFiles(project.settings.sandbox)) return;
    const isMet = (need: string): boolean => need === status.id || queue.history.landings.has(need);
    const task = statuses
      .filter(({ state, task: each }) => state === 'waiting' && each?.needs.includes(status.id))
      .filter(hasTask)
      .map((each) => each.task)
      .find((each) => each.needs.every(isMet) && each.test && each.steps.length === 0 && !needsWriter(each));
    if (!task) return;

    this.#started.get(task.id)?.abort.abort();
    const abort = new AbortController();
    const base = status.stackOn ? work.base : target.lastSeen;
    // Whatever goes wrong here, the attempt meets it itself.
    const tree = this.#startTree(task, work, base).catch(() => undefined);
    const checkRunner = new CheckRunner(this.#context, { task, attemptId: identity.id, signal: abort.signal });
    const result = tree.then((id) => (id ? this.#try(checkRunner, id, base) : undefined)).catch(() => undefined);
    this.#started.set(task.id, { task, abort, tree, result });
    this.#running.add(result);
    void result.then(() => this.#running.delete(result));
  }

  /** What the task's test gave on exactly this tree, if it ran early and needs no second look. */
  async take({ task, attemptId, signal }: CheckRunner, tree: string): Promise<TriedTest | undefined> {
    const early = this.#started.get(task.id);
    if (!early) return undefined;
    this.#started.delete(task.id);
    const isSame = early.task.revision === task.revision && early.task.test === task.test;
    if (!isSame || (await early.tree) !== tree) return void early.abort.abort();
    const listener = addAbortListener(signal, () => early.abort.abort());
    const found = await early.result;
    listener[Symbol.dispose]();
    if (found) this.#context.project.logs.saveEvidence(attemptId, 'before-test.log', found.log);
    return found?.tried;
  }

  async close(): Promise<void> {
    for (const { abort } of this.#started.values()) abort.abort();
    await Promise.all(this.#running);
  }

  async #startTree(task: Task, work: Work, base: string): Promise<string | undefined> {
    const { stores } = this.#context.project;
    const { tree, conflicts } = await mergeWork(stores, work, base);
    return conflicts.length > 0 ? undefined : overlay(stores, tree, await placeFiles(this.#context, task.given, base));
  }

  async #try(checkRunner: CheckRunner, tree: string, base: string): Early['result'] {
    const { stores, logs } = this.#context.project;
    const { task, attemptId } = checkRunner;
    const commit = await commitTree(stores.private, tree, base, `The files that came with ${task.id}`);
    const request = { does: 'try_test', commit, base, test: task.test ?? '', mustFail: testMustFail(task) } as const;
    const label = `next-${randomUUID()}`;
    const log = logs.path('attempts', attemptId, `${label}-1.log`);
    try {
      const [tried] = (await checkRunner.send(label, request)).tried ?? [];
      return tried && !tried.unfit ? { tried, log: readFileSync(log) } : undefined;
    } finally {
      rmSync(log, { force: true });
    }
  }
}
