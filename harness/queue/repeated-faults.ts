import type { LoggedReason } from '../../workers/protocol/outcomes.ts';
import { type AttemptLine, agentWorked, endedAt } from '../log/attempt-line.ts';

/**
 * The faults that one task can cause, and what it takes to believe that it did. Any other reason says nothing
 * about the task, and neither adds to its count nor clears it.
 */
const evidenceNeeded: Partial<Record<LoggedReason, 'none' | 'alone' | 'others_work'>> = {
  conflict: 'none',
  agent_crashed: 'alone',
  // These are what an outage looks like, so a task is believed to cause them only while others get through.
  provider: 'others_work',
  sandbox: 'others_work',
  worker_lost: 'others_work',
  internal: 'others_work',
};

/**
 * Whether a task's last `limit` faults or conflicts came in a row and were its alone.
 * `own` are the task's attempts that count, and `all` is the whole log.
 */
export function keepsFaulting(own: readonly AttemptLine[], all: readonly AttemptLine[], limit: number): boolean {
  const last = own.at(-1);
  if (!last || !evidenceNeeded[last.reason]) return false;
  const sinceResult = own.slice(
    own.findLastIndex(({ outcome }) => outcome !== 'fault' && outcome !== 'superseded') + 1,
  );
  const streak = sinceResult.filter(({ reason }) => evidenceNeeded[reason]);
  if (streak.length < limit) return false;

  const faults = streak.slice(-limit).filter(({ reason }) => evidenceNeeded[reason] !== 'none');
  const [first] = faults;
  if (!first) return true;
  // Only what was logged by then counts, so that later attempts do not change the answer.
  const othersBetween = (from: number): AttemptLine[] =>
    all
      .slice(from, all.lastIndexOf(last))
      .filter(({ task, agent }) => task !== last.task && faults.some((fault) => fault.agent === agent));
  const others = othersBetween(all.lastIndexOf(first));
  const aloneIsEnough = faults.every(({ reason }) => evidenceNeeded[reason] === 'alone');
  const alike = new Set(others.filter(mayComeFromTask).map(({ task }) => task));
  if (alike.size > 0) {
    // Faults of other tasks point to an outage. But tasks that each cause them must not excuse each other.
    const inRun = othersBetween(0).filter(({ run }) => run === last.run);
    const since = aloneIsEnough ? 0 : inRun.findIndex(({ task }) => alike.has(task));
    const worked = inRun.slice(since).filter(agentWorked);
    const latest = worked.at(-1);
    if (!latest || worked.some(({ task }) => alike.has(task))) return false;
    // Several are believed only if each had crashed before the agent last worked, and this one has done so anew.
    const before = all.slice(0, all.lastIndexOf(latest));
    const hadCrashed = (id: string): boolean =>
      before.some(({ task, run, reason }) => task === id && run === last.run && reason === 'agent_crashed');
    if (alike.size > 1 && !(aloneIsEnough && !others.includes(latest) && [last.task, ...alike].every(hadCrashed)))
      return false;
  }
  // The task that got through must have begun after one of these faults, or it may have worked before the outage.
  return aloneIsEnough || others.some((line) => agentWorked(line) && Date.parse(line.started) >= endedAt(first));
}

function mayComeFromTask({ outcome, reason }: AttemptLine): boolean {
  return outcome === 'fault' && reason in evidenceNeeded;
}
