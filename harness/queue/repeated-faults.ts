import { type AttemptLine, endedAt, succeeded } from '../log/attempt-line.ts';

/**
 * The faults that one task can cause, and what it takes to believe that it did. Any other reason says nothing
 * about the task, and neither adds to its count nor clears it.
 */
const evidenceNeeded: Record<string, 'none' | 'alone' | 'others_work'> = {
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
  const othersSince = (line: AttemptLine): AttemptLine[] =>
    all
      .slice(all.lastIndexOf(line), all.lastIndexOf(last))
      .filter(({ task, agent }) => task !== last.task && faults.some((fault) => fault.agent === agent));
  if (othersSince(first).some((other) => other.outcome === 'fault' && evidenceNeeded[other.reason])) return false;
  if (faults.every(({ reason }) => evidenceNeeded[reason] === 'alone')) return true;

  // The other task must have begun after one of these faults. One that began earlier may have done its work before the outage.
  return othersSince(first).some((other) => agentWorked(other) && Date.parse(other.started) >= endedAt(first));
}

function agentWorked(line: AttemptLine): boolean {
  return line.rounds > 0 && (succeeded(line) || line.outcome === 'failed');
}
