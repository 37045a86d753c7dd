// The tasks that issues stand for. An issue gives only words: a spec, and the issues that it depends on.
import { oneLine } from '../../workers/lib/text.ts';
import type { IssueRecord } from '../log/journal-entry.ts';
import { issuesNeeded } from './import/issues.ts';
import type { ParsedTask } from './task-file.ts';
import { taskSchema } from './task-schema.ts';

/** `at` is when it was read. */
export type ReadIssue = IssueRecord & { at: string };

const noWriter =
  'An issue has no test. Have an agent write the tests, with `roles: { write_tests: AGENT }` in nightjar.yaml.';

export function issueId(number: number | string): string {
  return `issue-${number}`;
}

/** A task file with an issue's id takes its place. */
export function issueTasks(
  issues: readonly ReadIssue[],
  files: readonly ParsedTask[],
  hasWriter: boolean,
): ParsedTask[] {
  const inFiles = new Set(files.map(({ id }) => id?.toLowerCase()));
  const known = new Set([
    ...files.map(({ id }) => id),
    ...issues.flatMap(({ number, text }) => (text ? issueId(number) : [])),
  ]);
  return issues.flatMap(({ number, url, text }) => {
    const id = issueId(number);
    if (!text || inFiles.has(id)) return [];
    const spec = [text.title, text.body, ...text.comments].filter(Boolean).join('\n\n');
    const needs = issuesNeeded(spec)
      .map(issueId)
      .filter((need) => need !== id && known.has(need));
    const keys = taskSchema.safeParse({
      title: oneLine(text.title, 200) || undefined,
      spec,
      needs,
      closes: number,
    }).data;
    const problem = keys ? !hasWriter && noWriter : 'The issue has no words. Say in it what is to be done.';
    const mistakes = problem ? [{ line: 0, message: problem }] : [];
    return { file: url, line: 0, id, keys, mistakes, node: { line: 0, value: undefined } };
  });
}
