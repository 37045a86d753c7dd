import { groupBy } from '../../workers/lib/collections.ts';
import { awaitsApproval } from '../log/attempt-line.ts';
import type { JournalEntry } from '../log/journal-entry.ts';
import { openAttempts } from '../log/unfinished.ts';
import type { Settings } from '../settings/settings.ts';
import type { TaskList } from '../tasks/task.ts';
import { trippedStreaks } from './breaker.ts';
import { bestLast } from './candidates.ts';
import { proposalToStackOn, staleProposals } from './stacking.ts';
import { type QueueFacts, type TaskHistory, taskState } from './task-state.ts';
import type { State, TaskStatus } from './task-status.ts';

export interface Facts extends QueueFacts {
  list: TaskList;
  journal: readonly JournalEntry[];
  /** Whether the suite is known to fail on the target as it now is. */
  baseIsRed: boolean;
  land: Settings['land'];
}

/** States that last until a person acts, in the words that explain them to a task that needs one. */
const dead: Partial<Record<State, string>> = {
  set_aside: 'set aside',
  held: 'held',
  invalid: 'invalid',
  blocked: 'blocked',
};

/** Every task's state: a pure function of the task files, the logs and git. */
export function deriveStatuses(facts: Facts): TaskStatus[] {
  const attempts = groupBy(facts.log, ({ task }) => task);
  const running = new Set(openAttempts(facts.journal, facts.log).map(({ line }) => line.task));
  const requeues = new Map<string, number>();
  const answers = new Map<string | undefined, TaskHistory['answer']>();
  const approved = new Set<string | undefined>();
  for (const entry of facts.journal) {
    if (entry.event === 'approved') approved.add(entry.attempt);
    if (entry.event === 'requeued') requeues.set(entry.task, entry.after);
    if (entry.event === 'answered') answers.set(entry.attempt, entry);
  }

  const notBlamed = new Set(trippedStreaks(facts.log).flat());
  const statuses = [...facts.list.tasks, ...facts.list.invalid].map((entry) => {
    const { id } = entry;
    const own = bestLast(attempts.get(id) ?? []);
    const taskHistory = {
      written: entry,
      attempts: own,
      requeuedAfter: requeues.get(id) ?? 0,
      running: running.has(id),
      approved,
      answer: answers.get(own.at(-1)?.id),
    };
    return taskState(taskHistory, facts, notBlamed);
  });
  for (const [status, below] of staleProposals(statuses)) {
    const detail = `It builds on a proposal for ${below} that was declined or replaced. Do not merge it.`;
    change(status, 'set_aside', 'stale', detail);
  }
  block(statuses);

  const byId = new Map(statuses.map((status) => [status.id, status]));
  for (const status of statuses) {
    const isReleased = needsNoApproval(status);
    if (status.state !== 'queued' && !isReleased) continue;
    // A need with no status is a merged task whose file was deleted.
    const pending = status.task?.needs.filter((id) => (byId.get(id)?.state ?? 'merged') !== 'merged') ?? [];
    if (pending.length > 0) status.stackOn = proposalToStackOn(status.task?.needs ?? [], byId, facts.git);
    if (isReleased) {
      // A change for the target waits until its needs are there. One for a person can follow theirs.
      const canFollow =
        status.stackOn && !awaitsApproval(status.stackOn) && (status.task?.land ?? facts.land) !== 'direct';
      if (pending.length > 0 && !canFollow) {
        status.detail = `It passed, and lands once ${pending.join(', ')} has.`;
        continue;
      }
      change(status, 'queued', 'approved', 'Its change lands in the next run, through a clean run.');
    }
    const named = pending.map((id) =>
      byId.get(id)?.state === 'proposed' ? `${id} (proposed, and yours to merge)` : id,
    );
    if (pending.length > 0 && !status.stackOn) change(status, 'waiting', 'needs', `It needs ${named.join(', ')}.`);
    else if (facts.baseIsRed && !status.task?.fixes_suite) {
      change(status, 'waiting', 'base_red', 'The target branch fails its checks.');
    }
  }
  return statuses;
}

/** A proposal that was approved, or that only waited for the one below it. */
function needsNoApproval({ state, reason, current, isApproved }: TaskStatus): boolean {
  return (
    state === 'proposed' &&
    awaitsApproval({ reason: reason ?? '' }) &&
    Boolean(isApproved || current.at(-1)?.facts?.waits_for_needs)
  );
}

/** Spreads from each task that cannot move to all that need it. A loop, since a chain may be thousands long. */
function block(statuses: TaskStatus[]): void {
  const links = statuses.flatMap((status) => status.task?.needs.map((need) => ({ status, need })) ?? []);
  const neededBy = groupBy(links, ({ need }) => need);
  const stuck = statuses.filter(({ state }) => dead[state]);
  for (const need of stuck) {
    for (const { status } of neededBy.get(need.id) ?? []) {
      if (status.state !== 'queued') continue;
      change(status, 'blocked', 'needs', `It needs ${need.id}, which is ${dead[need.state]}.`);
      stuck.push(status);
    }
  }
}

function change(status: TaskStatus, state: State, reason: string, detail: string): void {
  Object.assign(status, { state, reason, detail });
}
