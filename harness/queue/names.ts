// What nightjar calls its attempts, jobs and branches.
import type { AttemptLine } from '../log/attempt-line.ts';

/** Holds the task's finished steps, its latest work that did not land, or its proposal. */
export function taskBranch(task: string): string {
  return `nightjar/${task}`;
}

/** Holds work that has left the task's branch without landing. */
export function keptRef(task: string, commit: string): string {
  return `refs/nightjar/kept/${task}/${commit.slice(0, 7)}`;
}

/** Sorts by time, and ends in the attempt's number, so that the count goes on when the log is lost. */
export function attemptId(task: string, attempt: number, started: Date): string {
  return `${timestamp(started)}-${task}-${attempt}`;
}

export function stepJobId(attemptId: string, step: number): string {
  return `${attemptId}-step-${step}`;
}

/** The jobs whose refs may hold an attempt's work, the latest first. */
export function jobIdsOf({ id, steps }: AttemptLine): string[] {
  return steps ? [stepJobId(id, steps.done + 1), id] : [id];
}

/** UTC, as in 20261225T031502. */
export function timestamp(date: Date): string {
  return date.toISOString().replace(/[-:]|\.\d+Z/g, '');
}

export function attemptNumber(id: string): number {
  return Number(/-(\d+)$/.exec(id)?.[1] ?? 1);
}
