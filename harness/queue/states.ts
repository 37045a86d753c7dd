import { groupBy } from '../../workers/lib/collections.ts';
import type { JournalEntry } from '../log/journal-entry.ts';
import { openAttempts } from '../log/unfinished.ts';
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
  /** Whether a task may build on a proposal. */
  stacks: boolean;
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
  for (const entry of facts.journal) {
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
    if (status.state !== 'queued') continue;
    // A need with no status is a merged task whose file was deleted.
    const pending = status.task?.needs.filter((id) => (byId.get(id)?.state ?? 'merged') !== 'merged') ?? [];
    if (pending.length > 0 && facts.stacks)
      status.stackOn = proposalToStackOn(status.task?.needs ?? [], byId, facts.git);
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
