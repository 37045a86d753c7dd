import { type AttemptLine, endedAt } from '../log/attempt-line.ts';
import type { TaskStatus } from '../queue/task-status.ts';

/** The lines that only checked a proposal again, on a newer base. They are no new work. `log` is oldest first. */
export function rebuildsIn(log: readonly AttemptLine[]): Set<AttemptLine> {
  const rebuilds = new Set<AttemptLine>();
  const proposedRevision = new Map<string, string>();
  for (const line of log) {
    const { task, revision, outcome, rounds } = line;
    const isSameWork = rounds === 0 && proposedRevision.get(task) === revision;
    if (outcome === 'proposed' && isSameWork) rebuilds.add(line);
    else if (outcome === 'proposed') proposedRevision.set(task, revision);
    else if (outcome === 'merged' || (rounds > 0 && line.reason !== 'other_candidate')) proposedRevision.delete(task);
  }
  return rebuilds;
}

/** When the task came into its state. A rebuild does not make a proposal younger. */
export function inStateSince({ state, since, attempts }: TaskStatus): number | undefined {
  if (state !== 'proposed') return since;
  const rebuilds = rebuildsIn(attempts);
  const made = attempts.findLast((line) => line.outcome === 'proposed' && !rebuilds.has(line));
  return made ? endedAt(made) : since;
}
