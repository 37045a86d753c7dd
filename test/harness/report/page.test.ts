import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { renderPage } from '../../../harness/report/page/page.ts';
import { pageData } from '../../../harness/report/page/page-data.ts';
import { Night } from './night.ts';

function pageOf({ logs, statuses, now }: Night, run?: string): string {
  return renderPage(pageData({ root: '/srv/shop', logs, statuses, now }, [], run), logs);
}

test('the page is of the latest run, or of the one that is named', () => {
  const night = new Night();
  expect(() => pageOf(night)).toThrow(/no run to report on/);
  night.start('monday').attempt('early');
  night.end();
  night.start('tuesday').attempt('late');
  night.setAside('stuck', 'expected 1, got 2');
  night.end();

  const latest = pageOf(night);
  expect(latest).toContain('<h1>1 merged, 1 set aside</h1>');
  expect(latest).not.toContain('early');
  expect(latest.indexOf('expected 1, got 2')).toBeLessThan(latest.indexOf('<h2>Timeline'));
  expect(pageOf(night, 'monday')).toContain('<h3>early');
  expect(pageOf(night, 'monday')).not.toContain('stuck');
  expect(() => pageOf(night, 'friday')).toThrow('There is no run friday. The latest: monday, tuesday.');
});

test('a run with no attempts, and attempts with no journal, both make a page', () => {
  const [idle, lost] = [new Night().start('idle'), new Night()];
  idle.end();
  lost.attempt('a', { run: 'lost', seconds: 0 });
  expect(pageOf(idle)).toContain('<h1>0 merged</h1>');
  expect(pageOf(lost)).toContain('<h1>1 merged</h1>');
  expect(pageOf(idle) + pageOf(lost)).not.toMatch(/NaN|Infinity|undefined/);
});

test("a step's output is on the page", () => {
  const night = new Night().start('one');
  night.attempt('big', { id: 'big-1', steps: { done: 2, total: 2 } });
  for (const step of [10, 2]) {
    night.logs.saveEvidence(`big-1/step-${step}`, 'test.log', `output of step ${step}`);
  }
  expect(pageOf(night)).toMatch(/2 of 2 steps.*step-2\/test.log.*output of step 2.*output of step 10/s);
});

test('a thousand attempts with long evidence make a page of bounded size that lists them all', () => {
  const night = new Night().start('long');
  const lines = Array.from({ length: 1000 }, (_, index) => night.line(`task-${index}`));
  for (const { id } of lines.slice(0, 200)) {
    night.logs.saveEvidence(id, 'change.diff', `diff --git a/x b/x\n@@ -0,0 +1 @@\n${'+<>\n'.repeat(10_000)}`);
    night.logs.saveEvidence(id, 'suite.log', 'ok\n'.repeat(10_000));
  }
  writeFileSync(night.logs.attempts.path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  night.end();

  const page = pageOf(night);
  expect(page.match(/<details class="attempt">/g)).toHaveLength(1000);
  expect(page).toContain('This is only the start.');
  expect(page).toContain('left out to keep this page small');
  expect(Buffer.byteLength(page)).toBeLessThan(4_000_000);
});
