import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { startMailbox } from '../rig/mailbox.ts';
import { needs } from '../rig/needs.ts';
import { honest, repository, until } from '../rig/night.ts';
import { needsRedis, redisPassword, startRedis, startWorker } from '../rig/redis.ts';

beforeEach((context) => needsRedis(context));

async function fleet({ settings = {}, ...story }) {
  const redis = await startRedis();
  const repo = repository({
    ...story,
    settings: { redis: `\${REDIS_URL}`, ...settings },
    env: { REDIS_URL: redis.url },
  });
  return { repo, redis, start: (options) => startWorker(repo, redis.url, options) };
}

/** The first attempt leaves half its work and its process id, and hangs. The next one finishes. */
const hangsOnce = `if [ $NIGHTJAR_ATTEMPT = 1 ]; then
  echo half > half.txt; echo $$ > "$STAGE/pid"; cue working; await go
fi; ${honest}`;

const breaksOrMends = 'if grep -q broken README.md; then sed -i /broken/d README.md; else echo broken >> README.md; fi';

function agentRuns(repo) {
  return existsSync(`/proc/${repo.cues('pid')[0]}/cwd`);
}

function jobsLeftOn({ home }) {
  return readdirSync(join(home, '.cache/nightjar/worker-1/jobs'));
}

test('Redis restarts empty under a running, a finishing and a waiting job, and each task lands once', async () => {
  const { repo, redis, start } = await fleet({
    tasks: ['a', 'b', 'c'],
    agent: `cue working; case $(head -1 "$STAGE/working") in $NIGHTJAR_TASK) await early;; *) await go;; esac; ${honest}`,
    settings: { workers: 3, limits: { fault_wait: '5s' }, suite: 'cue suite', workspace_suite: true },
  });
  const workers = await Promise.all([start(), start({ machine: 'two' })]);
  const run = repo.nightjar('run');
  await until(() => repo.cues('working').length === 2 && redis.ask('llen', 'nightjar:attempt:wait')[0] === '1');
  const shown = JSON.parse((await repo.nightjar('status', '--json')).stdout).workers;
  expect(shown).toMatchObject(Array(2).fill({ jobs: 1, running: [{ kind: 'attempt' }] }));
  expect((await repo.nightjar('status')).stdout).toMatch(
    /Workers:\n\S+\/1 .* 1\/1 attempts {2}0\/1 clean runs {2}\d+T/,
  );

  await redis.kill();
  const suites = repo.cues('suite').length;
  repo.cue('early');
  await until(() => repo.cues('suite').length > suites);
  const down = await repo.nightjar('status', '--json');
  expect([down.exitCode, JSON.parse(down.stdout).workers]).toEqual([0, null]);
  expect(down.stderr).toContain('cannot be reached');
  await redis.start();
  repo.cue('go');

  const { all } = await repo.morningAfter(run, [0]);
  expect(repo.story.sort()).toEqual(['a', 'b', 'c'].flatMap((id) => [`${id} fault/worker_lost`, `${id} merged`]));
  for (const worker of workers) worker.kill('SIGINT');
  expect(await Promise.all(workers.map((worker) => worker.exitCode()))).toEqual([0, 0]);
  expect(redis.keysWithoutExpiry()).toEqual([]);
  expect([all, down.all, ...workers.map(({ output }) => output)].join()).not.toContain(redisPassword);
});

test('a failed clean run goes back to the same job, which has made room for another meanwhile', async () => {
  const { repo, start } = await fleet({
    tasks: ['a', 'b'],
    agent: `cue $NIGHTJAR_TASK; ${honest}
      test $NIGHTJAR_TASK = b || ${breaksOrMends}`,
    settings: { workers: 1, suite: 'if grep -q broken README.md; then await b; echo It is broken.; false; fi' },
  });
  await start();
  await repo.night();
  expect(repo.log.map(({ task, outcome, rounds }) => `${task} ${outcome} ${rounds}`).sort()).toEqual([
    'a merged 2',
    'b merged 1',
  ]);
  expect(
    repo.evidence(
      repo.log.find(({ task }) => task === 'a'),
      'prompt-2.md',
    ),
  ).toContain('It is broken.');
});

test('a worker that is stopped during a clean run which then fails costs the task nothing', async () => {
  const { repo, start } = await fleet({
    tasks: ['a'],
    agent: `${honest}; ${breaksOrMends}`,
    settings: { suite: 'if grep -q broken README.md; then cue checking; await go; false; fi' },
  });
  const first = await start();
  const run = repo.nightjar('run');
  await repo.await('checking');
  await start({ machine: 'two' });
  first.kill('SIGINT');
  await until(() => /-a-1: done/.test(first.output));
  repo.cue('go');
  await repo.morningAfter(run, [0]);
  expect([repo.story[0], repo.story.at(-1)]).toEqual(['a fault/worker_lost', 'a merged']);
  expect(repo.log.filter(({ outcome }) => outcome === 'failed')).toEqual([]);
});

test('a killed worker starts again, ends its agent and says where the half-done work is', async () => {
  const { repo, start } = await fleet({ tasks: ['a'], agent: hangsOnce });
  const killed = await start();
  const run = repo.nightjar('run');
  await repo.await('working');
  killed.kill('SIGKILL');
  await killed.exitCode();
  const worker = await start();

  await repo.morningAfter(run, [0]);
  expect(repo.story).toEqual(['a fault/worker_lost', 'a merged']);
  const [, ref, store] = /never handed over\. Its work is (\S+) in (\S+)\./.exec(worker.output);
  expect(repo.git('--git-dir', store, 'show', `${ref}:half.txt`)).toBe('half');
  expect(agentRuns(repo)).toBe(false);
  await until(() => jobsLeftOn(worker).length === 0);
});

test('a worker is killed for good during the first run, and another lands its work with no agent', async () => {
  const { repo, start } = await fleet({
    tasks: ['a'],
    agent: `cue working; ${honest}`,
    settings: { suite: 'if [ -e a.txt ] && [ ! -e "$STAGE/checking" ]; then cue checking; await go; fi' },
  });
  const killed = await start();
  const run = repo.nightjar('run');
  let output = '';
  run.all.on('data', (text) => (output += text));
  await until(() => output.includes('testing the change') && repo.cues('checking').length > 0);
  killed.kill('SIGKILL');
  repo.cue('go');
  await start({ machine: 'two' });

  await repo.morningAfter(run, [0]);
  expect(repo.story).toEqual(['a fault/worker_lost', 'a merged']);
  expect(repo.cues('working')).toEqual(['a']);
});

test('a frozen worker comes back after its job was given up: it stops it, and its result is ignored', async () => {
  const { repo, start } = await fleet({
    tasks: ['a'],
    agent: `if [ $NIGHTJAR_ATTEMPT != 1 ]; then cue again; await finish; fi; ${hangsOnce}`,
  });
  const frozen = await start();
  const run = repo.nightjar('run');
  await repo.await('working');
  frozen.kill('SIGSTOP');
  await start({ machine: 'two' });
  await repo.await('again');
  frozen.kill('SIGCONT');
  await frozen.says('dropped. The scheduler has given the job up. Its work is refs/work/');
  expect(agentRuns(repo)).toBe(false);
  repo.cue('finish');

  const { all } = await repo.morningAfter(run, [0]);
  expect(all).toContain('is silent');
  expect(repo.story).toEqual(['a fault/worker_lost', 'a merged']);
  expect(repo.git('ls-tree', '--name-only', 'main')).toBe('README.md\na.txt');
});

test('the agent of a killed run is stopped, and the next run does the task', async () => {
  const { repo, start } = await fleet({ tasks: ['a'], agent: hangsOnce });
  const worker = await start();
  const run = repo.nightjar('run');
  await repo.await('working');
  run.kill('SIGKILL');
  await worker.says('dropped.');
  expect(agentRuns(repo)).toBe(false);
  await repo.night();
  expect(repo.story).toEqual(['a fault/interrupted', 'a merged']);
});

test('at Ctrl-C a worker finishes its job, and at SIGTERM it hands over the work so far', async () => {
  const { repo, start } = await fleet({
    tasks: ['a'],
    agent: `if [ $NIGHTJAR_ATTEMPT != 1 ]; then cue again; await finish; fi; ${hangsOnce}`,
  });
  const first = await start();
  const run = repo.nightjar('run');
  await repo.await('working');
  const second = await start({ machine: 'two' });
  first.kill('SIGTERM');
  expect([await first.exitCode(), jobsLeftOn(first)]).toEqual([0, []]);
  await repo.await('again');
  await start();
  second.kill('SIGINT');
  await second.says('Finishing');
  repo.cue('finish');

  await repo.morningAfter(run, [0]);
  expect(await second.exitCode()).toBe(0);
  expect(repo.story).toEqual(['a fault/worker_lost', 'a merged']);
  expect(repo.git('show', 'main:half.txt')).toBe('half');
});

test('a worker without a usable URL says so, and does not show it', async () => {
  const repo = repository();
  const [missing, wrong] = await Promise.all([repo.nightjar('worker'), repo.nightjar('worker', '--redis', 'hunter2')]);
  expect([missing.exitCode, wrong.exitCode]).toEqual([2, 2]);
  expect(missing.stderr).toContain('set REDIS_URL');
  expect(wrong.stderr).toMatch(/^--redis is not a Redis URL/);
  expect(wrong.stderr).not.toContain('hunter2');
});

test('a worker inside a repository serves the Redis of its nightjar.yaml', async () => {
  const { url } = await startRedis();
  const repo = repository({ tasks: ['a'], settings: { redis: `\${QUEUE}` } });
  const unset = await repo.nightjar('worker');
  expect([unset.exitCode, unset.stderr]).toEqual([2, expect.stringContaining('needs QUEUE in the environment')]);
  repo.env.QUEUE = url;
  await startWorker(repo, '', { args: ['-C', repo.root] });
  await repo.night();
  expect(repo.story).toEqual(['a merged']);
});

test('a wrong password is refused at the start by a run and by a worker, and the run sends its summary', async () => {
  const [{ url }, mailbox] = [await startRedis(), await startMailbox()];
  const repo = repository({
    tasks: ['a'],
    settings: { redis: `\${REDIS_URL}`, notify: { email: { to: 'me@example.com', smtp: mailbox.url } } },
    env: { REDIS_URL: url.replace(redisPassword, 'wrong-password') },
  });
  for (const { exitCode, stderr } of await Promise.all([repo.nightjar('run'), repo.nightjar('worker')])) {
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/WRONGPASS.*Correct the password/)]);
    expect(stderr).not.toContain('wrong-password');
  }
  expect(mailbox.mails).toMatchObject([{ text: expect.stringContaining('WRONGPASS') }]);
  expect(repo.story).toEqual([]);
});

test('with no worker the user is alerted at the third fault, and the run goes on when one starts', async () => {
  const mailbox = await startMailbox();
  const notify = { email: { to: 'me@example.com', smtp: mailbox.url } };
  const { repo, start } = await fleet({ tasks: ['a'], settings: { notify, limits: { outage: '1h' } } });
  const run = repo.nightjar('run');
  await until(() => mailbox.mails.length > 0);
  expect(mailbox.mails[0].text).toContain('No worker is connected');
  expect(repo.story).toEqual(Array(3).fill('a fault/worker_lost'));
  await start();
  await repo.morningAfter(run, [0]);
  expect(repo.story.at(-1)).toBe('a merged');
});

test('doctor tries Redis and its workers, in place of a sandbox here', async (context) => {
  needsRedis(context);
  const { url } = await startRedis();
  const repo = repository({ settings: { redis: url } });
  const row = async () =>
    JSON.parse((await repo.nightjar('doctor', '--json')).stdout).parts.find(({ part }) => part === 'redis');

  expect(await row()).toMatchObject({ state: 'problem', detail: expect.stringContaining('nightjar worker') });
  await startWorker(repo, url);
  expect(await row()).toMatchObject({ state: 'ok' });
});

test("a worker on the repository's machine hides the checkout, and its own key stays out of the logs", async (context) => {
  needs(context, 'bubblewrap');
  const { url } = await startRedis();
  const repo = repository({ tasks: ['a'] });
  const sandbox = { kind: 'bubblewrap', mounts: [repo.dir] };
  repo.configure(
    { redis: url, sandbox, limits: { failures: 1, repairs: 0 } },
    `ls ${repo.dir} ${repo.root}; echo $MADE_UP_KEY > a.txt`,
  );
  await startWorker(repo, url);
  delete repo.env.MADE_UP_KEY;
  await repo.night();

  expect(repo.story).toEqual(['a failed/secret']);
  expect(repo.git('ls-tree', '--name-only', 'nightjar/a')).toBe('README.md');
  expect(repo.evidence(repo.log[0], 'transcript.log')).not.toContain('README');
});
