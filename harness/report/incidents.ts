// What went wrong in some runs without being any task's fault.

import { groupBy } from '../../workers/lib/collections.ts';
import { shellQuote } from '../../workers/lib/shell.ts';
import type { LoggedReason } from '../../workers/protocol/outcomes.ts';
import { wholeRun } from '../../workers/protocol/test-report.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Logs } from '../log/logs.ts';
import { describeStreak, trippedStreaks } from '../queue/breaker.ts';
import { nightsIn } from './runs.ts';

export type Shorten = (output: string | undefined) => string | null;

export interface Incidents {
  faults: FaultCount[];
  flaky_tests: FlakyTest[];
  /** The lint commands that fail on the target branch itself. */
  failing_lint: { command: string; detail: string; failing_lines: string | null }[];
  blocked_hosts: { host: string; tasks: string[] }[];
  /** Those that setup used for the first time. */
  new_hosts: string[];
  workers_left_out: { worker: string; detail: string }[];
  /** Tasks that were waiting during these runs, and whose files were gone at the end. */
  vanished: string[];
}

export interface FaultCount {
  reason: LoggedReason;
  agent: string | null;
  count: number;
  /** Of the latest one. */
  detail: string;
  failing_lines: string | null;
}

export interface FlakyTest {
  /** Null where the suite's output has no names that nightjar can read. */
  name: string | null;
  failures: number;
  /** Queues its repair. */
  command: string;
}

/** `runs` holds their ids. */
export function incidentsIn(runs: ReadonlySet<string>, logs: Logs, suite: string, shorten: Shorten): Incidents {
  const inRuns = ({ run }: { run: string }): boolean => runs.has(run);
  const flakes = logs
    .journalEntries('tests_flaked')
    .filter(inRuns)
    .flatMap(({ tests }) => tests);
  const blocked = logs.attempts
    .read()
    .filter(inRuns)
    .flatMap(({ task, blocked_hosts = [] }) => blocked_hosts.map((host) => ({ host, task })));
  return {
    blocked_hosts: [...groupBy(blocked, ({ host }) => host)].map(([host, own]) => ({
      host,
      tasks: [...new Set(own.map(({ task }) => task))],
    })),
    new_hosts: hostsAddedSince(logs, runs),
    faults: faults(logs.attempts.read(), inRuns, (id) => shorten(logs.failingLines(id))),
    flaky_tests: [...groupBy(flakes, (name) => name)]
      .map(([name, { length }]) => flakyTest(name === wholeRun ? null : name, length, suite))
      .sort((a, b) => b.failures - a.failures),
    failing_lint: [
      ...new Map(
        logs
          .journalEntries('lint_failing')
          .filter(inRuns)
          .map((entry) => [entry.command, entry]),
      ).values(),
    ].map(({ command, detail, excerpt }) => ({ command, detail, failing_lines: shorten(excerpt) })),
    workers_left_out: logs
      .journalEntries('worker_left_out')
      .filter(inRuns)
      .map(({ worker, detail }) => ({ worker, detail })),
    vanished: logs
      .journalEntries('tasks_vanished')
      .filter(inRuns)
      .flatMap(({ tasks }) => tasks),
  };
}

/** A `check` may have been the first to see one, so this goes back to the night before. */
function hostsAddedSince({ journal }: Logs, runs: ReadonlySet<string>): string[] {
  const entries = journal.read();
  const earlier = new Set(nightsIn(entries).flatMap(({ id }) => (runs.has(id) ? [] : [id])));
  const reported = entries.findLastIndex((entry) => entry.event === 'run_ended' && earlier.has(entry.run));
  return entries.slice(reported + 1).flatMap((entry) => (entry.event === 'hosts_learnt' ? entry.added : []));
}

function faults(
  log: readonly AttemptLine[],
  inRuns: (line: AttemptLine) => boolean,
  linesOf: (attempt: string) => string | null,
): FaultCount[] {
  const suspected = trippedStreaks(log).flatMap((streak) => {
    const detail = describeStreak(streak);
    return streak.filter(inRuns).map(({ id, agent }) => ({ id, reason: 'agent_crashed' as const, agent, detail }));
  });
  const groups = new Map<string, Omit<FaultCount, 'failing_lines'> & { id: string }>();
  for (const { id, reason, agent, detail } of [
    ...log.filter((line) => line.outcome === 'fault' && inRuns(line)),
    ...suspected,
  ]) {
    const key = JSON.stringify([reason, agent]);
    groups.set(key, { id, reason, agent, count: (groups.get(key)?.count ?? 0) + 1, detail });
  }
  return [...groups.values()]
    .map(({ id, ...fault }) => ({ ...fault, failing_lines: linesOf(id) }))
    .sort((a, b) => b.count - a.count);
}

function flakyTest(name: string | null, failures: number, suite: string): FlakyTest {
  const spec = `Fix the flaky ${name ? `test "${name}"` : 'suite'}. It fails now and then. Do not skip, retry or weaken any test.`;
  const command = `nightjar add --spec ${shellQuote(spec)} --test ${shellQuote(suite)} --repeat 20`;
  return { name, failures, command };
}
