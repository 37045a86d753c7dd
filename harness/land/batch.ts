// Several changes, a commit each, that share one run of the suite on the last commit.

import { availableParallelism } from 'node:os';
import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween } from '../../workers/git/trees.ts';
import { mapLimit } from '../../workers/lib/concurrency.ts';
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
import type { MergeResult } from './submission.ts';

export interface BatchContext {
  project: Project;
  baseline: Baseline;
  committer: Committer;
  dispatcher: Dispatcher;
  usualTime: UsualTime;
}

export const ownTestsAtOnce: number = Math.max(4, availableParallelism());

export interface Stacked<Change> {
  change: Change;
  landing: LandingCommit;
}

/** Why the first change makes no commit. */
export type Unstacked = Extract<MergeResult, { kind: 'conflict' | 'empty' }>;

/** Stacks the changes on `parent`. A later one that does not fit is left out, and has its turn afterwards. */
export async function stackChanges<Change extends { cleanRun: CleanRun }>(
  { stores }: Project,
  changes: Change[],
  parent: Commit,
): Promise<Stacked<Change>[] | Unstacked> {
  const stack: Stacked<Change>[] = [];
  const [byAgents, placed] = [new Set<string>(), new Set<string>()];
  for (const change of changes) {
    const below = stack.at(-1)?.landing ?? parent;
    const merge = await change.cleanRun.merge(below.commit);
    if ('conflicts' in merge || merge.landing.tree === below.tree) {
      if (stack.length > 0) continue;
      return 'conflicts' in merge ? { kind: 'conflict', paths: merge.conflicts } : { kind: 'empty' };
    }
    const { landing } = merge;
    const own = placedPaths(change.cleanRun.checkRunner.task);
    const edited = (changes.length > 1 ? await changesBetween(stores.private, below.commit, landing.commit) : [])
      .map(({ path }) => readablePath(path))
      .filter((path) => !own.includes(path));
    // The checks take a given file as it is, so no other task's agent may have touched it.
    if (edited.some((path) => placed.has(path)) || own.some((path) => byAgents.has(path))) continue;
    for (const path of edited) byAgents.add(path);
    for (const path of own) placed.add(path);
    stack.push({ change, landing });
  }
  return stack;
}

/** The whole stack as one move of the branch. */
export function asOneLanding(stack: Stacked<unknown>[], parent: Commit): LandingCommit {
  const inner = stack.map(({ landing }) => landing);
  const top = inner.pop();
  return top && inner.length === 0 ? top : { ...parent, message: '', ...top, parent: parent.commit, inner };
}

/** `member` is the first whose own tests failed, counted from 0. Without it, the failure is that of them all together. */
export type BatchResult = CleanRunResult & { member?: number };

let batches = 0;

/**
 * Each change's own tests on its own commit, and beside them the rest of the clean run, as if all were one task's change.
 * Each has a checkout to itself. Nothing that they print ever reaches an agent.
 */
export class Batch {
  readonly cleanRun: CleanRun;
  readonly #stack: Stacked<{ cleanRun: CleanRun }>[];
  readonly #landing: LandingCommit;

  constructor(
    context: BatchContext,
    stack: Stacked<{ cleanRun: CleanRun }>[],
    landing: LandingCommit,
    signal: AbortSignal,
  ) {
    const members = stack.map(({ change }) => change.cleanRun);
    const tasks = members.map(({ checkRunner }) => checkRunner.task);
    const task: Task = {
      ...plainTask('batch', { spec: '-' }),
      // Only read, to find the scripts that decide how tests run.
      test: tasks.flatMap(({ test }) => test ?? []).join('\n') || undefined,
      given: tasks.flatMap(({ given }) => given),
      hidden: { files: tasks.flatMap(({ hidden }) => hidden?.files ?? []) },
    };
    batches += 1;
    const attemptId = `${members[0]?.checkRunner.attemptId}/batch-${batches}`;
    this.#stack = stack;
    this.#landing = landing;
    this.cleanRun = new CleanRun(context, new CheckRunner(context, { task, attemptId, signal }), {
      work: { base: landing.parent, commit: landing.commit },
      hidden: [],
      message: '',
      isBatch: true,
      isApproved: members.every(({ isApproved }) => isApproved),
    });
  }

  async run(tip: string): Promise<BatchResult> {
    const { signal } = this.cleanRun.checkRunner;
    const shared = this.cleanRun.run(this.#landing, tip);
    const own = mapLimit(this.#stack, ownTestsAtOnce, async ({ change, landing }) => {
      const run = change.cleanRun.runOwnTests(landing, tip, signal);
      await Promise.allSettled([run]);
      return { run };
    });
    await Promise.allSettled([shared, own]);
    for (const [member, { run }] of (await own).entries()) {
      const failure = await run;
      if (failure) return { failure, member, withBaseTests: false, old: this.#landing };
    }
    return shared;
  }
}
