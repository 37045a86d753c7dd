// What nightjar writes into commit messages, and reads back. It is how git alone can tell a task's state.

import { clipAtWord, plainText } from '../../workers/lib/text.ts';
import { type LoggedReason, loggedReasonSchema } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { defaultSubject } from '../settings/commit-schema.ts';
import type { Task } from '../tasks/task.ts';
import { plainSpec, titleOf, wholePhrases } from '../tasks/title.ts';
import { inertSubject, inertText, inertWords } from './inert-text.ts';
import { attemptNumber } from './names.ts';

/** The width that git's own tools assume. */
const subjectWidth = 72;
/** A first phrase that is longer makes no subject, and the task's id stands in for it. */
const longestPhrase = 120;
const maxBodyCharacters = 4000;

const typePrefix = /^[a-z]+(\([^)]*\))?!?: /;

type Described = Pick<Task, 'id' | 'title' | 'spec' | 'closes'>;

/** `form` is the setting `commit.subject`. */
export function landingMessage(task: Described, attemptId: string, form?: string): string {
  const spec = plainSpec(task.spec);
  const subject = subjectOf(task, form);
  const isInSubject = subject.includes(inertWords(spec).replace(/\.$/, ''));
  const body = isInSubject ? [] : [inertText(clipAtWord(spec, maxBodyCharacters))];
  const closes = task.closes ? [`Closes #${task.closes}`] : [];
  return `${[subject, ...body, ...closes, trailers(task.id, attemptId)].join('\n\n')}\n`;
}

/** What `readLandings` looks for. */
export function trailers(task: string, attemptId: string): string {
  return `Nightjar-Task: ${task}\nNightjar-Attempt: ${attemptId}`;
}

/** A title that the user wrote is never shortened. */
export function subjectOf(task: Described, form: string = defaultSubject): string {
  const filled = (title: string): string =>
    inertSubject(form.replace(/\{(id|title)\}/g, (_, name) => (name === 'id' ? task.id : inertWords(title))));
  if (task.title !== undefined) {
    const own = titleOf(task);
    // In Conventional Commits, a title's own type takes the place of the form's.
    const hasTwoTypes = typePrefix.test(form) && typePrefix.test(own);
    return hasTwoTypes ? subjectOf(task, form.replace(typePrefix, '')) : filled(own);
  }
  const title = wholePhrases(titleOf(task).replace(/[.:。]$/, ''), subjectWidth - filled('').length);
  if (title !== '' && title.length <= longestPhrase) return filled(title);
  return form === defaultSubject ? task.id : filled(task.id);
}

/** Adds the line that `git commit -s` would. `person` is a name and an address. */
export function withSignOff(message: string, person: string): string {
  const endsInTrailers = /\nNightjar-Attempt: .*\n$/.test(message);
  return `${message}${endsInTrailers ? '' : '\n'}Signed-off-by: ${person}\n`;
}

/** For work that did not land. `failures` counts this attempt too. */
export function unfinishedMessage(line: AttemptLine, failures: number): string {
  const facts = [line.id, line.revision, line.outcome, line.reason, failures].join(' ');
  return `${line.task}: unfinished (${line.reason})\n\n${inertText(plainText(line.detail))}\n\nNightjar-Unfinished: ${facts}\n`;
}

export interface Unfinished {
  attempt: number;
  revision: string;
  outcome: string;
  reason: LoggedReason;
  failures: number;
}

export function readUnfinished(message: string): Unfinished | undefined {
  const [id, revision = '', outcome = '', reason = '', failures] =
    /^Nightjar-Unfinished: (.*)$/m.exec(message)?.[1]?.split(' ') ?? [];
  return id
    ? {
        attempt: attemptNumber(id),
        revision,
        outcome,
        reason: loggedReasonSchema.parse(reason),
        failures: Number(failures) || 0,
      }
    : undefined;
}

/** Several, or indented, where the user has squashed commits into one. */
export function readLandings(message: string): { task: string; attemptId: string; attempt: number }[] {
  const found = [...message.matchAll(/^ *Nightjar-Task: (\S+)\n *Nightjar-Attempt: (\S+)$/gm)];
  return found.map(([, task = '', attemptId = '']) => ({ task, attemptId, attempt: attemptNumber(attemptId) }));
}

export function readReverts(message: string): string[] {
  return [...message.matchAll(/^This reverts commit ([0-9a-f]{7,64})/gm)].map(([, commit = '']) => commit);
}
