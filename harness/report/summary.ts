import { shellQuote } from '../../workers/lib/shell.ts';
import type { Place } from '../../workers/protocol/drafts.ts';
import { type AttemptLine, latestLines, succeeded } from '../log/attempt-line.ts';
import type { ChecksMade } from '../log/checks-made.ts';
import type { Facts } from '../log/facts.ts';
import type { RunEnd } from '../log/journal-entry.ts';
import type { Logs } from '../log/logs.ts';
import { bestOfEachSet } from '../queue/candidates.ts';
import { timestamp } from '../queue/names.ts';
import { isAnswered } from '../queue/proposal.ts';
import type { State, TaskStatus } from '../queue/task-status.ts';
import type { Task } from '../tasks/task.ts';
import { titleOf } from '../tasks/title.ts';
import { type Recurring, recurringCauses } from './advice/recurring.ts';
import { type Advice, savedAdvice } from './advice/saved-advice.ts';
import { bestFailure, bestFirst, describeBestAttempt } from './best-attempt.ts';
import type { Shorten } from './incidents.ts';
import { type Incidents, incidentsIn } from './incidents.ts';
import { shortExcerpt } from './plain-text.ts';
import { type Run, unreportedRuns } from './runs.ts';
import { type Totals, totalsOf } from './totals.ts';

/** What `nightjar summary --json` prints. Scripts depend on these keys. */
export interface Summary extends Incidents {
  v: 1;
  repository: string;
  at: string;
  /** Oldest first. All but the last were killed. */
  runs: Run[];
  /** Closest to merging first. */
  set_aside: SetAside[];
  recurring: Recurring[];
  red_base: { commit: string; detail: string; failing_lines: string | null } | null;
  invalid: TaskSummary[];
  proposed: Proposed[];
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

export interface TaskSummary extends Pick<TaskStatus, 'id' | 'state' | 'reason' | 'detail' | 'file' | 'line'> {
  since: string | null;
  branch: string | null;
}

/** What the agent said of its change, and what no test notices in it. */
interface Notes {
  report: string | null;
  untested: Place[];
}

export interface Proposed extends TaskSummary, Notes {
  /** What it does that its task did not ask for. */
  concerns: NonNullable<Facts['concerns']>;
  /** Of its drafted tests. */
  cases: string[];
  remarks: string[];
  /** Lands it, if that is nightjar's to do. */
  command: string | null;
}

export interface SetAside extends TaskSummary {
  /** Why the agent first gave up, if `detail` says something else. */
  first_reason: string | null;
  failures: number;
  failing_lines: string | null;
  how_close: string | null;
  /** Of the attempt that came closest. */
  score: number | null;
  steps: { done: number; total: number } | null;
  advice: Advice | null;
  command: string;
}

/** Its totals are those of all the task's attempts in these runs. */
export interface Merged extends Totals, Notes {
  id: string;
  title: string | null;
  commit: string | null;
  agent: string | null;
  /** How many were tried at once, if it is the best of several. */
  candidates: number | null;
  flaky: boolean;
  tests: AttemptLine['tests'];
  checks: ChecksMade;
  remarks: string[];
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
  const covered = new Set(runs.map((run) => run.id));
  const lines = latestLines(logs.attempts.read().filter((line) => covered.has(line.run)));
  const inState = (...states: State[]): TaskStatus[] => statuses.filter((status) => states.includes(status.state));
  const undone = undoneMerges(lines, statuses, logs);
  return {
    v: 1,
    repository: root,
    at: new Date(now).toISOString(),
    runs,
    set_aside: inState('set_aside')
      .sort((a, b) => bestFirst(bestFailure(a.current), bestFailure(b.current)) || (b.since ?? 0) - (a.since ?? 0))
      .map((status) => setAside(status, logs, shorten)),
    recurring: recurringCauses(logs.attempts.read(), covered),
    red_base: redBase(logs, covered, runs.at(-1)?.end?.kind === 'base_red', shorten),
    invalid: inState('invalid').map(taskSummary),
    proposed: proposalsIn(statuses),
    blocked: inState('blocked').map(taskSummary),
    merged: [...merged(lines, undone, statuses), ...mergedWithoutLine(runs, statuses)],
    taken_back: undone.map(({ task }) => task),
    ...incidentsIn(covered, logs, suite, shorten),
    queued: inState('running', 'queued', 'waiting').map(taskSummary),
    held: inState('held').length,
    unreadable: [logs.attempts, logs.journal]
      .filter((log) => log.unreadable.length > 0)
      .map((log) => ({ file: log.path, lines: [...log.unreadable] })),
    total: totalsOf(lines),
  };
}

function taskSummary({ id, state, reason, detail, file, line, since, kept }: TaskStatus): TaskSummary {
  const date = since === undefined ? null : new Date(since).toISOString();
  return { id, state, reason, detail, file, line, since: date, branch: kept ?? null };
}

/** Those that are held for something that the change does come first. */
export function proposalsIn(statuses: readonly TaskStatus[]): Proposed[] {
  const all = statuses.filter(({ state }) => state === 'proposed').map(proposed);
  return all.sort((a, b) => Math.sign(b.concerns.length) - Math.sign(a.concerns.length));
}

function proposed(status: TaskStatus): Proposed {
  const { proposal, approval, task } = status;
  const last = proposal?.line;
  const isToApprove = proposal?.waitsFor === 'approval' && !isAnswered(proposal, approval, task?.draft);
  return {
    ...taskSummary(status),
    ...notesOf(last),
    concerns: last?.facts?.concerns ?? [],
    cases: status.task?.draft?.cases ?? [],
    remarks: last?.remarks ?? [],
    command: isToApprove ? `nightjar approve ${status.id}` : null,
  };
}

function notesOf(line: Partial<AttemptLine> | undefined): Notes {
  return { report: line?.report ?? null, untested: line?.untested ?? [] };
}

function setAside(status: TaskStatus, logs: Logs, shorten: Shorten): SetAside {
  const last = bestOfEachSet(status.attempts).at(-1);
  const { score = null, steps } = bestFailure(status.current) ?? {};
  const word = /^[\w./-]+$/.test(status.id) ? status.id : shellQuote(status.id);
  const advice = savedAdvice(logs, status) ?? null;
  const firstReason = status.current.find(({ reason }) => reason === 'gave_up')?.detail;
  const verb = status.reason === 'test_disputed' ? 'approve --edit ' : `requeue ${advice?.draft ? '--edit ' : ''}`;
  return {
    ...taskSummary(status),
    first_reason: firstReason && firstReason !== status.detail ? firstReason : null,
    failures: status.failures,
    failing_lines: shorten(last && logs.failingLines(last.id)),
    how_close: describeBestAttempt(status.current),
    score,
    steps: steps ? { done: steps.done, total: steps.total } : null,
    advice,
    command: `nightjar ${verb}${status.id.startsWith('-') ? '-- ' : ''}${word}`,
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

function merged(lines: AttemptLine[], undone: AttemptLine[], statuses: readonly TaskStatus[]): Merged[] {
  const tasks = new Map(statuses.map((status) => [status.id, status.task]));
  return lines
    .filter((line) => line.outcome === 'merged' && !undone.includes(line))
    .map(({ task, commit, agent, candidate, flaky = false, tests, checks = {}, remarks = [], ...line }) => ({
      id: task,
      title: titleIfKnown(tasks.get(task)),
      commit,
      agent,
      candidates: candidate?.of ?? null,
      flaky,
      tests,
      checks,
      remarks,
      ...notesOf(line),
      ...totalsOf(lines.filter((line) => line.task === task)),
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
    const unknown = { agent: null, candidates: null, flaky: false, tests: null, checks: {} };
    const remarks = ['The log has no line for this merge, so only what git says of it is known.'];
    const totals = { ...totalsOf([]), attempts: 1, unknown_tokens: 1, unknown_cost: 1 };
    return {
      id,
      title: titleIfKnown(task),
      commit: landing.commit,
      ...unknown,
      remarks,
      ...notesOf(undefined),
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
