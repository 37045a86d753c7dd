// While an attempt runs, the journal gets copies of its line, for use after a kill. Once the log has the real line, the
// copies need not be parsed. That saves most of the time and memory that a long journal takes.
import type { AttemptLine } from './attempt-line.ts';
import type { JournalEntry } from './journal-entry.ts';

const head = /^\{"v":1,"at":"([\dTZ:.-]+)","event":"(\w+)","line":\{"v":1,"id":"([^"]+)"/;
const events = ['started', 'worked', 'judged', 'landing'] as const;

export function journalShortcut(log: readonly AttemptLine[]): (text: string) => JournalEntry | undefined {
  const lines = new Map<string, AttemptLine>();
  for (const line of log) lines.set(line.id, line);
  let line: AttemptLine | undefined;
  return (text) => {
    const found = head.exec(text);
    if (!found) return undefined;
    if (line?.id !== found[3]) line = lines.get(found[3] ?? '');
    const event = events.find((each) => each === found[2]);
    if (!line || !event) return undefined;
    // These two also record which commits nightjar made, and landings that may yet turn out to have taken place.
    if ((event === 'judged' || event === 'landing') && !(line.commit && text.includes(line.commit))) return undefined;
    if (event === 'landing' && line.outcome !== 'merged') return undefined;
    // A part of a string keeps the whole in memory, so `at` is copied.
    return { v: 1, at: JSON.parse(`"${found[1]}"`), event, line };
  };
}
