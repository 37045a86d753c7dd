// What an agent has planned for a task. Whatever the user wrote in the task stands.

import type { JournalEntry } from '../log/journal-entry.ts';
import type { Task } from '../tasks/task.ts';

type Planned = Extract<JournalEntry, { event: 'planned' }>;

/** By task: the steps that the agent at work proposed, unless a requeue has given the task a new start. */
export function plansIn(journal: readonly JournalEntry[]): Map<string, Planned> {
  const plans = new Map<string, Planned>();
  for (const entry of journal) {
    if (entry.event === 'planned') plans.set(entry.task, entry);
    if (entry.event === 'requeued') plans.delete(entry.task);
  }
  return plans;
}

/** The task with the kind that its draft names, and with the draft's steps or else those `planned`. */
export function withPlan(task: Task, planned: Planned | undefined): Task {
  const { kind = task.kind, covers = task.covers } = task.draft ?? {};
  const plan = task.draft?.steps ? task.draft : planned?.revision === task.revision ? planned : undefined;
  const steps = plan?.steps && takesSteps(task) && { steps: plan.steps, stepsBy: plan.agent };
  return { ...task, kind, covers, ...steps };
}

/** Candidates cannot be combined with steps. */
export function takesSteps({ steps, candidates }: Task): boolean {
  return steps.length === 0 && candidates === 1;
}
