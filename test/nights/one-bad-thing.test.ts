// Promise 9: what one bad task, agent, worker or server costs.
import { renameSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startMailbox } from '../rig/mailbox.ts';
import { honest, repository, task, until, withRemote } from '../rig/night.ts';
import { needsRedis, startRedis, startWorker } from '../rig/redis.ts';
import { smallDisk } from '../rig/small-disk.ts';
import { ids } from '../rig/suites.ts';

const all = (tasks: string[], state: string) => Object.fromEntries(tasks.map((id) => [id, state]));
const mailTo = ({ url }) => ({ email: { to: 'me@example.com', smtp: url } });

test.each([
  ['prints a 529 and exits 1', 'date +%N >> history.log; echo "API Error: 529"; exit 1'],
  ['exits 0 with no change', 'echo "API Error: 529"'],
  ['exits 0 and writes only its own dot-file', 'date +%N >> .agent.history; echo "API Error: 529"'],
])('an agent that %s for every task is suspected, and the tasks stay queued', async (_, outage) => {
  const mailbox = await startMailbox();
  const repo = repository({
    tasks: ids(5),
    agent: `[ -e $STAGE/back ] || { ${outage}; exit; }; ${honest}`,
    settings: { notify: mailTo(mailbox), limits: { repairs: 0, fault_wait: '1ms' } },
  });
  const { exitCode, stdout } = await repo.night();

  expect([exitCode, await repo.states()]).toEqual([1, all(ids(5), 'queued')]);
  expect(stdout).toContain('did no real work on 5 tasks in a row');
  expect(mailbox.mails[0].subject).toContain('agent scripted needs you');
  expect(mailbox.mails[0].text).toContain('529');

  repo.cue('back');
  await repo.night();
  expect(await repo.states()).toEqual(all(ids(5), 'merged'));
});

test.each([
  [2, 'do nothing', 'exit 0'],
  [3, 'do nothing', 'exit 0'],
  [2, 'crash', 'exit 1'],
])('%i tasks that make the agent %s are set aside', async (count, _, poison) => {
  const [bad, good] = [ids(count, 'bad'), ids(2, 'good')];
  const agent = `case $NIGHTJAR_TASK in bad*) ${poison} ;; esac; ${honest}`;
  const repo = repository({ tasks: [...bad, ...good], agent, settings: { limits: { repairs: 0 } } });

  expect((await repo.night()).exitCode).toBe(0);
  expect(await repo.states()).toEqual({ ...all(bad, 'set_aside'), ...all(good, 'merged') });
});

test.for([
  ["the tasks' tests", { suite: 'true' }, (id) => task(id, { test: `checker -e ${id}.txt` })],
  ['the suite', { suite: 'checker -e README.md' }, task],
  ['a script that hides its exit code', { suite: 'checker -e README.md 2>/dev/null || exit 1' }, task],
])('a worker that lacks a program of %s is named and left out', async ([, settings, taskOf], context) => {
  needsRedis(context);
  const { url } = await startRedis();
  const repo = repository({
    tasks: ids(8).map((id) => taskOf(id)),
    settings: { ...settings, redis: `\${REDIS_URL}`, workers: 2, limits: { fault_wait: '5s', repairs: 0 } },
    env: { REDIS_URL: url },
  });
  repo.write({ '../bin/checker': '#!/bin/sh\nexec test "$@"\n' }, 0o755);
  await startWorker(repo, url, { machine: 'lacking' });
  repo.env.PATH += `:${repo.dir}/bin`;
  await startWorker(repo, url);
  const { stdout } = await repo.night();

  expect(await repo.states()).toEqual(all(ids(8), 'merged'));
  expect(repo.log.filter(({ outcome }) => outcome !== 'merged')).toEqual([]);
  expect(stdout).toMatch(/Workers left out.*\/1/is);
});

test('with no worker, an alert comes while the run still waits', async (context) => {
  needsRedis(context);
  const [{ url }, mailbox] = [await startRedis(), await startMailbox()];
  const settings = { redis: `\${REDIS_URL}`, notify: mailTo(mailbox) };
  const repo = repository({ tasks: ['a'], settings, env: { REDIS_URL: url } });
  const run = repo.nightjar('run');
  await until(() => mailbox.mails.length > 0);
  await startWorker(repo, url);
  await repo.morningAfter(run, [0]);

  expect(mailbox.mails[0].text).toContain('No worker is connected');
  expect(repo.story.at(-1)).toBe('a merged');
});

test('a test that hangs before any change costs one time-out and no agent', async () => {
  const repo = repository({ tasks: ['b'], agent: `cue called; ${honest}` });
  repo.tasks(task('a', { test: repo.script('cue ran; sleep 600'), limits: { check_time: '500ms' } }));
  await repo.night();

  expect(repo.story).toEqual(['a bad_task/test_hangs', 'b merged']);
  expect([repo.cues('ran').length, repo.cues('called')]).toEqual([1, ['b']]);
});

test('a change that hangs only in its clean run holds up nobody behind it', async () => {
  const repo = repository({
    tasks: ['a', 'b', 'c', 'd'],
    files: { '.gitignore': 'ignored\n' },
    agent: `if [ $NIGHTJAR_TASK = a ]; then touch ignored; else await hanging; fi; ${honest}`,
    settings: {
      workers: 4,
      limits: { failures: 1 },
      suite: '[ ! -e a.txt -o -e ignored ] || { cue hanging; await over; false; }',
    },
  });
  const run = repo.nightjar('run');
  await until(() => repo.log.length === 3);
  repo.cue('over');
  await repo.morningAfter(run, [0]);

  expect(repo.story.sort()).toEqual(['a failed/suite_failed', 'b merged', 'c merged', 'd merged']);
});

test('an agent or a test that fills the disk is set aside, and the space comes back', async (context) => {
  const repo = repository({
    tasks: ['agent', task('before', { test: 'cat /dev/zero > out' }), 'suite', ...ids(3)],
    agent: `[ $NIGHTJAR_TASK != agent ] || cat /dev/zero > out; ${honest}`,
    settings: { suite: '[ ! -e suite.txt ] || cat /dev/zero > out', limits: { failures: 1 } },
  });
  const cache = join(repo.home, '.cache');
  smallDisk(context, cache, '900m');
  await repo.night();

  const stopped = ['agent failed/oversized', 'before bad_task/test_cannot_run', 'suite failed/oversized'];
  expect(repo.story.sort()).toEqual([...stopped, ...ids(3).map((id) => `${id} merged`)]);
  const { bavail, blocks } = statfsSync(cache);
  expect(bavail / blocks).toBeGreaterThan(0.99);
});

test("a remote that refuses every push is tried once a task, and the server's words are mailed at once", async () => {
  const mailbox = await startMailbox();
  const repo = repository({
    tasks: ['a', 'b'],
    agent: `cue called; [ $NIGHTJAR_TASK = a ] || await told; ${honest}`,
    settings: { remote: 'origin', notify: mailTo(mailbox) },
  });
  withRemote(repo);
  const rule = `#!/bin/sh\n[ -e ${repo.stage}/open ] || { echo "GH006: Protected branch update failed"; exit 1; }\n`;
  repo.write({ '../remote.git/hooks/pre-receive': rule }, 0o755);
  const run = repo.nightjar('run');
  await until(() => mailbox.mails.length > 0);
  repo.cue('told');
  await repo.morningAfter(run, [1]);

  expect(repo.story).toEqual(['a fault/remote', 'b fault/remote']);
  for (const { text } of mailbox.mails) expect(text).toMatch(/GH006: Protected branch.*land: pull-request/s);
  expect(repo.git('show', 'nightjar/a:a.txt')).toBe('done');

  repo.cue('open');
  await repo.night();
  expect([await repo.states(), repo.cues('called')]).toEqual([all(['a', 'b'], 'merged'), ['a', 'b']]);
});

/** Does `meddle` while the second of three tasks is with its agent. */
async function inMidRun(repo, meddle) {
  const run = repo.nightjar('run');
  await until(() => repo.cues('second').length > 0 && repo.story.includes('a merged'));
  meddle();
  repo.cue('go');
  return run;
}
const threeTasks = { tasks: ['a', 'b', 'c'], agent: `[ $NIGHTJAR_TASK != b ] || { cue second; await go; }; ${honest}` };

test('the summary names the tasks that went away when the user checked out an older branch', async () => {
  const repo = repository(threeTasks);
  repo.git('branch', 'older');
  repo.git('add', 'tasks');
  repo.git('commit', '-qm', 'Queue three tasks');
  const { stdout } = await inMidRun(repo, () => repo.git('checkout', '--quiet', 'older'));

  expect(stdout).toMatch(/1 merged, 2 vanished.*went away during the run: b, c\./s);
});

test('after git clean has removed the logs, the summary still counts what landed', async () => {
  const repo = repository(threeTasks);
  const { stdout } = await inMidRun(repo, () => repo.git('clean', '-fdxq', 'logs'));

  expect(stdout).toContain('3 merged');
  expect((await repo.nightjar('summary')).stdout).toContain('3 merged');
});

test('after the repository is renamed, the summary counts what had landed', async () => {
  const repo = repository(threeTasks);
  const { stdout } = await inMidRun(repo, () => renameSync(repo.root, `${repo.root}-renamed`));

  expect(stdout).toMatch(/\b1 merged/);
});

test("a merge that the logs' full disk has no line for is counted from git", async (context) => {
  const repo = repository({ tasks: ['a'], settings: { remote: 'origin' } });
  withRemote(repo);
  smallDisk(context, join(repo.root, 'logs'), '520m');
  repo.write({ '../remote.git/hooks/post-receive': `#!/bin/sh\ncat /dev/zero > ${repo.root}/logs/filler\n` }, 0o755);
  const { stdout } = await repo.nightjar('run');

  expect(repo.log).toEqual([]);
  expect(stdout).toMatch(/\b1 merged.*The log has no line for this merge/s);
});

test('a pause ends on time although the clock is set back two hours', async () => {
  const repo = repository({
    tasks: ['a'],
    agent: `[ $NIGHTJAR_ATTEMPT != 1 ] || exit 75; ${honest}`,
    settings: { limits: { fault_wait: '2s' } },
    env: { NODE_OPTIONS: `--import=${new URL('../rig/clock.mjs', import.meta.url).href}` },
  });
  repo.env.TIME_IS_IN = join(repo.stage, 'time');
  const run = repo.nightjar('run');
  await until(() => repo.log.length > 0);
  writeFileSync(join(repo.stage, 'time.new'), String(Date.now() - 7_200_000));
  renameSync(join(repo.stage, 'time.new'), repo.env.TIME_IS_IN);
  await run;

  expect(repo.story).toEqual(['a fault/provider', 'a merged']);
});

test('a scheduled run that is started outside its hours does nothing', async () => {
  const repo = repository({ tasks: ['a'] });
  const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  const late = await repo.nightjar('run', '--from', inHours(-9), '--until', inHours(-1));
  expect([late.exitCode, repo.log]).toEqual([0, []]);
  expect(late.stdout).toContain('its hours are over');

  await repo.night('--from', inHours(-1), '--until', inHours(7));
  expect(repo.story).toEqual(['a merged']);
});
