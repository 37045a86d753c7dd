// What nightjar writes into commit messages, and reads back. It is how git alone can tell a task's state.
import { clipAtWord } from '../../workers/lib/text.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Task } from '../tasks/task.ts';
import { attemptNumber } from './names.ts';

/** The width that git's own tools assume. */
const subjectWidth = 72;
const maxBodyCharacters = 4000;

export function landingMessage(task: Task, attemptId: string): string {
  const spec = task.spec.replaceAll('\0', '').trim();
  const subject = subjectOf(task.id, spec);
  const body = subject.includes(spec.replace(/\.$/, '')) ? [] : [defused(clipAtWord(spec, maxBodyCharacters))];
  return `${[subject, ...body, trailers(task.id, attemptId)].join('\n\n')}\n`;
}

/** What `readLandings` looks for. */
export function trailers(task: string, attemptId: string): string {
  return `Nightjar-Task: ${task}\nNightjar-Attempt: ${attemptId}`;
}

export function subjectOf(name: string, spec: string): string {
  return clipAtWord(`${name}: ${openingOf(spec.replaceAll('\0', '')).replace(/\.$/, '')}`, subjectWidth);
}

/** A spec's first sentence, on one line. */
export function openingOf(spec: string): string {
  const [opening = ''] = spec.trim().split(/\n\s*\n|(?<=[.!?])\s/, 1);
  return opening.replace(/\s+/g, ' ').replace(/^#+ /, '');
}

/** For work that did not land. `failures` counts this attempt too. */
export function unfinishedMessage(line: AttemptLine, failures: number): string {
  const facts = [line.id, line.revision, line.outcome, line.reason, failures].join(' ');
  return `${line.task}: unfinished (${line.reason})\n\n${defused(line.detail)}\n\nNightjar-Unfinished: ${facts}\n`;
}

export interface Unfinished {
  attempt: number;
  revision: string;
  outcome: string;
  reason: string;
  failures: number;
}

export function readUnfinished(message: string): Unfinished | undefined {
  const [id, revision = '', outcome = '', reason = '', failures] =
    /^Nightjar-Unfinished: (.*)$/m.exec(message)?.[1]?.split(' ') ?? [];
  return id ? { attempt: attemptNumber(id), revision, outcome, reason, failures: Number(failures) || 0 } : undefined;
}

/** Several, or indented, where the user has squashed commits into one. */
export function readLandings(message: string): { task: string; attemptId: string; attempt: number }[] {
  const found = [...message.matchAll(/^ *Nightjar-Task: (\S+)\n *Nightjar-Attempt: (\S+)$/gm)];
  return found.map(([, task = '', attemptId = '']) => ({ task, attemptId, attempt: attemptNumber(attemptId) }));
}

export function readReverts(message: string): string[] {
  return [...message.matchAll(/^This reverts commit ([0-9a-f]{7,64})/gm)].map(([, commit = '']) => commit);
}

/** Quotes lines that would otherwise be read back as facts. */
function defused(text: string): string {
  return text.replace(/^(?= *Nightjar-|This reverts commit)/gm, '> ');
}
