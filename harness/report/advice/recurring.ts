import type { AttemptLine } from '../../log/attempt-line.ts';
import { type Cause, causes } from './causes.ts';

export interface Recurring extends Omit<Cause, 'fits'> {
  /** The recent tasks that it affected, oldest first. */
  tasks: string[];
  /** How many recent tasks there are. */
  of: number;
}

/** Long enough to add up a cause that occurs now and then, and short enough to forget one that was cured. */
const recent = 14 * 86_400_000;
/** Two tasks may be coincidence, and so may three in a hundred. */
const least = { tasks: 3, share: 0.1 };
/** Whoever has read it so often, and left the setting alone, has decided. */
const maxReports = 3;

/** The causes that occurred in these runs, recur, and have not yet been reported too often. The most widespread is first. */
export function recurringCauses(log: readonly AttemptLine[], runs: ReadonlySet<string>): Recurring[] {
  const lines = recentOf(log);
  return causes
    .flatMap((each) => {
      const affected = attemptsWith(each, lines);
      const spread = affected.some(({ run }) => runs.has(run)) && affectedTasks(each, lines);
      if (!spread) return [];
      // Nothing records what was reported. If it recurred that many of its runs ago, each of their summaries said so.
      const longAgo = [...new Set(affected.map(({ run }) => run))].at(-1 - maxReports);
      const then = log.slice(0, log.findLastIndex(({ run }) => run === longAgo) + 1);
      if (affectedTasks(each, recentOf(then))) return [];
      return { cause: each.cause, setting: each.setting, remedy: each.remedy, ...spread };
    })
    .sort((a, b) => b.tasks.length - a.tasks.length);
}

function recentOf(log: readonly AttemptLine[]): AttemptLine[] {
  const since = Date.parse(log.at(-1)?.started ?? '') - recent;
  return log.filter(({ started }) => Date.parse(started) > since);
}

function attemptsWith(cause: Cause, lines: AttemptLine[]): AttemptLine[] {
  return lines.filter((line) => cause.fits(line) && causes.find(({ fits }) => fits(line)) === cause);
}

/** Undefined unless it is wide enough to say that the cause recurs. */
function affectedTasks(cause: Cause, lines: AttemptLine[]): Pick<Recurring, 'tasks' | 'of'> | undefined {
  const tasksOf = (some: AttemptLine[]): string[] => [...new Set(some.map(({ task }) => task))];
  const tasks = tasksOf(attemptsWith(cause, lines));
  const of = tasksOf(lines).length;
  return tasks.length >= least.tasks && tasks.length / of >= least.share ? { tasks, of } : undefined;
}
