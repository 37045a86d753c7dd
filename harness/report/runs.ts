import type { JournalEntry, RunEnd } from '../log/journal-entry.ts';
import { runOf } from '../log/journal-entry.ts';

export interface Run {
  id: string;
  state: 'ended' | 'running' | 'killed';
  started: string;
  /** For a killed run, up to its last entry in the journal. */
  seconds: number;
  end: RunEnd | null;
}

interface Trace {
  id: string;
  started: string;
  seen: string;
  end?: RunEnd;
  recovered?: boolean;
}

/** The latest run, after those killed since the last one that ended. `end` ends the latest one now. */
export function unreportedRuns(journal: readonly JournalEntry[], now: number, end?: RunEnd): Run[] {
  const traces = tracesOf(journal);
  const latest = traces.at(-1);
  if (latest && end) Object.assign(latest, { end, seen: new Date(now).toISOString() });

  const first = traces.slice(0, -1).findLastIndex((trace) => trace.end) + 1;
  return traces.slice(first).map((trace) => {
    const state = trace.end ? 'ended' : trace === latest && !trace.recovered ? 'running' : 'killed';
    const until = state === 'running' ? now : Date.parse(trace.seen);
    const seconds = Math.max(0, until - Date.parse(trace.started)) / 1000;
    return { id: trace.id, state, started: trace.started, seconds, end: trace.end ?? null };
  });
}

function tracesOf(journal: readonly JournalEntry[]): Trace[] {
  const traces: Trace[] = [];
  for (const entry of journal) {
    if (entry.event === 'run_started') traces.push({ id: entry.run, started: entry.at, seen: entry.at });
    const trace = traces.at(-1);
    if (!trace || trace.id !== runOf(entry)) continue;
    // A recovery names the killed run, but happens long after it.
    if (entry.event === 'run_recovered') trace.recovered = true;
    else trace.seen = entry.at;
    if (entry.event === 'run_ended') trace.end = entry.end;
  }
  return traces;
}
