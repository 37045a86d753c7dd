import { clipMiddle, firstFew } from '../../workers/lib/text.ts';
import type { CheckedDraft } from '../../workers/protocol/drafts.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Draft } from '../log/journal-entry.ts';
import type { Task } from '../tasks/task.ts';
import { keyLines } from './key-lines.ts';

/** A draft as a person reads it before approving. */
export function describeDraft({
  agent,
  cases,
  test,
  given,
  hidden,
  failing_lines,
  approved,
}: NonNullable<Task['draft']>): string {
  const paths = (files: Draft['given']): string => files.map(({ path }) => path).join(', ');
  return [
    `Cases, drafted by ${agent}${approved ? ' and approved' : ''}`,
    ...cases.map((each) => `    - ${each}`),
    `Visible: ${paths(given)}`,
    ...(hidden ? [`Hidden: ${paths(hidden.files)}`] : []),
    `Without the change, \`${test}\` fails`,
    (keyLines(failing_lines) ?? '(It prints nothing.)').replace(/^/gm, '    | '),
  ].join('\n');
}

const placesNamed = 5;

export function describeUntested(untested: AttemptLine['untested']): string | undefined {
  if (!untested?.length) return undefined;
  return `No test notices a fault at ${firstFew(
    untested.map(({ file, line }) => `${file}:${line}`),
    placesNamed,
  )}.`;
}

/** Undefined for closing words that say nothing, such as "Done." */
export function describeReport(report: string | null | undefined, limit: number): string | undefined {
  const words = report?.trim().replace(/\s+/g, ' ') ?? '';
  // A warning tends to come last.
  return words.split(' ').length > 2 ? `The agent says: ${clipMiddle(words, limit)}` : undefined;
}

export interface DraftJson extends Omit<CheckedDraft, 'hidden'> {
  agent: string;
  approved: boolean;
  hidden: { files: string[]; test: string } | null;
}

export function draftJson({
  agent,
  approved,
  cases,
  test,
  given,
  hidden,
  failing_lines,
  kind,
  covers,
  steps,
  notes,
}: NonNullable<Task['draft']>): DraftJson {
  const paths = (files: Draft['given']): string[] => files.map(({ path }) => path);
  return {
    agent,
    approved,
    kind,
    covers,
    steps,
    notes,
    cases,
    test,
    given: paths(given),
    hidden: hidden ? { ...hidden, files: paths(hidden.files) } : null,
    failing_lines,
  };
}
