// All that a person has said or done about each task, as a fold over the journal.
import { literalGlob } from '../../workers/checks/globs.ts';
import { allOf } from '../../workers/lib/shell.ts';
import type { CiRecord, JournalEntry, Reply } from '../log/journal-entry.ts';
import type { FileMapping, Task } from '../tasks/task.ts';

/** A person's commits on a proposal's branch. `paths` are the files in which those differ from the proposal. */
interface Adoption {
  head: string;
  base: string;
  paths: string[];
  after?: number;
}

export interface Answers {
  /** Oldest first. None is ever dropped, so their number says which of them an attempt or a draft has heard. */
  replies: readonly Reply[];
  /** The ids of the drafts and attempts that were approved, since a person last replied, committed or withdrew. */
  approved: ReadonlySet<string>;
  /** Attempts up to this number no longer count against the task. */
  requeuedAfter: number;
  closed?: { at: string; why?: string; commit?: string };
  /** The work of attempts up to this number was turned down. */
  closedAfter: number;
  /** What became of proposals without nightjar's doing, by the attempt's id. */
  ended: ReadonlyMap<string, { answer: 'accepted' | 'declined'; at: string }>;
  /** By the id of the attempt whose proposal it is. */
  adoptions: ReadonlyMap<string, Adoption>;
  /** The files of which a person has committed the latest version, each with that commit and the task's copy of it then. */
  ownVersions: ReadonlyMap<string, { head: string; copy?: string }>;
  /** The ids of the attempts whose pull requests nightjar has closed. */
  retracted: ReadonlySet<string>;
  /** What CI last said, unless a reply came after that. */
  ci?: CiRecord;
  /** Ask `ciRoundsBefore`. */
  ciRounds: number;
}

export const noAnswers: Answers = {
  replies: [],
  approved: new Set(),
  requeuedAfter: 0,
  closedAfter: 0,
  ended: new Map(),
  adoptions: new Map(),
  ownVersions: new Map(),
  retracted: new Set(),
  ciRounds: 0,
};

/** By task. */
export function answersIn(journal: readonly JournalEntry[]): Map<string, Answers> {
  const byTask = new Map<string, Answers>();
  for (const entry of journal)
    if ('task' in entry) byTask.set(entry.task, after(byTask.get(entry.task) ?? noAnswers, entry));
  return byTask;
}

/** What a person has committed is theirs to change: no guard refuses it, and no given file is laid over it, unless they edit that later. */
export function withAnswers(task: Task, { replies, ownVersions }: Answers): Task {
  const isOwn = (path: string): boolean => ownVersions.has(path) && ownVersions.get(path)?.copy === task.copies?.[path];
  const notOwn = (files: FileMapping[]): FileMapping[] => files.filter(({ to }) => !isOwn(to));
  const hidden = task.hidden && { ...task.hidden, files: notOwn(task.hidden.files) };
  // Once all its files are in the work, the hidden test is a test like any other.
  const isShown = hidden?.files.length === 0 && task.hidden?.files.length !== 0;
  return {
    ...task,
    test: isShown ? allOf([task.test, hidden.test]) : task.test,
    replies,
    may_change: [...task.may_change, ...[...ownVersions.keys()].map(literalGlob)],
    given: notOwn(task.given),
    hidden: isShown ? undefined : hidden,
  };
}

/** How often in a row red CI has gone back to an agent. A pass of this very commit may have come before its last job began. */
export function ciRoundsBefore({ ci, ciRounds }: Answers, commit: string | undefined): number {
  return ci?.verdict === 'passed' && ci.commit !== commit ? 0 : ciRounds;
}

function after(answers: Answers, entry: JournalEntry): Answers {
  const { replies, approved, ended, adoptions, ownVersions } = answers;
  switch (entry.event) {
    case 'replied': {
      const ciRounds = entry.log === undefined ? 0 : ciRoundsBefore(answers, entry.head) + 1;
      return { ...answers, replies: [...replies, entry], approved: noAnswers.approved, ci: undefined, ciRounds };
    }
    case 'ci_read':
      return { ...answers, ci: entry, ciRounds: ciRoundsBefore(answers, entry.commit) };
    case 'retracted':
      return { ...answers, retracted: new Set(answers.retracted).add(entry.attempt) };
    case 'approved':
      return {
        ...answers,
        approved: new Set([...approved, ...[entry.draft, entry.attempt].flatMap((id) => id ?? [])]),
      };
    case 'withdrawn':
      return { ...answers, approved: noAnswers.approved };
    case 'closed':
      return { ...answers, closed: entry, closedAfter: entry.after, approved: noAnswers.approved };
    case 'requeued':
      return {
        ...answers,
        requeuedAfter: entry.after,
        closed: undefined,
        ownVersions: noAnswers.ownVersions,
        ciRounds: 0,
      };
    case 'answered':
      return { ...answers, ended: new Map(ended).set(entry.attempt, entry) };
    case 'adopted':
      return {
        ...answers,
        approved: noAnswers.approved,
        adoptions: new Map(adoptions).set(entry.attempt, entry),
        ownVersions: new Map([
          ...ownVersions,
          ...entry.paths.map((path) => [path, { head: entry.head, copy: entry.copies?.[path] }] as const),
        ]),
      };
    case 'drafted': {
      // The writer, or the person in an editor, has gone on from those versions.
      const files = entry.draft?.outdated ? [] : [...(entry.draft?.given ?? []), ...(entry.draft?.hidden?.files ?? [])];
      const left = [...ownVersions].filter(([own]) => !files.some(({ path }) => path === own));
      return { ...answers, ownVersions: new Map(left) };
    }
    default:
      return answers;
  }
}
