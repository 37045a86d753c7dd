import { knownSpend } from '../log/attempt-line.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { counted, formatSpend } from '../report/format.ts';
import { totalsOf } from '../report/totals.ts';
import type { Limits } from '../settings/settings.ts';

/**
 * A fault is not the task's failure, but its attempt is paid for all the same. So the faults of a task in one run share
 * one attempt's `attempt_cost`, and only `limits.faults` of them may come after the model has answered. Once that
 * is used up, this says why the task waits for the next run.
 */
export function costlyFaults(
  { id, state, task, current }: TaskStatus,
  run: string,
  defaults: Pick<Limits, 'faults' | 'attempt_cost'>,
): string | undefined {
  // A plan's limit ends at a known time, and the task goes on then.
  const paid = current.filter(
    (line) => line.run === run && line.outcome === 'fault' && line.reason !== 'usage_limit' && knownSpend(line).cost,
  );
  if (state !== 'queued' || paid.length === 0) return undefined;
  const { faults, attempt_cost = Infinity } = { ...defaults, ...task?.limits };
  const total = totalsOf(paid);
  if (paid.filter((line) => knownSpend(line).tokens).length < faults && (total.cost ?? 0) < attempt_cost)
    return undefined;
  return `${id} waits for the next run: ${counted(paid.length, 'attempt')} ended in a fault, and cost ${formatSpend(total)}. ${paid.at(-1)?.detail}`;
}
