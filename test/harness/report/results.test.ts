import { expect, test } from 'vitest';
import { summaryEmail } from '../../../harness/report/email/summary-email.ts';
import { renderPage } from '../../../harness/report/page/page.ts';
import { pageData } from '../../../harness/report/page/page-data.ts';
import { rebuildsIn } from '../../../harness/report/rebuilds.ts';
import { inReviewOrder } from '../../../harness/report/result/order.ts';
import { resultOf } from '../../../harness/report/result/result.ts';
import { statsOf } from '../../../harness/report/stats/stats.ts';
import { drained, hour, Night } from './night.ts';

const proposed = { outcome: 'proposed', reason: 'unapproved' } as const;
const again = { ...proposed, rounds: 0, tokens: null, cost: null, reached: 'land' } as const;
const concerns = [{ cause: 'deleted', text: 'It deletes notes.' }];

test('concerns come first, then edits of tests, then risk, and a proposal follows the one that it builds on', () => {
  const results = [
    { id: 'failed', asks: 'set_aside' },
    { id: 'asked', asks: 'question' },
    { id: 'top', risk: 9, builds_on: 'middle' },
    { id: 'plain', risk: 1 },
    { id: 'risky', risk: 7, builds_on: 'landed' },
    { id: 'middle', risk: 0, builds_on: 'bottom' },
    { id: 'bottom', risk: 0 },
    { id: 'edits', risk: 0, test_edits: [{ path: 'a.test.js', diff: '' }] },
    { id: 'drastic', risk: 5, concerns },
  ].map((each) => ({ asks: 'proposal', concerns: [], test_edits: [], ...each }));
  const ids = inReviewOrder(results).map(({ id }) => id);
  expect(ids).toEqual(['drastic', 'edits', 'bottom', 'middle', 'top', 'risky', 'plain', 'asked', 'failed']);
});

const draft = { id: 'd', agent: 'writer', cases: ['One'], test: 'true', given: [], failing_lines: '', approved: false };
const proposal = (more = {}) => ({ waitsFor: 'approval', line: { reason: 'unapproved' }, ...more });

test.each([
  ['proposed', { proposal: proposal() }, {}, 'proposal', 'approve reply close', 'approve'],
  ['proposed', { proposal: proposal({ waitsFor: 'merge', url: 'u' }) }, {}, 'proposal', 'reply close', null],
  ['proposed', { proposal: proposal(), approval: 'change' }, {}, null, 'reply close', null],
  ['queued', { proposal: proposal({ waitsFor: 'rework' }) }, { draft }, null, 'reply close', null],
  ['queued', {}, { draft }, 'draft', 'approve reply close', 'approve'],
  ['queued', {}, { draft: { ...draft, approved: true } }, null, 'reply close', null],
  ['queued', {}, { draft: { ...draft, outdated: true } }, null, 'reply close', null],
  ['set_aside', { reason: 'questions' }, {}, 'question', 'reply close', 'reply'],
  ['set_aside', { reason: 'test_disputed' }, { draft }, 'dispute', 'approve reply close', 'approve --edit'],
  ['set_aside', { reason: 'test_failed' }, { draft }, 'set_aside', 'reply close', 'requeue'],
  ['closed', {}, { draft }, null, '', null],
  ['merged', {}, {}, null, '', null],
])('what a %s task asks, case %#', (state, fields, written, asks, answers, verb) => {
  const night = new Night();
  night.task('a', state, fields);
  const [status] = night.statuses;
  const result = resultOf({ ...status, task: { ...status.task, ...written } }, night.logs);
  expect([result.asks, result.answers.join(' '), result.command]).toEqual([
    asks,
    answers,
    verb && `nightjar ${verb} a`,
  ]);
});

test.each([
  ['checked again', [proposed, again, again], [1, 2]],
  ['after an outage', [proposed, { outcome: 'fault', rounds: 0 }, again], [2]],
  ['finished by a killed attempt', [{ outcome: 'fault' }, again], []],
  ['reworked by a killed attempt', [proposed, { outcome: 'fault' }, again], []],
  ['for another spec', [proposed, { ...again, revision: 'other' }], []],
  ['landed', [proposed, { rounds: 0 }], []],
])('the rebuilds of a proposal that was %s', (_, story, places) => {
  const night = new Night();
  const lines = story.map((changes) => night.line('a', changes));
  expect([...rebuildsIn(lines)].map((line) => lines.indexOf(line))).toEqual(places);
});

test('a rebuild is counted in no rate, period or headline, and leaves the age as it was', () => {
  const night = new Night().start('one');
  night.attempt('a', proposed);
  night.end();
  night.now += 48 * hour;
  const since = night.now;
  night.start('two').attempt('a', again);
  night.attempt('a', again);
  night.task('a', 'proposed', { since: night.now });
  const { logs, statuses, now } = night;

  const once = { outcomes: { proposed: 1 }, merges: 1, total: { attempts: 1, unknown_cost: 0, seconds: 1800 } };
  expect(statsOf(logs.attempts.read())).toMatchObject(once);
  expect(statsOf(logs.attempts.read(), { since })).toMatchObject({ rebuilds: 2, merges: 0, clean_run: { judged: 0 } });
  expect(summaryEmail(night.summary(drained)).text).toMatch(/proposed 2d.*0 attempts.*No agent was called/s);
  const page = renderPage(pageData({ root: '/srv/shop', logs, statuses, now }, []), logs);
  expect(page).toMatch(/<h1>0 merged, 1 proposed<\/h1>.*2 rebuilt/s);
});

test('an email full of diffs stays under the size at which Gmail cuts, and names every proposal', () => {
  const night = new Night().start('one');
  for (let index = 0; index < 20; index++) night.task(`p${index}`, 'proposed', { spec: '<Words> '.repeat(200) });
  const summary = night.summary(drained);
  const diff = `diff --git a/x b/x\n@@ -0,0 +1,45 @@\n${`+${'<>'.repeat(25)}\n`.repeat(45)}`;
  const { html, text } = summaryEmail({ ...summary, proposed: summary.proposed.map((each) => ({ ...each, diff })) });
  expect(Buffer.byteLength(html)).toBeLessThan(100_000);
  expect(text).toMatch(/\| \+<><>.*more: .*p19\./s);
});
