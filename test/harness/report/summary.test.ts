import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { saveSummary } from '../../../harness/notify/notifier.ts';
import { summaryEmail } from '../../../harness/report/email/summary-email.ts';
import { drained, hour, Night } from './night.ts';

const unknown = { tokens: null, cost: null };
const redBase = {
  outcome: 'fault',
  reason: 'base_red',
  detail: 'The suite fails.',
  reached: 'before',
  ...unknown,
} as const;

test('a night is told with its set-aside tasks first, and saved', () => {
  const night = new Night().start('one');
  night.attempt('trim', { outcome: 'fault', reason: 'provider', detail: 'Overloaded.' });
  night.attempt('trim', { outcome: 'fault', reason: 'provider', detail: 'Still overloaded.' });
  night.attempt('trim', { flaky: true });
  night.task('trim', 'merged', { spec: '\nTrim the title.\nKeep inner spaces.' });
  night.setAside('accents', 'not ok 3 - crème');
  night.task('later', 'blocked', { detail: 'It needs accents.' });
  night.task('typo', 'invalid', { detail: 'tasks/typo.yaml:3: Unknown key.' });
  night.task('offer', 'proposed', { detail: 'Your checkout was in the way.' });
  night.task('someday', 'held');
  night.task('next', 'queued');
  const summary = night.summary(drained);
  const notice = summaryEmail(summary);

  expect(JSON.parse(JSON.stringify(summary))).toStrictEqual(summary);
  expect(notice.subject).toBe('[nightjar] shop: 1 merged, 1 set aside, 1 proposed, 1 invalid, 1 blocked, 1 queued');
  const inOrder = [
    ...['4 tasks need you. The run finished.', '/srv/shop', 'The test still failed', 'not ok 3 - crème'],
    ...[
      'What to do: Check that the spec',
      'tasks/text.yaml:12',
      'nightjar/accents',
      'nightjar requeue accents',
      '--force',
      'tasks/typo.yaml:3',
      'in the way',
    ],
    ...['It needs accents.', 'Trim the title.', 'c0ffee1', '3 attempts', 'Flaky: ', 'written by agent sonnet'],
    ...['Still overloaded.', '2 attempts · agent sonnet', 'Ready to start: next.', '1 task on hold'],
    ...['4 attempts in 40m', '40K in, 8K out, 320K from the cache', 'Cost: $0.40.'],
  ];
  for (const form of [notice.text, notice.html]) {
    const places = inOrder.map((words) => form.indexOf(words));
    expect(inOrder.filter((words) => !form.includes(words))).toEqual([]);
    expect(places).toEqual(places.toSorted((a, b) => a - b));
    expect(form).not.toMatch(/someday|Keep inner/);
  }
  const paths = saveSummary(night.logs, 'one', notice);
  // The page gains comments that keep the project's formatters off it.
  const page = readFileSync(paths.html, 'utf8').replace(/^<!-- (?:biome|prettier)-ignore.*\n/gm, '');
  expect([readFileSync(paths.text, 'utf8'), page]).toEqual([notice.text, notice.html]);
});

test('a set-aside task is in later summaries too, with its age, and merged work is not', () => {
  const night = new Night().start('one');
  night.attempt('trim');
  night.setAside('accents', 'not ok');
  night.end();
  night.now += 74 * hour;
  const { subject, text } = summaryEmail(night.start('two').summary(drained));
  expect(subject).toBe('[nightjar] shop: 0 merged, 1 set aside');
  expect(text).toContain('set aside 3d 2h ago');
  expect(text).toContain('| not ok');
});

test('an attempt whose push was found later to have landed is counted once, and its fault is still told', () => {
  const night = new Night().start('one');
  night.attempt('trim', { id: 'same', outcome: 'fault', reason: 'remote' });
  night.attempt('trim', { id: 'same' });
  night.task('trim', 'merged');
  const once = { attempts: 1, seconds: 600, cost: 0.1 };
  expect(night.summary(drained)).toMatchObject({ total: once, merged: [once], faults: [{ reason: 'remote' }] });
});

test('a merge that was reverted is not counted, though its task was requeued or removed', () => {
  const night = new Night().start('one');
  for (const id of ['kept', 'reverted', 'requeued', 'removed']) night.attempt(id);
  night.end();
  night.note({ event: 'reverted', task: 'removed', commit: 'c' });
  night.task('kept', 'merged');
  night.task('reverted', 'set_aside', { reason: 'reverted' });
  night.task('requeued', 'queued');
  expect(night.summary()).toMatchObject({ merged: [{ id: 'kept' }], taken_back: ['reverted', 'requeued', 'removed'] });
});

test('killed runs are covered by the next summary, and by no later one', () => {
  const night = new Night().start('reported');
  night.end();
  night.start('killed');
  night.attempt('trim');
  night.note({ event: 'started', line: night.line('other') });
  night.now += 24 * hour;
  night.note({ event: 'run_recovered', run: 'killed' });
  expect(summaryEmail(night.summary()).subject).toContain('run killed; 1 merged');

  night.start('killed too').start('whole').end();
  expect(night.summary().runs).toMatchObject([
    { id: 'killed', state: 'killed', seconds: 1200 },
    { id: 'killed too', state: 'killed' },
    { id: 'whole', state: 'ended', end: drained },
  ]);
  expect(summaryEmail(night.summary()).text).toMatch(/The previous 2 runs.*were killed/);
  expect(night.start('next').summary(drained)).toMatchObject({ runs: [{ id: 'next' }], merged: [] });
});

test('the subject tells no run, a live one, a dead one and a fault apart', () => {
  const night = new Night();
  night.now = Date.now();
  expect(summaryEmail(night.summary()).subject).toContain('no run yet');
  expect(summaryEmail(night.start('live').summary()).subject).toContain('still running');
  night.start('dead').note({ event: 'run_recovered', run: 'dead' });
  expect(summaryEmail(night.summary()).subject).toContain('run killed');
  const { subject, text } = summaryEmail(night.summary({ kind: 'fault', detail: 'The key was refused.' }));
  expect(subject).toContain('stopped by a fault');
  expect(text).toContain('The key was refused.');
});

test('a red base is shown with its failing lines until it is mended', () => {
  const night = new Night().start('one');
  night.attempt('trim', redBase, 'not ok 1 - clock');
  const { text } = summaryEmail(night.summary({ kind: 'base_red', detail: 'Nothing could start.' }));
  expect(text).toMatch(
    /The target branch is failing\n-+\nThe suite fails.\n\| not ok 1 - clock\nWhat to do: .*fixes_suite.*\n.*ba5e000/,
  );
  expect(text).toContain('No agent was called.');
  night.attempt('mend-clock');
  expect(night.summary(drained).red_base).toBeNull();
});

test('an unknown cost is never nothing, and a partly known one says so', () => {
  const night = new Night().start('one');
  const text = (): string => summaryEmail(night.summary(drained)).text;
  night.attempt('script', unknown);
  expect(text()).toContain('Tokens: unknown.\nCost: unknown.');
  expect(text()).not.toContain('$');
  night.attempt('cheap', { cost: 0.0004 });
  night.attempt('unstarted', redBase);
  expect(text()).toContain('Cost: at least $0.0004 (unknown for 1 attempt).');
});

test('an unreadable log line is named', () => {
  const night = new Night().start('one');
  appendFileSync(night.logs.attempts.path, '{"v":1,"id":"to');
  night.attempt('trim');
  expect(summaryEmail(night.summary(drained)).text).toContain('attempts.jsonl: skipped line 1.');
});

test('what tasks and tests say stays text, in the page, the terminal and the command', () => {
  const night = new Night().start('one');
  const id = `it's <b>$HOME</b>`;
  night.setAside(id, '\x1b[31m</pre><script>x</script>\x07', '<img src=x>\r\n\u202eok');
  const summary = night.summary(drained);
  const { subject, text, html } = summaryEmail({ ...summary, repository: '/srv/a\r\nBcc: b' });
  expect(html).not.toMatch(/<(script|img|b>)/);
  expect(text).toContain('| </pre><script>x</script>\n');
  expect(text).toContain('<img src=x> ok');
  expect(subject).not.toMatch(/[\r\n]/);
  const script = `nightjar() { printf %s "$2"; }; ${summary.set_aside[0]?.command}`;
  expect(execFileSync('sh', ['-c', script], { encoding: 'utf8' })).toBe(id);
});

test('a night of 1,000 tasks makes a mail that Gmail does not cut', () => {
  const night = new Night().start('one');
  const output = Array.from({ length: 500 }, (_, index) => `line ${index} ${'x'.repeat(300)}`).join('\n');
  const lines = Array.from({ length: 700 }, (_, index) => night.line(`merged-${index}`));
  appendFileSync(night.logs.attempts.path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  for (const { task } of lines) night.task(task, 'merged', { spec: 'Words. '.repeat(200) });
  for (let index = 0; index < 60; index++) {
    night.setAside(`aside-${index}`, output);
    for (const state of ['blocked', 'invalid', 'proposed', 'queued'] as const) night.task(`${state}-${index}`, state);
  }
  const summary = night.summary(drained);
  const { subject, text, html } = summaryEmail(summary);
  expect(summary.merged).toHaveLength(700);
  expect(subject).toContain('700 merged, 60 set aside');
  expect(text).toMatch(/line 9 .*\n.*… 485 more lines …\n.*line 495/);
  expect(text).toContain('nightjar requeue aside-59');
  expect(text).toContain('45 more: aside-44,');
  expect(Buffer.byteLength(html)).toBeLessThan(100_000);
});
