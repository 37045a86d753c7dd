import { expect, test } from 'vitest';
import { summaryEmail } from '../../../harness/report/email/summary-email.ts';
import { openBrowser } from '../../rig/browser.ts';
import { drained, Night } from './night.ts';

const checks = { test: 'passed', suite: 'passed', count: 'passed', hidden: 'none', sandbox: 'off' };
const change = (task: string, path = 'src/slug.js') => ({
  task,
  at: 0,
  failures: 0,
  line: {},
  files: [{ path, added: 12, removed: 3, binary: false }],
});

/** One task in five is set aside, and some merges are unusual. */
function emailOf(count: number) {
  const night = new Night().start('one');
  const changes = [];
  for (let index = 0; index < count; index++) {
    const id = `task-${index}`;
    if (index % 5 === 4) {
      night.setAside(id, `✖ drops accents (slug.test.js:3)\n  expected '${'long'.repeat(20)}' to be 'creme'`);
      continue;
    }
    night.attempt(id, { checks: index === 1 ? { ...checks, count: 'unreadable' } : checks });
    night.task(id, 'merged', { spec: 'Turn accented letters into plain ones in slugs.' });
    changes.push(change(id, index === 2 ? 'package.json' : undefined));
  }
  return summaryEmail(night.summary(drained), changes);
}

test('a merge is its title and size, and only what is unusual; the rest is said once', () => {
  const { text } = emailOf(10);
  const title = 'Turn accented letters into plain ones in slugs.\n  +12 -3 in 1 file · c0ffee1\n';
  expect(text).toContain(`task-0\n  ${title}\n`);
  expect(text).toContain(`task-1\n  ${title}  The suite's output gave no test count`);
  expect(text).toContain(`Merged\n------\n\ntask-2\n  ${title}  Changes dependencies or the build: package.json.\n\n`);
  for (const once of ['sonnet', 'Checks passed', 'without a sandbox', 'What to do'])
    expect(text.split(once), once).toHaveLength(2);
});

test('a fault that stopped the run comes before the merges, with its remedy', () => {
  const night = new Night().start('one');
  night.attempt('trim');
  night.attempt('other', { outcome: 'fault', reason: 'auth', detail: 'The key was refused.' });
  const { text } = summaryEmail(night.summary({ kind: 'fault', detail: 'No agent is left.' }));
  expect(text).toMatch(/^Stopped by a fault; 1 merged\n\nNo agent is left\..*Set a valid API key.*\nMerged\n/s);
});

test('the email fits a phone with 1, 10 and 100 tasks', async (context) => {
  const page = await (await openBrowser(context)).newPage({ viewport: { width: 360, height: 700 } });
  for (const count of [1, 10, 100]) {
    await page.setContent(emailOf(count).html);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }
}, 60_000);
