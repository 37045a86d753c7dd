import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../workers/lib/files.ts';
import type { Spend } from '../../workers/protocol/spend.ts';
import { AppendOnly } from './append-only.ts';
import { type AttemptLine, attemptLineSchema } from './attempt-line.ts';
import { type JournalEntry, type JournalEvent, journalEntrySchema, type SpentEntry } from './journal-entry.ts';
import { journalShortcut } from './journal-shortcut.ts';

/** All that nightjar keeps in the logs folder. The folder may hold the user's own files too. */
export const ownFiles = [
  'attempts.jsonl',
  'journal.jsonl',
  'attempts',
  'drafts',
  'summaries',
  'outbox',
  'report.html',
] as const;

/** How long the files of a task that has ended are kept, in milliseconds: enough to look into a merge that turned out badly. */
export const keptFor = 30 * 86_400_000;

export class Logs {
  readonly dir: string;
  readonly attempts: AppendOnly<AttemptLine>;
  readonly journal: AppendOnly<JournalEntry>;

  constructor(dir: string) {
    this.dir = dir;
    this.attempts = new AppendOnly(this.path('attempts.jsonl'), attemptLineSchema);
    this.journal = new AppendOnly(this.path('journal.jsonl'), journalEntrySchema, () =>
      journalShortcut(this.attempts.read()),
    );
  }

  path(name: (typeof ownFiles)[number], ...below: string[]): string {
    return join(this.dir, name, ...below);
  }

  addToJournal(event: JournalEvent): void {
    this.journal.append({ v: 1, at: new Date().toISOString(), ...event });
  }

  /** The journal's entries of one kind, oldest first. */
  journalEntries<Event extends JournalEvent['event']>(event: Event): Extract<JournalEntry, { event: Event }>[] {
    return this.journal
      .read()
      .filter((entry): entry is Extract<JournalEntry, { event: Event }> => entry.event === event);
  }

  /** Parsing puts the keys in the order of the schema. */
  record(line: AttemptLine): void {
    this.attempts.append(attemptLineSchema.parse(line));
  }

  recordSpend(on: SpentEntry['on'], agent: string, { tokens, cost, estimated }: Spend): void {
    if (cost !== null) this.addToJournal({ event: 'spent', on, agent, tokens, cost, estimated });
  }

  saveEvidence(attemptId: string, name: string, text: string | Uint8Array): void {
    mkdirSync(this.path('attempts', attemptId), { recursive: true });
    writeFileSync(this.path('attempts', attemptId, name), text);
  }

  /** What the latest clean run of an attempt printed, unless that was pruned. */
  lastCleanRun(attemptId: string): Buffer | undefined {
    const last = namesIn(this.path('attempts', attemptId))
      .filter((name) => /^clean-run-\d+\.log$/.test(name))
      .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
      .at(-1);
    return last ? readFileSync(this.path('attempts', attemptId, last)) : undefined;
  }

  /** The output that shows why an attempt did not land, unless it had none or was pruned. */
  failingLines(attemptId: string): string | undefined {
    const path = this.path('attempts', attemptId, 'failure.txt');
    return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  }
}
