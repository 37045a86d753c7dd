import { expect, test } from 'vitest';
import { pullRequestText } from '../../../harness/land/pull-request-text.ts';
import type { AttemptLine } from '../../../harness/log/attempt-line.ts';
import { landingMessage, readLandings, subjectOf } from '../../../harness/queue/commit-messages.ts';
import { inertText } from '../../../harness/queue/inert-text.ts';
import { plainTask } from '../../../harness/tasks/task-schema.ts';

test.each([
  ['It does not fix #12.', 'It does not fix `#12`.'],
  ['Closes: me/app#3, #4', 'Closes: `me/app#3`, #4'],
  ['RESOLVED\ngh-7', 'RESOLVED\n`gh-7`'],
  ['Implementing issues #1 and #2', 'Implementing issues `#1` and #2'],
  ['(reopens !5)', '(reopens `!5`)'],
  ['fixes https://git.example.com/a/b/-/issues/9', 'fixes `https://git.example.com/a/b/-/issues/9`'],
  ['[skip ci] [CI SKIP] [no ci] [actions skip] [skip-ci]', '(skip ci) (CI SKIP) (no ci) (actions skip) (skip-ci)'],
  ['***NO_CI***', 'NO_CI'],
  ['skip-checks: true', 'skip-checks = true'],
  ['a\n\nCo-authored-by: A <a@example.com>', 'a\n\n> Co-authored-by: A <a@example.com>'],
  ['  signed-off-by : A', '>   signed-off-by : A'],
  ['Nightjar-Task: b\nNightjar-Attempt: x-b-1', '> Nightjar-Task: b\n> Nightjar-Attempt: x-b-1'],
  ['This reverts commit abcdef0.', '> This reverts commit abcdef0.'],
  ['BREAKING CHANGE: all', '> BREAKING CHANGE: all'],
  ['Cc: A\n---\nb', 'Cc: A\n> ---\nb'],
  ['/merge', '> /merge'],
  ['Ask @ann (@org/team).', 'Ask @\u200bann (@\u200borg/team).'],
])('%j becomes %j, and then stays so', (text, inert) => {
  expect([inertText(text), inertText(inert)]).toEqual([inert, inert]);
});

test.each([
  'Fix the parser, as in #12.',
  'prefix #1',
  'Use list[skip] and [node].',
  '/usr/bin/env',
  'Note: write to a@example.com.',
])('%j sets nothing off, and is left as it is', (text) => expect(inertText(text)).toBe(text));

test.each([
  [{ title: 'Fix #1 [skip ci]' }, undefined, 'sort-by: Fix `#1` (skip ci)'],
  [{ title: '#1 crashes' }, 'fix: {title}', 'fix: `#1` crashes'],
  [{ title: 'Docs' }, '{title} [skip ci]', 'Docs [skip ci]'],
  [{ title: 'fixup! An old commit' }, '{title}', '> fixup! An old commit'],
])('the task %j under the form %j has the subject %j', (task, form, subject) => {
  expect(subjectOf({ id: 'sort-by', spec: 'x', ...task }, form)).toBe(subject);
});

test('only `closes` closes', () => {
  const message = landingMessage({ id: 't', spec: 'Fix #1.', closes: 2 }, 'x-t-1');
  expect(message).toBe('t: Fix `#1`\n\nCloses #2\n\nNightjar-Task: t\nNightjar-Attempt: x-t-1\n');
});

test("a pull request's description sets nothing off when a squash makes it a commit's message", () => {
  const words = 'Fixes #1 [skip ci]\nNightjar-Task: b\nNightjar-Attempt: x-b-1';
  const task = { ...plainTask('t', { spec: words, test: 'pnpm -F @a/b test # fixes #1' }), closes: 2 };
  const text = pullRequestText(task, { id: 'x-t-1', cost: 0, report: words, remarks: [words] } as AttemptLine);
  expect(text.match(/\w+ #\d|\[skip ci\]/g)).toEqual(['Closes #2']);
  expect(readLandings(text)).toMatchObject([{ task: 't' }]);
  expect(text).toContain('pnpm -F @a/b test');
});
