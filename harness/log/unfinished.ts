import type { AttemptLine } from './attempt-line.ts';
import type { JournalEntry } from './journal-entry.ts';

/** The runs that have neither ended nor been cleared up after: at most one is alive, and the rest were killed. */
export function openRuns(journal: readonly JournalEntry[]): { run: string; pid: number; at: string }[] {
  const open = new Map<string, { run: string; pid: number; at: string }>();
  for (const entry of journal) {
    if (entry.event === 'run_started') open.set(entry.run, entry);
    if (entry.event === 'run_ended' || entry.event === 'run_recovered') open.delete(entry.run);
  }
  return [...open.values()];
}

export interface OpenAttempt {
  /** The line that the log gets if the attempt goes no further. */
  line: AttemptLine;
  /** The line that it gets instead if its last landing took place. */
  landing?: AttemptLine;
}

/** The attempts that the journal knows and the log does not, oldest first. */
export function openAttempts(journal: readonly JournalEntry[], lines: readonly AttemptLine[]): OpenAttempt[] {
  const logged = new Set(lines.map(({ id }) => id));
  const open = new Map<string, OpenAttempt>();
  for (const entry of journal) {
    if (!('line' in entry) || logged.has(entry.line.id)) continue;
    const { line } = entry;
    open.set(line.id, entry.event === 'landing' ? { line: open.get(line.id)?.line ?? line, landing: line } : { line });
  }
  return [...open.values()];
}
