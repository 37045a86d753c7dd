import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { needsProgram, openBrowser } from '../rig/browser.ts';
import { repository, task } from '../rig/night.ts';
import type { Scratch } from '../rig/scratch.ts';

async function json(repo: Scratch, ...args: string[]) {
  const { stdout, stderr, exitCode } = await repo.nightjar(...args, '--json');
  expect(exitCode, stderr).toBe(0);
  return JSON.parse(stdout);
}

test('the inbox ranks what is unread, and stats follows the reading through later edits', async () => {
  const agent = `case $NIGHTJAR_TASK in
    big) seq 60 > big.txt; echo left-pad > requirements.txt; mv old.txt 'né w.txt' ;;
    *) seq 4 > $NIGHTJAR_TASK.txt ;;
  esac`;
  const repo = repository({
    agent,
    files: { 'old.txt': 'By the user.\n' },
    tasks: [task('small', { priority: 1, given: ['mine.txt'] }), 'big', 'undone', task('later', { hold: true })],
  });
  repo.write({ 'mine.txt': 'By the user too.\n' });
  await repo.night();
  repo.git('revert', '--no-edit', repo.log.find((line) => line.task === 'undone').commit);

  const { changes } = await json(repo, 'inbox');
  expect(changes).toMatchObject([
    { task: 'big', added: 61, command: 'nightjar inbox --show big' },
    { task: 'small', added: 4, files: [{ path: 'small.txt' }] },
  ]);
  expect(changes[0].files.map(({ path }) => path)).toContain('né w.txt');
  expect((await repo.nightjar('inbox')).stdout).toContain('+3 changes dependencies or the build: requirements.txt');

  const refused = await repo.nightjar('inbox', '--read', 'small', 'later');
  expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringContaining('it is held')]);
  expect((await repo.nightjar('inbox', '--show')).stdout).toMatch(
    /\+left-pad.*Marked as read: big\.\n1 change unread/s,
  );

  repo.commit({ 'big.txt': '1\n2\n3\n4\n5\nBy the user.\n' });
  repo.git('config', 'blame.ignoreRevsFile', 'missing');
  expect((await json(repo, 'stats')).reading).toEqual({ lines: 10, read: 6, share: 0.6, files_left_out: 0 });
  expect(await json(repo, 'inbox', '--read')).toMatchObject({ unread: 0, changes: [{ task: 'small', read: true }] });
  const { stdout } = await repo.nightjar('stats');
  expect(stdout).toMatch(/first attempts +100% +3 of 3/);
  expect(stdout).toContain('You have read 100%');
});

test('the log is filtered, and the recipes in the manual work', async (context) => {
  needsProgram(context, 'jq');
  const repo = repository({
    agent: 'echo $NIGHTJAR_ATTEMPT > slugify-accents.txt',
    tasks: [task('slugify-accents', { priority: 1 }), 'never'],
    settings: { limits: { failures: 1, repairs: 0 } },
  });
  await repo.night();
  const tasksIn = async (...args: string[]) => (await json(repo, 'log', ...args)).attempts.map((line) => line.task);
  expect(await tasksIn('--outcome', 'failed,fault', '--agent', 'scripted', '--since', '12h')).toEqual(['never']);
  expect(await tasksIn('never', '--outcome', 'merged')).toEqual([]);
  expect(await tasksIn('--until', '12h')).toEqual([]);
  for (const [option, hint] of [
    ['--outcome', 'takes merged, proposed'],
    ['--agent', 'takes scripted'],
    ['--since', 'Give a date'],
  ]) {
    expect(await repo.nightjar('log', option, 'oops')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(hint),
    });
  }

  const manual = readFileSync(new URL('../../docs/reading-results.md', import.meta.url), 'utf8');
  const recipes = manual.slice(manual.indexOf('## Recipes')).match(/^(grep|jq|nightjar) .*/gm) ?? [];
  const nightjar = `nightjar() { "${process.execPath}" "${repo.cli}" "$@"; }`;
  const printed = recipes.map((recipe) =>
    execFileSync('bash', ['-o', 'pipefail', '-c', `${nightjar}; ${recipe}`], {
      cwd: repo.root,
      env: repo.env,
      encoding: 'utf8',
    }).trim(),
  );
  expect(printed).toEqual([
    expect.stringMatching(/^\{.*"outcome":"merged".*\}$/),
    '1',
    expect.stringMatching(/^never\t\w+\t.+$/),
    expect.stringMatching(/^([\d.]+\t[\w-]+\n?){2}$/),
    '{"agent":"scripted","known":null,"unknown":2}',
    repo.log[0].run,
    '0.5',
    repo.git('rev-parse', 'main'),
  ]);
});

test('in a browser, markup stays text, nothing runs or is fetched, and nothing overflows a phone', async (context) => {
  const browser = await openBrowser(context);
  const markup = (place: string) =>
    `</pre></title>"'><script>document.title='ran'</script><img src=${place}.png onerror=alert(1)><link rel=stylesheet href=x.css>${'W'.repeat(200)}`;
  const long = 'a-task-with-a-long-name'.repeat(4);
  const repo = repository({
    agent: `cat diff.html > $NIGHTJAR_TASK.txt; echo x > '<img src=name.png>'$NIGHTJAR_TASK`,
    files: { 'diff.html': markup('diff'), 'output.html': markup('output') },
    tasks: [task(long, { spec: markup('spec') }), task('stuck', { test: 'cat output.html; false' })],
    settings: { limits: { failures: 1, repairs: 0 } },
  });
  repo.write({ 'tasks/<img src=file.png>.yaml': 'id: invalid\n<img src=key.png>: 1\n' });
  await repo.night();
  const { stdout: url } = await repo.nightjar('report');
  expect(repo.uncommitted()).toEqual([]);
  expect(await repo.nightjar('report', '--out', 'tasks')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--out'),
  });

  const page = await browser.newPage({ viewport: { width: 320, height: 640 } });
  const events: string[] = [];
  page.on('request', (request) => events.push(request.url()));
  page.on('console', (message) => events.push(message.text()));
  await page.goto(url);
  await page.locator('.timeline rect.failed').click();
  await page.locator('.attempt[open]', { hasText: 'stuck' }).waitFor();
  await page.evaluate(() => {
    for (const fold of document.querySelectorAll('details')) fold.open = true;
  });

  const text = await page.innerText('body');
  for (const place of ['spec', 'diff', 'output']) expect(text).toContain(markup(place));
  for (const place of ['name', 'file', 'key']) expect(text).toContain(`<img src=${place}.png>`);
  expect(await page.locator('script, img, link').count()).toBe(0);
  expect(events).toEqual([url]);
  const overflowing = await page.evaluate(() =>
    [...document.querySelectorAll('body *')]
      .filter((each) => each.getBoundingClientRect().right > 320)
      .map((each) => each.outerHTML),
  );
  expect(overflowing).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);

  await expect(page.addScriptTag({ content: "document.title = 'ran'" })).rejects.toThrow(/Content Security Policy/);
  expect(await page.title()).toBe('repo: 1 merged, 1 set aside');
});
