// What an agent, and not the user, has decided about a task.
import type { Task } from '../../tasks/task.ts';

export interface PlanJson extends Pick<Task, 'covers' | 'steps'> {
  agent: string;
  /** Null where the task is a change, or the user named its kind. */
  kind: 'chore' | 'tests' | null;
  notes: string | null;
}

export function planOf({ draft, steps, stepsBy }: Task): PlanJson | null {
  const { kind = null, covers = [], notes = null } = draft ?? {};
  const agent = stepsBy ?? (kind || notes ? draft?.agent : undefined);
  return agent ? { agent, kind, covers, steps: stepsBy ? steps : [], notes } : null;
}

/** Without the notes, which are for the agent that does the work. */
export function planLines({ agent, kind, covers, steps }: PlanJson): string[] {
  if (!kind && steps.length === 0) return [];
  const what = { chore: 'A chore', tests: `Tests for ${covers.join(', ')}`, work: 'The work' }[kind ?? 'work'];
  return [
    `${what}, as ${agent} planned it${steps.length > 0 ? ':' : '.'}`,
    ...steps.map(({ spec, test }, at) => `${at + 1}. ${spec}${test ? ` (test: ${test})` : ''}`),
  ];
}
