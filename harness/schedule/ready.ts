import { type AttemptLine, endedAt } from '../log/attempt-line.ts';
import { leftNothing } from '../queue/proposal.ts';
import { resumePointOf } from '../queue/resume-point.ts';
import type { ReadyStatus, TaskStatus } from '../queue/task-status.ts';
import { needsWriter } from '../tasks/task.ts';
import type { ReadyTask } from './decide.ts';

/** Whether the task may start in this run. Work that the checkout or the remote would not take is tried once a run. */
export function isReady(status: TaskStatus, run?: string): status is ReadyStatus {
  const { state, reason, task, current } = status;
  const triesAgain = state === 'proposed' && reason === 'checkout_in_the_way' && current.at(-1)?.run !== run;
  return task !== undefined && ((state === 'queued' && !wasRefused(status, run)) || triesAgain);
}

/**
 * The proposals to rebuild now: those that a ready task is to be built on, and with `all` the others too. One of the
 * others whose rebuild was cut off waits for the next run, or under `watch` for the remote to come back.
 */
export function toRebuild(
  statuses: readonly TaskStatus[],
  ready: readonly TaskStatus[],
  { run, watch, all }: { run: string; watch: boolean; all: (status: TaskStatus) => boolean },
): ReadyStatus[] {
  const needed = new Set(ready.map(({ afterRebuildOf }) => afterRebuildOf));
  const wasCutOff = (last: AttemptLine | undefined): boolean =>
    last?.run === run && leftNothing(last) && !(watch && last.reason === 'remote');
  return statuses.filter(
    (status): status is ReadyStatus =>
      status.rebuild !== undefined &&
      !status.afterRebuildOf &&
      !wasRefused(status, run) &&
      (needed.has(status.id) || (all(status) && !wasCutOff(status.current.at(-1)))),
  );
}

export function wasRefused({ current }: TaskStatus, run: string | undefined): boolean {
  const last = current.at(-1);
  return last?.facts?.refused === true && last.run === run;
}

/** An outcome may come this often in a row in one run, on one base. */
const mostRepeats = 5;

/**
 * When a task may start again, in epoch milliseconds, if its attempts keep ending in one way. Failures have their own
 * limit, and most faults their own pauses. This holds for everything else, so that nothing can repeat without end.
 */
export function afterRepeats({ current }: TaskStatus, run: string, firstPause: number): number | 'never' | undefined {
  const last = current.at(-1);
  if (!last || last.outcome === 'failed' || (last.outcome === 'fault' && last.reason !== 'base_red')) return undefined;
  const isSame = (line: AttemptLine): boolean =>
    line.run === run && line.reason === last.reason && line.base === last.base;
  const repeats = current.length - 1 - current.findLastIndex((line) => !isSame(line));
  if (repeats < 2) return undefined;
  return repeats >= mostRepeats ? 'never' : endedAt(last) + firstPause * 2 ** (repeats - 2);
}

/** What `decide` has to know of it. */
export function asReady(status: ReadyStatus, writer?: string): ReadyTask {
  const { id, reason, failures, task, rebuild } = status;
  const earlier = resumePointOf(status).work?.state;
  const overtaken = reason === 'conflict';
  // Work that is done, or only has to be carried over, needs only one attempt.
  const isChosen = overtaken || earlier === 'passed' || earlier === 'finished' || status.proposal !== undefined;
  return {
    id,
    priority: rebuild ? Number.MIN_SAFE_INTEGER : task.priority,
    failures,
    agent: task.agent,
    writer: needsWriter(task) ? writer : undefined,
    needsAgent: earlier !== 'passed',
    overtaken,
    faulted: 0,
    size: isChosen ? 1 : task.candidates,
  };
}
