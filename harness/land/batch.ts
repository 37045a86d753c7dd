// Several changes, a commit each, that share one run of the suite on the last commit.

import { readFileSync } from 'node:fs';
import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween } from '../../workers/git/trees.ts';
import { namesIn } from '../../workers/lib/files.ts';
import type { Commit, Dispatcher } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';
import { placedPaths, plainTask } from '../tasks/task-schema.ts';
import type { Baseline } from './baseline.ts';
import type { UsualTime } from './check-runner.ts';
import { CheckRunner } from './check-runner.ts';
import type { CleanRunResult } from './clean-run.ts';
import { CleanRun } from './clean-run.ts';
import type { Committer } from './committer.ts';
import type { LandingCommit } from './destination.ts';

export interface BatchContext {
  project: Project;
  baseline: Baseline;
  committer: Committer;
  dispatcher: Dispatcher;
  usualTime: UsualTime;
}

export interface Batched<Change> {
  change: Change;
  landing: LandingCommit;
}

/** Stacks the changes on `tip`. One that does not fit is left out, and has its turn later. If that is the first, all are. */
export async function stackChanges<Change extends { cleanRun: CleanRun }>(
  { stores }: Project,
  changes: Change[],
  tip: Commit,
): Promise<Batched<Change>[]> {
  const stack: Batched<Change>[] = [];
  const [changed, placed] = [new Set<string>(), new Set<string>()];
  for (const change of changes) {
    const below = stack.at(-1)?.landing ?? tip;
    const merge = await change.cleanRun.merge(below.commit);
    const landing = 'landing' in merge && merge.landing.tree !== below.tree ? merge.landing : undefined;
    const paths = landing
      ? (await changesBetween(stores.private, below.commit, landing.commit)).map(({ path }) => readablePath(path))
      : [];
    const own = placedPaths(change.cleanRun.checkRunner.task);
    // The checks take a given file as it is, so no other task's agent may have touched it.
    if (!landing || paths.some((path) => placed.has(path)) || own.some((path) => changed.has(path))) {
      if (stack.length === 0) break;
      continue;
    }
    for (const path of paths) changed.add(path);
    for (const path of own) placed.add(path);
    stack.push({ change, landing });
  }
  return stack;
}

/** The whole stack as one move of the branch. */
export function asOneLanding(stack: Batched<unknown>[], tip: Commit): LandingCommit {
  const inner = stack.map(({ landing }) => landing);
  return { ...tip, message: '', ...inner.pop(), parent: tip.commit, inner };
}

/** `member` is the first whose own tests failed, counted from 0. Without it, the failure is that of them all together. */
export type BatchResult = CleanRunResult & { member?: number };

/**
 * Each change's own tests on its own commit, and beside them the rest of the clean run, as if all were one task's change.
 * Each has a checkout to itself. Nothing that they print ever reaches an agent.
 */
export async function runBatch(
  context: BatchContext,
  stack: Batched<{ cleanRun: CleanRun }>[],
  { tip, number, signal: cancel }: { tip: Commit; number: number; signal: AbortSignal },
): Promise<BatchResult> {
  const runners = stack.map(({ change }) => change.cleanRun.checkRunner);
  const tasks = runners.map(({ task }) => task);
  const task: Task = {
    ...plainTask('batch', { spec: '-' }),
    // Only read, to find the scripts that decide how tests run.
    test: tasks.flatMap(({ test }) => test ?? []).join('\n') || undefined,
    given: tasks.flatMap(({ given }) => given),
    hidden: { files: tasks.flatMap(({ hidden }) => hidden?.files ?? []) },
  };
  const attemptId = `${runners[0]?.attemptId}/batch-${number}`;
  const signal = AbortSignal.any([cancel, ...runners.map((each) => each.signal)]);
  const landing = asOneLanding(stack, tip);
  const cleanRun = new CleanRun(context, new CheckRunner(context, { task, attemptId, signal }), {
    work: { base: tip.commit, commit: landing.commit },
    hidden: [],
    message: '',
    isBatch: true,
  });
  const shared = cleanRun.run(landing, tip.commit).then((first) => cleanRun.compare(first, landing, tip));
  const own = stack.map((each) => each.change.cleanRun.runOwnTests(each.landing, tip.commit, signal));
  await Promise.allSettled([shared, ...own]);
  for (const [member, run] of own.entries()) {
    const failure = await run;
    if (failure) return { failure, member, withBaseTests: false, old: landing };
  }
  const result = await shared;
  if (result.failure) return result;

  const { logs } = context.project;
  const last = namesIn(logs.path('attempts', attemptId))
    .filter((name) => name.startsWith('clean-run'))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .at(-1);
  const output = last ? readFileSync(logs.path('attempts', attemptId, last)) : '';
  for (const runner of runners) logs.saveEvidence(runner.attemptId, 'clean-run-batch.log', output);
  return { ...result, batch: landing.commit, flaky: cleanRun.failedTests.size > 0 || undefined };
}
