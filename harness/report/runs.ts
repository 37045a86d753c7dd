import type { JournalEntry, Purpose, RunEnd } from '../log/journal-entry.ts';
import { runOf } from '../log/journal-entry.ts';

export interface Run {
  id: string;
  state: 'ended' | 'running' | 'killed';
  started: string;
  /** For a killed run, up to its last entry in the journal. */
  seconds: number;
  end: RunEnd | null;
}

interface RunRecord {
  id: string;
  started: string;
  seen: string;
  end?: RunEnd;
  recovered?: boolean;
  purpose?: Purpose;
}

/** The latest night, after those killed since the last one that ended. `end` ends the latest one now. */
export function unreportedRuns(journal: readonly JournalEntry[], now: number, end?: RunEnd): Run[] {
  const all = runRecords(journal);
  const records = all.filter(isNight);
  const latest = records.at(-1);
  if (latest && end) Object.assign(latest, { end, seen: new Date(now).toISOString() });

  const first = records.slice(0, -1).findLastIndex((record) => record.end) + 1;
  return records.slice(first).map((record) => {
    const state = record.end ? 'ended' : record === all.at(-1) && !record.recovered ? 'running' : 'killed';
    const until = state === 'running' ? now : Date.parse(record.seen);
    const seconds = Math.max(0, until - Date.parse(record.started)) / 1000;
    return { id: record.id, state, started: record.started, seconds, end: record.end ?? null };
  });
}

/** The ids of these nights, and of the runs since the first of them, such as that of `approve`. */
export function coveredRuns(journal: readonly JournalEntry[], nights: Run[]): Set<string> {
  const ids = runRecords(journal).map(({ id }) => id);
  return new Set(nights[0] ? ids.slice(ids.indexOf(nights[0].id)) : []);
}

export function nightsIn(journal: readonly JournalEntry[]): { id: string }[] {
  return runRecords(journal).filter(isNight);
}

function isNight({ purpose = 'run' }: RunRecord): boolean {
  return purpose === 'run';
}

function runRecords(journal: readonly JournalEntry[]): RunRecord[] {
  const records: RunRecord[] = [];
  for (const entry of journal) {
    if (entry.event === 'run_started')
      records.push({ id: entry.run, started: entry.at, seen: entry.at, purpose: entry.purpose });
    // The journal was removed under this run.
    else if (records.length === 0) records.push(...recordWithoutStart(runOf(entry)));
    const record = records.at(-1);
    if (!record || record.id !== runOf(entry)) continue;
    // A recovery names the killed run, but happens long after it.
    if (entry.event === 'run_recovered') record.recovered = true;
    else record.seen = entry.at;
    if (entry.event === 'run_ended') record.end = entry.end;
  }
  return records;
}

/** A run's id begins with its time. */
function recordWithoutStart(id: string | undefined): RunRecord[] {
  const started = id?.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\d)-.*/, '$1-$2-$3:$4:$5.000Z');
  return id && started && started !== id ? [{ id, started, seen: started }] : [];
}
