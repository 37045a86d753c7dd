// What is shared beside the two logs. It follows from the logs and the target alone, so every clone picks the same.
import { groupBy } from '../../workers/lib/collections.ts';
import { type AttemptLine, succeeded } from '../log/attempt-line.ts';
import type { JournalEntry } from '../log/journal-entry.ts';
import { keptFor } from '../log/logs.ts';
import { openAttempts } from '../log/unfinished.ts';
import { filesIn } from '../queue/drafts.ts';
import { type GitFacts, isNotReverted } from '../queue/git-history.ts';

export type Standing = 'open' | 'closed' | 'merged';

export interface Selection {
  /** Those that are open, or ended a short while ago. */
  tasks: Map<string, Standing>;
  /** Paths under the logs folder, where they exist. */
  files: string[];
  /** Work that a later attempt may go on from, though it has left its branch. */
  commits: string[];
}

/** No other file of an attempt is shared: not its prompts, its transcript or the whole output of its checks. */
export const sharedFile = /^(drafts\/[0-9a-f]+|attempts\/\w[^/]*\/(failure\.txt|change\.diff|advice\.jsonl))$/;

const latestAttempts = 5;

export function select(
  log: readonly AttemptLine[],
  journal: readonly JournalEntry[],
  landings: GitFacts['landings'],
  now: number,
): Selection {
  const changes = journal.flatMap((entry) => changeIn(entry) ?? []).sort((a, b) => a.at - b.at);
  const tasks = new Map<string, Standing>();
  for (const { task, at, to } of new Map(changes.map((change) => [change.task, change])).values()) {
    const landing = landings.get(task)?.findLast(isNotReverted);
    const standing = landing ? 'merged' : to;
    if (standing === 'open' || now - Math.max(at, landing?.at ?? 0) < keptFor) tasks.set(task, standing);
  }
  const drafts = journal.flatMap((entry) => (entry.event === 'drafted' && tasks.has(entry.task) && entry.draft) || []);
  const attempts = [...groupBy(log, ({ task }) => task)].filter(([task]) => tasks.has(task));
  const evidence = attempts
    .flatMap(([, lines]) => lines.filter((line) => !succeeded(line)).slice(-latestAttempts))
    .flatMap(({ id }) => ['failure.txt', 'change.diff', 'advice.jsonl'].map((name) => `attempts/${id}/${name}`));
  const work = attempts
    .filter(([task]) => tasks.get(task) === 'open')
    .flatMap(([, lines]) => lines.flatMap(({ kept, commit }) => (kept && commit) || []).slice(-latestAttempts));
  // A pull request may be open before its attempt has ended.
  work.push(...openAttempts(journal, log).flatMap(({ line }) => (line.url && succeeded(line) && line.commit) || []));
  const files = new Set([...drafts.flatMap(filesIn).map(({ name }) => `drafts/${name}`), ...evidence]);
  return { tasks, files: [...files].filter((path) => sharedFile.test(path)), commits: work };
}

function changeIn(entry: JournalEntry): { task: string; at: number; to: Standing } | undefined {
  const at = Date.parse(entry.at);
  switch (entry.event) {
    // A task with steps repeats this entry, even after it was closed.
    case 'started':
      return { task: entry.line.task, at: Date.parse(entry.line.started), to: 'open' };
    case 'drafted':
    case 'requeued':
      return { task: entry.task, at, to: 'open' };
    case 'closed':
      return { task: entry.task, at, to: 'closed' };
    case 'answered':
      return { task: entry.task, at, to: entry.answer === 'accepted' ? 'merged' : 'closed' };
    default:
      return undefined;
  }
}
