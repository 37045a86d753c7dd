import type { AttemptLine } from '../log/attempt-line.ts';
import type { Logs } from '../log/logs.ts';
import type { TaskStatus } from '../queue/task-status.ts';

/** The merges among these lines that no longer stand. */
export function takenBack(lines: readonly AttemptLine[], statuses: readonly TaskStatus[], logs: Logs): AttemptLine[] {
  const byId = new Map(statuses.map((status) => [status.id, status]));
  const reverts = logs.journalEntries('reverted');
  return lines.filter(({ outcome, task, attempt, started }) => {
    if (outcome !== 'merged') return false;
    const status = byId.get(task);
    // A task's state comes from git. Once its file is gone, only the journal can tell.
    if (!status) return reverts.some((entry) => entry.task === task && entry.at > started);
    const landedAgain = status.attempts.some((line) => line.outcome === 'merged' && line.attempt > attempt);
    return status.state !== 'merged' || landedAgain;
  });
}
