import { readResumePoint } from '../queue/resume-point.ts';
import type { ReadyStatus, TaskStatus } from '../queue/task-status.ts';
import { needsTests } from '../tasks/task.ts';
import type { ReadyTask } from './decide.ts';

/** Whether the task may start in this run. Work that the checkout or the remote would not take is tried once a run. */
export function isReady(status: TaskStatus, run?: string): status is ReadyStatus {
  const { state, reason, task, current } = status;
  const triesAgain = state === 'proposed' && reason === 'checkout_in_the_way' && current.at(-1)?.run !== run;
  return task !== undefined && ((state === 'queued' && !wasRefused(status, run)) || triesAgain);
}

export function wasRefused({ current }: TaskStatus, run: string | undefined): boolean {
  const last = current.at(-1);
  return last?.facts?.refused === true && last.run === run;
}

/** What `decide` has to know of it. */
export function asReady({ id, reason, failures, task, current }: ReadyStatus, writer?: string): ReadyTask {
  const earlier = readResumePoint(current, task).work?.state;
  const overtaken = reason === 'conflict';
  // Work that is done, or only has to be carried over, needs only one attempt.
  const isChosen = overtaken || earlier === 'passed' || earlier === 'finished';
  return {
    id,
    priority: task.priority,
    failures,
    agent: task.agent,
    writer: needsTests(task) ? writer : undefined,
    needsAgent: earlier !== 'passed',
    overtaken,
    faulted: 0,
    size: isChosen ? 1 : task.candidates,
  };
}
