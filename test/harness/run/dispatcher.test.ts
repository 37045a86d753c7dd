// What holds for every dispatcher, and then what holds through Redis alone.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Queue, Worker } from 'bullmq';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { copyToPublicStore } from '../../../harness/land/public-store.ts';
import { RedisDispatcher } from '../../../harness/redis/redis-dispatcher.ts';
import { Git } from '../../../workers/git/git.ts';
import { Stores } from '../../../workers/git/stores.ts';
import { commitTree, overlay } from '../../../workers/git/trees.ts';
import { inProcess } from '../../../workers/jobs/in-process.ts';
import { Fault, Halt } from '../../../workers/protocol/faults.ts';
import { version } from '../../../workers/redis/messages.ts';
import { pingRedis } from '../../../workers/redis/presence.ts';
import { serve } from '../../../workers/redis/serve.ts';
import { prepareSandboxes } from '../../../workers/sandbox/open.ts';
import { needs } from '../../rig/needs.ts';
import { repository, until } from '../../rig/night.ts';
import { needsRedis, redisPassword, startRedis } from '../../rig/redis.ts';

const never = new AbortController().signal;
const limits = {
  repairs: 1,
  agent_time: 150_000,
  idle_time: 150_000,
  provider_wait: 200,
  check_time: 150_000,
  attempt_tokens: 1000,
};
const stopped = { reason: 'stopped', message: 'Time is up.' };

/** A repository with the scheduler's stores, and jobs on its tip. */
function home(kind = 'none') {
  const repo = repository();
  const stores = new Stores(join(repo.dir, 'stores'));
  const sandbox = { kind, network: 'limited', docker_network: 'bridge', env: [], mounts: [] };
  let serial = 0;
  const basics = async () => {
    const base = repo.git('rev-parse', 'HEAD');
    const git = new Git(repo.root, repo.env);
    await copyToPublicStore({ git, stores, root: repo.root, commonDir: join(repo.root, '.git') }, base);
    serial += 1;
    return { id: `job-${serial}`, attemptId: `job-${serial}`, base, sandbox, limits, suite: 'true', secrets: [] };
  };
  const evidence = (id) => join(repo.dir, 'evidence', id);
  return {
    ...{ repo, stores, sandbox, evidence },
    read: (job, name) => readFileSync(join(evidence(job.attemptId), name), 'utf8'),
    /** A commit on the tip that only the private store has. */
    async commitWith(path, text) {
      const { base } = await basics();
      const id = await stores.private.text(['hash-object', '-w', '--stdin'], { input: text });
      const tree = await overlay(stores, base, [{ mode: '100644', id, path }]);
      return { tree, commit: await commitTree(stores.private, tree, base, path), blob: id };
    },
    async attemptJob(agent, more = {}) {
      const job = await basics();
      return {
        ...job,
        task: {
          id: 'a',
          spec: 'Create a.txt.',
          test: 'test -e a.txt',
          given: [],
          may_change: [],
        },
        ...{
          ignore: [],
          prompt: 'Create a.txt.',
          variables: { NIGHTJAR_TASK: 'a' },
          spent: { tokens: null, cost: null },
          scoreSuite: true,
        },
        before: { testMustFail: true, listFailures: false },
        checks: [
          { check: 'guards', protect: [], ratchets: [] },
          { check: 'tests', suite: true },
        ],
        agent: { kind: 'command', name: 'scripted', command: repo.script(agent) },
        start: { commit: job.base, tree: repo.git('rev-parse', 'HEAD^{tree}') },
        ...more,
      };
    },
    async verifyJob(suite, more = {}) {
      const job = await basics();
      return { ...job, does: 'test', commit: job.base, suite: repo.script(suite), label: 'clean-run-1', ...more };
    },
  };
}

function worker(url, cache, jobs = 1) {
  const now = new AbortController();
  const served = serve({ url, jobs, cache, maskedPaths: [], finish: never, now: now.signal, say: () => {} });
  onTestFinished(() => {
    now.abort(new Fault('worker_lost', 'The test is over.'));
    return served;
  });
}

function scheduler(at, url, terms = {}) {
  const said = [];
  const dispatcher = new RedisDispatcher(at, {
    ...{ url, timeout: 120_000, longestWait: 150_000, maskedPaths: [], say: (line) => said.push(line) },
    ...terms,
  });
  onTestFinished(() => dispatcher.close());
  return Object.assign(dispatcher, { said });
}

const dispatchers = {
  'in process': async (at) => {
    const host = { spec: at.sandbox, stateDir: at.stores.dir, maskedPaths: [], say: () => {}, signal: never };
    const sandboxes = await prepareSandboxes(host);
    return inProcess({ ...at, sandboxes: async () => sandboxes });
  },
  'through Redis': async (at) => {
    const { url } = await startRedis();
    worker(url, join(at.repo.dir, 'cache'));
    return scheduler(at, url);
  },
};

describe.each(Object.keys(dispatchers))('%s', (name) => {
  const open = dispatchers[name];
  if (name === 'through Redis') beforeEach((context) => needsRedis(context));

  test('an attempt brings back its work, its evidence and its progress in order', async () => {
    const at = home();
    const agent =
      'echo "round $NIGHTJAR_ROUND"; if [ $NIGHTJAR_ROUND = 1 ]; then echo x > b.txt; else cp given a.txt; fi';
    const start = await at.commitWith('given', 'a given file\n');
    const job = await at.attemptJob(agent, { start });
    const seen = [];
    const result = await (await open(at)).attempt(job, { signal: never, onProgress: ({ phase }) => seen.push(phase) });

    expect(result.outcome).toBeUndefined();
    expect(result.rounds).toBe(2);
    expect(seen.filter(Boolean)).toEqual(['agent', 'first_run', 'agent', 'first_run']);
    expect(await at.stores.private.text(['show', `${result.work}:a.txt`])).toBe('a given file');
    expect(at.stores.workOf(job.id)).toBe(result.work);
    expect(await at.stores.public.succeeds(['cat-file', '-e', result.work])).toBe(false);
    expect(at.read(job, 'transcript.log')).toBe('round 1\nround 2\n');
    expect(at.read(job, 'first-run-2.log')).toContain('suite passed');
  });

  test("a step's evidence goes into a folder of its own among the attempt's", async () => {
    const at = home();
    const job = await at.attemptJob('echo said; echo x > a.txt', { attemptId: 'attempt/step-2' });
    const { work } = await (await open(at)).attempt(job, { signal: never });
    expect(await at.stores.private.text(['show', `${work}:a.txt`])).toBe('x');
    expect(at.stores.workOf(job.id)).toBe(work);
    expect([readdirSync(at.evidence('attempt')), at.read(job, 'transcript.log')]).toEqual([['step-2'], 'said\n']);
  });

  test('a step is scored against the steps before it, whose cost stands even if it is stopped', async () => {
    const at = home();
    const spent = { tokens: { input: 9, output: 1, cache_read: 0, cache_write: 0 }, cost: 2 };
    const from = await at.commitWith('one', 'x');
    const job = await at.attemptJob('true', {
      carried: { ...(await at.commitWith('half', 'x')), conflicts: [], state: 'unfinished' },
      ...{ spent, buildsOn: from, scoreSuite: false },
    });
    const dispatcher = await open(at);
    expect(await dispatcher.attempt(job, { signal: never })).toMatchObject({ credit: { fixed: 0 }, spend: spent });
    expect(at.read(job, 'score.log')).toContain(`checking ${from.commit}`);

    const signal = AbortSignal.abort(new Halt(stopped));
    expect(await dispatcher.attempt(job, { signal })).toMatchObject({ outcome: stopped, spend: spent });
  });

  test('carried work arrives, and large work and output come back whole', async () => {
    const at = home();
    const large = randomBytes(700_000).toString('base64');
    const carried = { ...(await at.commitWith('large', large)), conflicts: [], state: 'cut_off' };
    const job = await at.attemptJob('tr a-z A-Z < large > a.txt; seq 200000', { carried });
    const { work, outcome } = await (await open(at)).attempt(job, { signal: never });
    expect(outcome).toBeUndefined();
    expect((await at.stores.private.text(['show', `${work}:a.txt`])) === large.toUpperCase()).toBe(true);
    expect(at.read(job, 'transcript.log').split('\n')).toHaveLength(200_001);
  });

  test('a check says whether that very commit passes, as the target moves on and is rewritten', async () => {
    const at = home();
    const dispatcher = await open(at);
    const check = async (suite, more) => {
      const job = await at.verifyJob(suite, more);
      return { ...(await dispatcher.verify(job, { signal: never })), log: at.read(job, 'clean-run-1.log') };
    };
    const { commit } = await at.commitWith('new', 'x');
    expect((await check('test -e new', { commit })).log).toContain(`${commit} passed`);
    expect((await check('test -e new || { echo missing; exit 3; }')).failure).toMatchObject({
      check: 'suite',
      end: { kind: 'exit', code: 3 },
      excerpt: expect.stringContaining('missing'),
    });
    at.repo.commit({ second: '' });
    expect((await check('test -e second && git fsck')).failure).toBeUndefined();
    at.repo.git('reset', '--hard', 'HEAD^');
    at.repo.commit({ other: '' });
    expect((await check('test -e other && test ! -e second && git fsck')).failure).toBeUndefined();
  });

  test('a shallow clone with a submodule can be checked out', async () => {
    const [at, library] = [home(), repository({ files: { 'lib.txt': 'one\n' } })];
    const { repo } = at;
    repo.git('submodule', 'add', library.root, 'lib');
    repo.commit({ second: '' });
    repo.git('clone', '--depth=1', '--recurse-submodules', `file://${repo.root}`, join(repo.dir, 'shallow'));
    repo.root = join(repo.dir, 'shallow');
    const dispatcher = await open(at);
    const check = async (suite) => (await dispatcher.verify(await at.verifyJob(suite), { signal: never })).failure;
    expect(await check('grep one lib/lib.txt && test "$(git rev-list --count HEAD)" = 1')).toBeUndefined();

    library.commit({ 'lib.txt': 'two\n' });
    repo.git('-C', 'lib', 'pull', 'origin', 'main');
    repo.git('commit', '-m', 'Update the library', 'lib');
    expect(await check('grep two lib/lib.txt && test "$(git rev-list --count HEAD)" = 2')).toBeUndefined();
  });

  test('an aborted attempt returns the work so far, and an aborted check rejects with the reason', async () => {
    const at = home();
    const dispatcher = await open(at);
    const abort = new AbortController();
    const job = await at.attemptJob('echo half > half.txt; cue working; await never');
    const attempt = dispatcher.attempt(job, abort);
    expect(await Promise.race([attempt, at.repo.await('working')])).toBeUndefined();
    // The only slot for attempts is taken, and the check starts all the same.
    const check = dispatcher.verify(await at.verifyJob('cue checking; await never'), abort).catch((error) => error);
    await at.repo.await('checking');
    abort.abort(new Halt(stopped));

    const result = await attempt;
    expect(result).toMatchObject({ outcome: { reason: 'stopped', message: 'Time is up.' }, rounds: 1 });
    expect(await at.stores.private.text(['show', `${result.work}:half.txt`])).toBe('half');
    expect(await check).toBe(abort.signal.reason);
    const late = await dispatcher.attempt(await at.attemptJob('cue late'), abort);
    expect([late.outcome.reason, at.repo.cues('late')]).toEqual(['stopped', []]);
  });

  test('a fault ends an attempt and rejects a check', async () => {
    const at = home();
    const dispatcher = await open(at);
    const result = await dispatcher.attempt(await at.attemptJob('exit 75'), { signal: never });
    expect(result.outcome).toMatchObject({ reason: 'provider' });
    const missing = await at.verifyJob('true', { commit: 'f'.repeat(40) });
    await expect(dispatcher.verify(missing, { signal: never })).rejects.toBeInstanceOf(Fault);
  });

  test('an agent cannot read the hidden test that a check has just run', async (context) => {
    needs(context, 'bubblewrap');
    const at = home('bubblewrap');
    const dispatcher = await open(at);
    const { commit, blob } = await at.commitWith('hidden.txt', 'the hidden answer\n');
    const check = await at.verifyJob('grep answer hidden.txt', { commit });
    expect((await dispatcher.verify(check, { signal: never })).failure).toBeUndefined();
    const job = await at.attemptJob(
      `git cat-file --batch-all-objects --batch-check > a.txt; find ${at.repo.dir} -name private.git >> a.txt`,
    );
    const { work } = await dispatcher.attempt(job, { signal: never });
    const visible = await at.stores.private.text(['show', `${work}:a.txt`]);
    expect(visible).toContain(job.base);
    expect(visible).not.toMatch(new RegExp(`${blob}|${commit}|private`));
  });
});

describe('Redis', () => {
  beforeEach((context) => needsRedis(context));

  test('two repositories share a worker, which fetches each history once and leaves Redis clean', async () => {
    const redis = await startRedis();
    const [one, two] = [home(), home()];
    one.repo.commit({ one: randomBytes(400_000).toString('hex') });
    two.repo.commit({ two: '' });
    worker(redis.url, join(one.repo.dir, 'cache'), 2);
    const [first, second] = [scheduler(one, redis.url), scheduler(two, redis.url)];
    const jobs = [await one.verifyJob('test -e one'), await one.verifyJob('true'), await two.verifyJob('test -e two')];
    const results = await Promise.all([first, first, second].map((to, at) => to.verify(jobs[at], { signal: never })));
    one.repo.commit({ later: '' });
    results.push(await first.verify(await one.verifyJob('test -e later'), { signal: never }));

    expect(results.map(({ failure }) => failure)).toEqual([undefined, undefined, undefined, undefined]);
    expect(results.map((result) => result.worker)).toEqual(Array(4).fill(`${hostname()}/1`));
    expect(readdirSync(join(one.repo.dir, 'cache/worker-1/repositories'))).toHaveLength(2);
    // The large file is about 450 kB in a pack.
    const received = Number(/total_net_input_bytes:(\d+)/.exec(redis.ask('info', 'stats').join('\n'))[1]);
    expect(received).toBeGreaterThan(400_000);
    expect(received).toBeLessThan(850_000);
    await until(() => redis.ask('keys', '*job-*').length === 0 && redis.keysWithoutExpiry().length === 0);
  });

  test('with no worker, and with no Redis, a job says why it waits and then ends in a fault', async () => {
    const [redis, at] = [await startRedis(), home()];
    const dispatcher = scheduler(at, redis.url, { timeout: 3000 });
    const { outcome } = await dispatcher.attempt(await at.attemptJob('true'), { signal: never });
    expect(outcome).toMatchObject({ reason: 'worker_lost' });
    expect(outcome.message).toContain('No worker is connected');
    await until(() => redis.ask('keys', '*job-*').length === 0);
    expect(redis.keysWithoutExpiry()).toEqual([]);

    await redis.kill();
    const fault = await dispatcher.verify(await at.verifyJob('true'), { signal: never }).catch((error) => error);
    expect(fault.outcome).toMatchObject({
      reason: 'worker_lost',
      message: expect.stringContaining('cannot be reached'),
    });
    expect(dispatcher.said.join('\n')).toMatch(/No worker is connected.*\n.*cannot be reached.*Jobs wait up to 3s/);
    expect(dispatcher.said.join('\n')).not.toContain(redisPassword);
  });

  test('a job waits for a busy worker only so long', async () => {
    const [redis, at] = [await startRedis(), home()];
    worker(redis.url, join(at.repo.dir, 'cache'));
    const first = scheduler(at, redis.url).verify(await at.verifyJob('cue busy; await go'), { signal: never });
    await at.repo.await('busy');
    const second = scheduler(at, redis.url, { longestWait: 200 }).verify(await at.verifyJob('true'), { signal: never });
    await expect(second).rejects.toThrow('Every worker is busy.');
    at.repo.cue('go');
    expect((await first).failure).toBeUndefined();
  });

  test('a job that a worker cannot read, or whose sandbox it lacks, is a fault that says so', async () => {
    const [redis, at] = [await startRedis(), home()];
    worker(redis.url, join(at.repo.dir, 'cache'));
    const dispatcher = scheduler(at, redis.url);
    const strange = await dispatcher.attempt(await at.attemptJob('true', { checks: 'all' }), { signal: never });
    expect(strange.outcome).toMatchObject({ reason: 'internal', message: expect.stringContaining('the same version') });
    const sandbox = { ...at.sandbox, kind: 'bubblewrap', mounts: [join(at.repo.dir, 'absent')] };
    const unfit = await dispatcher.attempt(await at.attemptJob('true', { sandbox }), { signal: never });
    expect(unfit.outcome).toMatchObject({ reason: 'sandbox', message: expect.stringContaining('absent') });
  });

  test('repeated progress counts once, and what was spent stands when the result cannot be read', async () => {
    const [redis, at] = [await startRedis(), home()];
    const spend = { tokens: null, cost: 0.5 };
    const report = async (job) => {
      await job.updateProgress({ number: 1, message: { kind: 'started', worker: 'odd/1', id: 'odd' } });
      for (const _ of [1, 2])
        await job.updateProgress({ number: 2, message: { kind: 'progress', progress: { spend } } });
    };
    const odd = new Worker('attempt', report, { connection: { url: redis.url }, prefix: 'nightjar' });
    onTestFinished(() => odd.close());
    const seen = [];
    const control = { signal: never, onProgress: (progress) => seen.push(progress) };
    const result = await scheduler(at, redis.url).attempt(await at.attemptJob('true'), control);
    expect(seen).toEqual([{ spend }]);
    expect(result).toMatchObject({ spend, worker: 'odd/1', outcome: { reason: 'internal' } });
  });

  test('a job from another version is a fault that names both, and no agent starts', async () => {
    const [redis, at] = [await startRedis(), home()];
    const queue = new Queue('attempt', { connection: { url: redis.url }, prefix: 'nightjar' });
    onTestFinished(() => queue.close());
    const result = scheduler(at, redis.url).attempt(await at.attemptJob('cue working'), { signal: never });
    await until(() => redis.ask('llen', 'nightjar:attempt:wait')[0] === '1');
    const [job] = await queue.getWaiting();
    await job.updateData({ ...job.data, version: '0.0.1' });
    worker(redis.url, join(at.repo.dir, 'cache'));
    expect((await result).outcome.message).toContain(`/1 runs nightjar ${version}, and the run has 0.0.1`);
    expect(at.repo.cues('working')).toEqual([]);
  });

  test('a job goes on when its connections break and Redis keeps its data', async () => {
    const [redis, at] = [await startRedis(), home()];
    worker(redis.url, join(at.repo.dir, 'cache'));
    const job = await at.attemptJob('cue working; await go; echo x > a.txt');
    const result = scheduler(at, redis.url).attempt(job, { signal: never });
    await at.repo.await('working');
    for (const type of ['normal', 'pubsub']) redis.ask('client', 'kill', 'type', type);
    at.repo.cue('go');
    const { outcome, work } = await result;
    expect([outcome, await at.stores.private.text(['show', `${work}:a.txt`])]).toEqual([undefined, 'x']);
  });

  test('a ping names a wrong password or a frozen server, and shows no password', async () => {
    const redis = await startRedis();
    expect(await pingRedis(redis.url)).toEqual({ workers: [] });
    const { problem } = await pingRedis(redis.url.replace(redisPassword, 'wrong-password'));
    expect(problem).toContain('WRONGPASS');
    expect(problem).not.toContain('wrong-password');
    redis.freeze();
    expect((await pingRedis(redis.url)).problem).toContain('cannot be reached (no answer)');
  });
});
