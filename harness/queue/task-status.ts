import { closest } from 'fastest-levenshtein';
import { Refusal } from '../../workers/lib/errors.ts';
import { firstFew } from '../../workers/lib/text.ts';
import type { LoggedReason } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Task, TaskLocation } from '../tasks/task.ts';
import type { Answers } from './answers.ts';
import type { Landing } from './git-history.ts';
import type { Proposal } from './proposal.ts';

export type State =
  'queued' | 'waiting' | 'running' | 'merged' | 'proposed' | 'closed' | 'set_aside' | 'blocked' | 'held' | 'invalid';

/** Reasons for a task's state that no attempt ends with. */
export type StateReason =
  'needs' | 'hold' | 'invalid' | 'reverted' | 'vanished' | 'declined' | 'stale' | 'approved' | 'replied' | 'closed';

/** `failed`: it was set aside, and nothing says why any more. */
export type StatusReason = LoggedReason | StateReason | 'failed';

export interface TaskStatus extends TaskLocation {
  id: string;
  state: State;
  /** Why it is in that state, as a word for programs: an attempt's reason, `needs`, `reverted`, `vanished`… */
  reason: StatusReason | null;
  /** The same as a sentence. */
  detail: string | null;
  /** Failed attempts that count against this revision. */
  failures: number;
  /** The number of its latest attempt. */
  tries: number;
  /** When it was set aside, proposed, closed or merged, in epoch milliseconds. */
  since?: number;
  /** The branch with its latest work that did not land. */
  kept?: string;
  /** Its commit on the target, unless that was reverted. */
  landing?: Landing;
  answers: Answers;
  /** Its change that has passed. It is there while the change is rebuilt, lands or waits to be reworked, too. */
  proposal?: Proposal;
  /** The proposal that its pull request has, until a person merges or closes that. It outlasts a failed rework and a new spec. */
  pullRequest?: Proposal;
  /** What you have approved of its latest work, if no agent has worked on it since. */
  approval?: 'change' | 'merge';
  /** Its attempt whose work is done and is having its clean run. */
  inCleanRun?: AttemptLine;
  /** The proposal that it would be built on. */
  stackOn?: Proposal;
  /** Its proposal does not stand on what it should, and a run may put that right. */
  rebuild?: 'rebuild' | 'retarget';
  /** The task whose proposal, somewhere below it, is to be rebuilt first. */
  afterRebuildOf?: string;
  /** Absent when its file is invalid. */
  task?: Task;
  /** All its attempts, oldest first. The best of a set of candidates stands last in it. */
  attempts: readonly AttemptLine[];
  /** The attempts that count: those of this revision since it was last requeued or replied to, and of candidates the best. */
  current: readonly AttemptLine[];
}

/** Its change, or the tests that its change has passed. */
export function isApproved({ approval, reason }: TaskStatus): boolean {
  return approval !== undefined || reason === 'approved';
}

export function unmergedTasks(statuses: readonly TaskStatus[]): Task[] {
  return statuses.flatMap(({ state, task }) => (task && state !== 'merged' && state !== 'closed' ? task : []));
}

/** What `status --json` and `show --json` both say of a task. */
export function statusJson({ id, state, reason, failures, detail }: TaskStatus): object {
  return { id, state, reason, failures, detail };
}

/** For what the user typed: an id, or a prefix that fits one id. */
export function findTask<T extends { id: string }>(tasks: readonly T[], typed: string): T {
  const ids = tasks.map(({ id }) => id);
  return taskWithId(tasks, completeId(ids, typed));
}

/** What was typed, if it begins no id. */
export function completeId(ids: readonly string[], typed: string): string {
  if (typed === '' || ids.includes(typed)) return typed;
  const fitting = [...new Set(ids.filter((id) => id.startsWith(typed)))].sort();
  if (fitting.length > 1)
    throw new Refusal(`${typed} fits ${fitting.length} tasks: ${firstFew(fitting, 10)}. Type more of the id.`);
  return fitting[0] ?? typed;
}

/** For a whole id. If its task has gone, no other whose id begins the same stands in for it. */
export function taskWithId<T extends { id: string }>(tasks: readonly T[], id: string): T {
  const found = tasks.find((task) => task.id === id);
  if (found) return found;
  const ids = tasks.map((task) => task.id);
  const hint = ids.length > 0 ? `The nearest is ${closest(id, ids)}.` : 'There are no tasks yet.';
  throw new Refusal(`There is no task ${id}. ${hint}`);
}

/** What was typed, as an id, for a command that also takes a task whose file is gone. `others` are the ids of those. */
export function findId(tasks: readonly { id: string }[], others: Iterable<string>, typed: string): string {
  return findTask([...tasks, ...Array.from(others, (id) => ({ id }))], typed).id;
}

export type ReadyStatus = TaskStatus & { task: Task };

export function hasTask(status: TaskStatus): status is ReadyStatus {
  return status.task !== undefined;
}
