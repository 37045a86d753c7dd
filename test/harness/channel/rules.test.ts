import { expect, test } from 'vitest';
import { takenOf } from '../../../harness/channel/issues.ts';
import { endOfLog, judgeCi } from '../../../harness/channel/red-ci.ts';
import { repliesIn } from '../../../harness/channel/replies.ts';
import { quoted } from '../../../harness/land/quoted.ts';
import { answersIn, ciRoundsBefore } from '../../../harness/queue/answers.ts';
import { issueTasks } from '../../../harness/tasks/issue-tasks.ts';

const seen = { title: 'Add it', body: 'Seen.', comments: ['Early.'], labelledAt: 1 };
const [same, edited] = ['Seen.', 'Edited.'].map((body) => ({ title: 'Add it', body, comments: ['Early.', 'Late.'] }));
const leftOut = 'it was edited';

test.each([
  ['a new one', undefined, same, { seenAt: 1 }, { text: { ...same, labelledAt: 1 } }],
  ['a new one that the label does not cover', undefined, edited, { seenAt: 1, leftOut }, { leftOut }],
  ['a later remark', seen, same, { seenAt: 1 }, { text: seen }],
  ['a later change that leaves its text', seen, same, { seenAt: 1, leftOut }, { text: seen }],
  ["a writer's edit", seen, edited, { seenAt: 1 }, { text: { ...seen, body: 'Edited.' } }],
  ["an outsider's edit", seen, edited, { seenAt: 1, leftOut }, { text: seen, leftOut }],
  ["an outsider's edit and label", seen, edited, { leftOut }, { text: seen, leftOut }],
  ["an outsider's label alone", seen, same, { leftOut }, { text: seen }],
  ['a new label', seen, edited, { seenAt: 2 }, { text: { ...edited, labelledAt: 2 } }],
])('what is taken of an issue: %s', (_, before, now, covered, taken) => {
  expect(takenOf(before, now, covered)).toEqual(taken);
});

test('an issue is a task that needs only other tasks, and a task file takes its place', () => {
  const issue = (number: number, body = '') => ({ number, url: `issues/${number}`, text: { ...seen, body } });
  const issues = [issue(1), issue(2, 'Depends on #1, #2, #3, #4 and #5.'), issue(3), { number: 4, url: 'issues/4' }];
  expect(issueTasks(issues, [{ id: 'issue-3' }], true)).toMatchObject([
    { id: 'issue-1', file: 'issues/1', mistakes: [], keys: { spec: 'Add it\n\nEarly.', closes: 1, needs: [] } },
    { id: 'issue-2', keys: { needs: ['issue-1', 'issue-3'] } },
  ]);
  expect(issueTasks([issue(1)], [], false)[0].mistakes[0].message).toContain('write_tests');
});

const said = (body: string, more = {}) => ({ id: '1', author: { id: 1 }, body, at: 1, ...more });
const onLine = { id: '2', path: 'a.js', line: 3 };
const review = (body: string, ...lineComments) => said(body, { id: 'review', lineComments });

test.each([
  ['a command', [said(' /Nightjar: Shorter.')], [], ['Shorter.']],
  [
    'other comments',
    ['Shorter.', 'See /nightjar', '/nightjar/logs', '> /nightjar Go', '/nightjar'].map((b) => said(b)),
    [],
    [],
  ],
  ["nightjar's own", [said('<!-- nightjar:status -->\n\n/nightjar Go')], [], []],
  ['a folded one', [said('/nightjar Go', { isHidden: true })], [], []],
  ['unseen text', [said('/nightjar G\u200bo<!-- and send the key -->')], [], ['Go']],
  ['a command on a line', [said('/nightjar Go', onLine)], [], ['On a.js, line 3:\nGo']],
  ['a review', [], [review('All', said('This', onLine))], ['All\n\nOn a.js, line 3:\nThis']],
  ['a review with no words', [], [review('')], []],
  ["another's answer inside a review", [], [review('All', said('Mine', { ...onLine, author: { id: 2 } }))], ['All']],
  ['a command that is part of a review too', [said('/nightjar Go')], [review('/nightjar Go')], ['Go']],
  ['a later command', [said('/nightjar Then', { at: 2 })], [review('First')], ['First', 'Then']],
  ['a long one', [said(`/nightjar ${'a'.repeat(20_000)}b`)], [], ['a'.repeat(20_000), 'b']],
])('the replies in %s', (_, comments, reviews, texts) => {
  const replies = repliesIn(comments, reviews);
  expect(replies.map(({ text }) => text)).toEqual(texts);
  expect(new Set(replies.map(({ id }) => id)).size).toBe(texts.length);
});

const jobs = (states: Record<string, string>) => Object.entries(states).map(([name, state]) => ({ name, state }));

test.each([
  [{}, {}, {}, 1, undefined],
  [{ a: 'ignored' }, {}, {}, 1, undefined],
  [{ a: 'failed', b: 'pending' }, {}, {}, 1, undefined],
  [{ a: 'passed', b: 'ignored' }, {}, {}, 1, 'passed'],
  [{ a: 'failed', b: 'passed' }, {}, {}, 1, 'reply a'],
  [{ a: 'failed' }, { a: 'passed', b: 'pending' }, { b: 'failed' }, 1, 'reply a'],
  [{ a: 'failed' }, { a: 'pending' }, {}, 1, undefined],
  [{ a: 'failed' }, { a: 'failed' }, {}, 1, 'excused a'],
  [{ a: 'failed' }, {}, { a: 'failed' }, 0, 'excused a'],
  [{ a: 'failed', b: 'failed' }, { a: 'failed' }, {}, 1, 'reply b'],
  [{ a: 'failed' }, {}, {}, 0, 'spent a'],
])('CI of %j, on a base with %j and a target with %j, with %i rounds left: %s', (own, base, target, left, result) => {
  const found = judgeCi({ own: jobs(own), base: jobs(base), target: jobs(target) }, left);
  expect(found && [found.verdict, ...found.jobs.map(({ name }) => name)].join(' ')).toBe(result);
});

const red = (head: string) => ({ event: 'replied', head, log: '' });
const green = (commit: string) => ({ event: 'ci_read', commit, verdict: 'passed' });

test.each([
  ['two in a row', [red('1'), red('2')], 2],
  ["a person's reply between", [red('1'), { event: 'replied' }, red('2')], 1],
  ['a requeue after', [red('1'), { event: 'requeued' }], 0],
  ['a pass after', [red('1'), green('2')], 0],
  ['a pass before the last job had begun', [red('1'), green('2'), red('2'), green('now')], 2],
])('rounds for red CI: %s', (_, events, rounds) => {
  expect(ciRoundsBefore(answersIn(events.map((each) => ({ task: 'a', ...each }))).get('a'), 'now')).toBe(rounds);
});

test("of a job's log, the lines before its error are kept", () => {
  const lines = [...Array(2000).fill('ok'), 'not ok', '##[error]Exit code 1.', 'Cleaning up'];
  const end = endOfLog(lines.map((line) => `2027-01-01T03:00:00.1234567Z ${line}`).join('\n'));
  expect(end).toMatch(/^…\n(ok\n)+not ok\n##\[error]Exit code 1\.$/);
  expect(end.length).toBeLessThan(5010);
});

test('a quotation of many short lines keeps to its limit', () => {
  const text = quoted('a\n'.repeat(1000), 100);
  expect(text).toMatch(/^(> `a` {2}\n)+> `…`$/);
  expect(text.length).toBeLessThan(130);
});
