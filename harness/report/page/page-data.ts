import { basename } from 'node:path';
import { Refusal } from '../../../workers/lib/errors.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import { endedAt, latestLines } from '../../log/attempt-line.ts';
import type { JournalEntry } from '../../log/journal-entry.ts';
import { runOf } from '../../log/journal-entry.ts';
import type { TaskStatus } from '../../queue/task-status.ts';
import type { LandedChange } from '../inbox/changes.ts';
import { type Risk, riskiestFirst } from '../inbox/risk.ts';
import { keyLines } from '../key-lines.ts';
import { rebuildsIn } from '../rebuilds.ts';
import type { TaskResult, TaskSummary } from '../result/result.ts';
import { type Run, unreportedRuns } from '../runs.ts';
import { type Stats, statsOf } from '../stats/stats.ts';
import { type Summary, type SummaryInput, summarize, undoneMerges } from '../summary.ts';

/** All that the page shows, but for the evidence. */
export interface PageData {
  repository: string;
  now: number;
  runs: Run[];
  from: number;
  to: number;
  /** In the order that they started. */
  lines: AttemptLine[];
  rebuilds: ReadonlySet<AttemptLine>;
  statuses: ReadonlyMap<string, TaskStatus>;
  setAside: TaskResult[];
  redBase: Summary['red_base'];
  proposals: TaskResult[];
  /** For the headline: the proposals that wait now, or those that an earlier run made. */
  proposed: number;
  /** Invalid and blocked tasks. */
  stuck: TaskSummary[];
  /** Riskiest first. A commit that has since left the branch has no `change`. */
  merged: { line: AttemptLine; change?: LandedChange & Risk }[];
  /** How many of the merges no longer stand. */
  undone: number;
  runStats: Stats;
  /** Of the log up to the end of these runs. */
  allStats: Stats;
}

const runsNamed = 5;

/** The runs that the summary covers, or the one with this id. */
export function pageData(input: SummaryInput, changes: readonly LandedChange[], runId?: string): PageData {
  const { root, logs, statuses, now } = input;
  const summary = summarize(input, keyLines);
  const log = latestLines(logs.attempts.read());
  const id = runId ?? (summary.runs.length > 0 ? undefined : log.at(-1)?.run);
  const runs = id === undefined ? summary.runs : [findRun(id, logs.journal.read(), log, now)];
  if (runs.length === 0) throw new Refusal('There has been no run to report on. Start one with `nightjar run`.');

  const lines = log
    .filter((line) => runs.some((run) => run.id === line.run))
    .sort((a, b) => Date.parse(a.started) - Date.parse(b.started));
  const { from, to } = spanOf([...runs, ...lines]);
  const tasks = new Set(lines.map(({ task }) => task));
  const belongs = (task: TaskSummary): boolean => runId === undefined || tasks.has(task.id);
  const ranked = new Map(riskiestFirst(changes).map((change) => [change.attemptId, change]));
  const rebuilds = rebuildsIn(log);
  const runStats = statsOf(lines, {}, [], rebuilds);
  return {
    repository: basename(root),
    now,
    runs,
    from,
    to,
    lines,
    rebuilds,
    statuses: new Map(statuses.map((status) => [status.id, status])),
    setAside: summary.set_aside.filter(belongs),
    redBase: runs.at(-1)?.id === summary.runs.at(-1)?.id ? summary.red_base : null,
    proposals: summary.proposed.filter(belongs),
    proposed: runId === undefined ? summary.proposed.length : runStats.outcomes.proposed,
    stuck: [...summary.invalid, ...summary.blocked].filter(belongs),
    merged: lines
      .map((line) => ({ line, change: ranked.get(line.id) }))
      .filter(({ line, change }) => line.outcome === 'merged' || (line.outcome === 'proposed' && change))
      .sort((a, b) => (b.change?.risk ?? -1) - (a.change?.risk ?? -1)),
    undone: undoneMerges(lines, statuses, logs).length,
    runStats,
    allStats: statsOf(log, { until: to + 1 }),
  };
}

function findRun(id: string, journal: readonly JournalEntry[], log: AttemptLine[], now: number): Run {
  const own = journal.filter((entry) => runOf(entry) === id);
  const [run] = unreportedRuns(own, now);
  if (run) return run;

  // The journal may be lost, and the attempts still tell the night.
  const lines = log.filter((line) => line.run === id);
  if (lines.length > 0) {
    const { from, to } = spanOf(lines);
    return { id, state: 'ended', started: new Date(from).toISOString(), seconds: (to - from) / 1000, end: null };
  }
  const started = journal.flatMap((entry) => (entry.event === 'run_started' ? [entry.run] : []));
  const latest = [...new Set([...log.map((line) => line.run), ...started])].sort().slice(-runsNamed);
  throw new Refusal(`There is no run ${id}.${latest.length > 0 ? ` The latest: ${latest.join(', ')}.` : ''}`);
}

function spanOf(items: Pick<AttemptLine, 'started' | 'seconds'>[]): { from: number; to: number } {
  return {
    from: items.reduce((least, { started }) => Math.min(least, Date.parse(started)), Infinity),
    to: items.reduce((most, item) => Math.max(most, endedAt(item)), 0),
  };
}
