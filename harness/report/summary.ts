import { groupBy } from '../../workers/lib/collections.ts';
import { type AttemptLine, latestLines, succeeded } from '../log/attempt-line.ts';
import type { RunEnd } from '../log/journal-entry.ts';
import type { Logs } from '../log/logs.ts';
import { timestamp } from '../queue/names.ts';
import type { State, TaskStatus } from '../queue/task-status.ts';
import type { Task } from '../tasks/task.ts';
import { titleOf } from '../tasks/title.ts';
import { type Recurring, recurringCauses } from './advice/recurring.ts';
import { type Incidents, incidentsIn, type Shorten } from './incidents.ts';
import { shortExcerpt } from './plain-text.ts';
import { rebuildsIn } from './rebuilds.ts';
import { closestFirst, inReviewOrder } from './result/order.ts';
import { type Proof, proofOf, resultOf, type TaskResult, type TaskSummary, taskSummary } from './result/result.ts';
import { coveredRuns, type Run, unreportedRuns } from './runs.ts';
import { type Totals, totalsOf } from './totals.ts';

/** What `nightjar summary --json` prints. Scripts depend on these keys. */
export interface Summary extends Incidents {
  v: 1;
  repository: string;
  at: string;
  /** Oldest first. All but the last were killed. */
  runs: Run[];
  /** Closest to merging first. */
  set_aside: TaskResult[];
  recurring: Recurring[];
  red_base: { commit: string; detail: string; failing_lines: string | null } | null;
  invalid: TaskSummary[];
  proposed: TaskResult[];
  /** Tasks whose proposals these runs only checked again, on a newer base. */
  rebuilt: string[];
  blocked: TaskSummary[];
  merged: Merged[];
  /** Tasks that merged in these runs, and whose commit has since been reverted or has left the branch. */
  taken_back: string[];
  /** Queued, waiting or running. */
  queued: TaskSummary[];
  held: number;
  unreadable: { file: string; lines: number[] }[];
  total: Totals;
}

/** Its totals are those of all the task's attempts in these runs. */
export interface Merged extends Totals, Proof {
  id: string;
  title: string | null;
  commit: string | null;
  /** How many were tried at once, if it is the best of several. */
  candidates: number | null;
}

export interface SummaryInput {
  root: string;
  suite: string;
  logs: Logs;
  statuses: readonly TaskStatus[];
  now: number;
  /** How the latest run is ending, when the journal does not say so yet. */
  end?: RunEnd;
}

/** `shorten` makes the `failing_lines` from a failure's output. */
export function summarize(
  { root, suite, logs, statuses, now, end }: SummaryInput,
  shorten: Shorten = shortExcerpt,
): Summary {
  const runs = unreportedRuns(logs.journal.read(), now, end);
  const covered = coveredRuns(logs.journal.read(), runs);
  const lines = latestLines(logs.attempts.read().filter((line) => covered.has(line.run)));
  const inState = (...states: State[]): TaskStatus[] => statuses.filter((status) => states.includes(status.state));
  const undone = undoneMerges(lines, statuses, logs);
  const rebuilds = rebuildsIn(latestLines(logs.attempts.read()));
  const result = (status: TaskStatus): TaskResult => resultOf(status, logs, shorten);
  return {
    v: 1,
    repository: root,
    at: new Date(now).toISOString(),
    runs,
    set_aside: inState('set_aside').sort(closestFirst).map(result),
    recurring: recurringCauses(logs.attempts.read(), covered),
    red_base: redBase(logs, covered, runs.at(-1)?.end?.kind === 'base_red', shorten),
    invalid: inState('invalid').map(taskSummary),
    proposed: inReviewOrder(inState('proposed').map(result)),
    rebuilt: [...new Set(lines.filter((line) => rebuilds.has(line)).map(({ task }) => task))],
    blocked: inState('blocked').map(taskSummary),
    merged: [...merged(lines, undone, statuses, rebuilds), ...mergedWithoutLine(runs, statuses)],
    taken_back: undone.map(({ task }) => task),
    ...incidentsIn(covered, logs, suite, shorten),
    queued: inState('running', 'queued', 'waiting').map(taskSummary),
    held: inState('held').length,
    unreadable: [logs.attempts, logs.journal]
      .filter((log) => log.unreadable.length > 0)
      .map((log) => ({ file: log.path, lines: [...log.unreadable] })),
    total: totalsOf(lines, [], rebuilds),
  };
}

/** Null if the target branch was fixed later in the run. */
function redBase(logs: Logs, covered: Set<string>, endedRed: boolean, shorten: Shorten): Summary['red_base'] {
  const lines = logs.attempts.read();
  const index = lines.findLastIndex((line) => line.reason === 'base_red');
  const red = lines[index];
  if (!red) return null;
  const check = logs.journal.read().findLast((entry) => entry.event === 'base_checked');
  const fixed =
    lines.slice(index).some((line) => line.outcome === 'merged') ||
    (check?.green && Date.parse(check.at) > Date.parse(red.started));
  if (!endedRed && (fixed || !covered.has(red.run))) return null;
  return { commit: red.base, detail: red.detail, failing_lines: shorten(logs.failingLines(red.id)) };
}

function merged(
  lines: AttemptLine[],
  undone: AttemptLine[],
  statuses: readonly TaskStatus[],
  rebuilds: Set<AttemptLine>,
): Merged[] {
  const tasks = new Map(statuses.map((status) => [status.id, status.task]));
  const byTask = groupBy(lines, ({ task }) => task);
  return lines
    .filter((line) => line.outcome === 'merged' && !undone.includes(line))
    .map((line) => ({
      id: line.task,
      title: titleIfKnown(tasks.get(line.task)),
      commit: line.commit,
      candidates: line.candidate?.of ?? null,
      ...proofOf(line),
      ...totalsOf(byTask.get(line.task) ?? [], [], rebuilds),
    }));
}

/** git knows what landed even if the log was removed, or its disk was full. An attempt's id begins with its time. */
function mergedWithoutLine(runs: Run[], statuses: readonly TaskStatus[]): Merged[] {
  const isInRuns = (attempt: string): boolean =>
    runs.some(({ started, seconds }) => {
      const [from, to] = [0, seconds].map((after) => timestamp(new Date(Date.parse(started) + after * 1000)));
      return attempt > `${from}` && attempt.slice(0, to?.length) <= `${to}`;
    });
  return statuses.flatMap(({ id, task, landing, attempts }) => {
    if (!landing || !isInRuns(landing.attemptId)) return [];
    if (attempts.some((line) => line.id === landing.attemptId && succeeded(line))) return [];
    const remarks = ['The log has no line for this merge, so only what git says of it is known.'];
    const totals = { ...totalsOf([]), attempts: 1, unknown_tokens: 1, unknown_cost: 1 };
    return {
      id,
      title: titleIfKnown(task),
      commit: landing.commit,
      candidates: null,
      ...proofOf({ remarks }),
      ...totals,
    };
  });
}

function titleIfKnown(task: Task | undefined): string | null {
  return (task && titleOf(task)) || null;
}

/** The merges among these lines that no longer stand. */
export function undoneMerges(
  lines: readonly AttemptLine[],
  statuses: readonly TaskStatus[],
  logs: Logs,
): AttemptLine[] {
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
