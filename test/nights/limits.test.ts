import { existsSync, readdirSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { readRecords, secret } from '../rig/audit.ts';
import { appointment, limitsWaitFor } from '../rig/clock.ts';
import { needs } from '../rig/needs.ts';
import { honest, repository, task, until } from '../rig/night.ts';

const once = { failures: 1, repairs: 0 };

test('an agent that finishes and never exits is ended with all it started, and its work is checked', async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { limits: { idle_time: '500ms' } },
    agent: `cat; cat; ${honest}; setsid sleep 600 & cue finished; sleep 600`,
  });
  limitsWaitFor(repo, 'finished');
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
});

test('agent_time ends an agent that chatters on, and check_time a test that hangs', async () => {
  const repo = repository({
    settings: { limits: once },
    tasks: [
      task('a', { limits: { agent_time: '300ms' } }),
      task('b', { test: 'test -e b.txt && sleep 600', limits: { check_time: '3s' } }),
    ],
    agent: `[ $NIGHTJAR_TASK = b ] || while :; do echo thinking; sleep 0.1; done; ${honest}`,
  });
  await repo.night();

  expect(repo.story).toEqual(['a failed/timeout', 'b failed/test_failed']);
  expect(repo.log[1].detail).toContain('limits.check_time');
});

test('time asleep counts toward no limit', async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { limits: { ...once, agent_time: '5s' } },
    agent: `cue began; await woke; sleep 0.5; ${honest}`,
  });
  const run = repo.nightjar('run');
  await repo.await('began');
  run.kill('SIGSTOP');
  await sleep(6000);
  process.kill(run.pid, 'SIGCONT');
  repo.cue('woke');
  await repo.morningAfter(run);

  expect(repo.story).toEqual(['a merged']);
});

test('sleep is held off for as long as the run lasts', async () => {
  const repo = repository({ tasks: ['a'], agent: `await held; ${honest}` });
  const inhibitor = `#!/bin/sh\ntouch ${repo.stage}/held; cat; touch ${repo.stage}/released\n`;
  repo.write({ '../bin/systemd-inhibit': inhibitor, '../bin/caffeinate': inhibitor }, 0o755);
  repo.env.PATH = `${repo.dir}/bin:${repo.env.PATH}`;
  await repo.night();

  expect(existsSync(`${repo.stage}/released`)).toBe(true);
});

async function spendthrift(more = { price: { input: 1000, output: 0 } }) {
  const model = await startScriptedModel(({ turns }) => ({
    calls: [{ name: 'write', arguments: { path: `note-${turns}`, content: 'x' } }],
    usage: { input: 1000, output: 0 },
  }));
  onTestFinished(model.close);
  return { own: { provider: 'openai', model: 'unlisted', base_url: model.url, key_env: 'MADE_UP_KEY', ...more } };
}

test('attempt_tokens and attempt_cost end an attempt, and run_cost the run', async () => {
  const repo = repository({
    settings: { agents: await spendthrift(), limits: { ...once, run_cost: 7 } },
    tasks: [task('a', { limits: { attempt_tokens: 2000 } }), task('b', { limits: { attempt_cost: 3 } }), 'c', 'd'],
  });
  expect((await repo.night()).exitCode).toBe(0);

  expect(repo.story).toEqual(['a failed/budget', 'b failed/budget', 'c superseded/stopped']);
  expect(repo.log.map(({ cost }) => cost)).toEqual([2, 3, 2]);
});

test('a cost limit on a model with no price is refused at the start', async () => {
  const repo = repository({ tasks: ['a'], settings: { agents: await spendthrift({}), limits: { run_cost: 7 } } });
  const { stderr } = await repo.morningAfter(repo.nightjar('run'), [2]);

  expect(stderr).toMatch(/price of unlisted is not known/);
});

test('--until stops the run at that time', async () => {
  const repo = repository({ tasks: ['a', 'b'], agent: 'cue began; sleep 600' });
  const { at, timeOfDay, approach } = appointment(repo);
  const run = repo.nightjar('run', '--until', timeOfDay);
  await repo.await('began');
  approach();
  const { exitCode, stdout } = await repo.morningAfter(run);

  expect(exitCode).toBe(0);
  expect(stdout).toContain('reached its end time');
  expect(repo.story).toEqual(['a superseded/stopped']);
  expect(Date.parse(readRecords(`${repo.root}/logs/journal.jsonl`).at(-1).at)).toBeGreaterThanOrEqual(at);
});

test('Ctrl-C finishes what is running and starts nothing more', async () => {
  const repo = repository({ tasks: ['a', 'b'], agent: `cue began; await pressed; ${honest}` });
  const run = repo.nightjar('run');
  await repo.await('began');
  await press(run, 'Finishing what is running');
  repo.cue('pressed');

  expect((await repo.morningAfter(run)).exitCode).toBe(0);
  expect(repo.story).toEqual(['a merged']);
});

test.each([
  ['a second Ctrl-C', (run) => press(run, 'Finishing').then(() => run.kill('SIGINT')), 'a superseded/stopped', 0],
  ['SIGTERM', (run) => process.kill(run.pid, 'SIGTERM'), 'a fault/interrupted', 1],
])(
  '%s stops the run now, with a summary, and the next run goes on from its work',
  async (_name, stop, line, exitCode) => {
    const repo = repository({
      tasks: ['a'],
      agent: `if [ -e half ]; then ${honest}; else touch half; cue began; sleep 600; fi`,
    });
    const run = repo.nightjar('run');
    await repo.await('began');
    await stop(run);
    expect((await repo.morningAfter(run)).exitCode).toBe(exitCode);
    await repo.night();

    expect(repo.story).toEqual([line, 'a merged']);
  },
);

async function press(run, answer) {
  let heard = '';
  run.stdout.on('data', (chunk) => {
    heard += chunk;
  });
  run.kill('SIGINT');
  await until(() => heard.includes(answer));
}

test('a spec of 200 kB reaches the agent whole', async () => {
  const repo = repository({
    tasks: [task('a', { spec: `${'A long spec. '.repeat(16_000)}The end.` })],
    agent: `grep -q "The end." && ${honest}`,
  });
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
});

test('runaway output is capped, and a key that is echoed is redacted everywhere', async () => {
  const repo = repository({
    settings: { limits: { failures: 1, repairs: 1 } },
    tasks: [task('a', { test: 'yes | head -c 30000000; cat leak; false' })],
    agent: 'echo "key $MADE_UP_KEY" | tee leak',
  });
  const { all } = await repo.night();

  const [line] = repo.log;
  expect(statSync(`${repo.root}/logs/attempts/${line.id}/before.log`).size).toBeLessThan(10_000_000);
  expect(repo.evidence(line, 'transcript.log')).toMatch(/key \S*redacted/i);
  expect(all).not.toContain(secret);
});

test('below the floor of free space the run pauses and says so', async (context) => {
  needs(context, 'bubblewrap');
  const repo = repository({ tasks: ['a'], settings: { limits: { outage: '200ms' } } });
  const smallDisk = ['--dev-bind', '/', '/', '--size', '50000000', '--tmpfs', `${repo.home}/.cache`];
  const run = execa('bwrap', [...smallDisk, process.execPath, repo.cli, 'run'], {
    cwd: repo.root,
    env: repo.env,
    extendEnv: false,
    reject: false,
    all: true,
  });
  const { exitCode, stdout } = await repo.morningAfter(run);

  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/Only \d+ MB are free[\s\S]*All work pauses/);
  expect(new Set(repo.story)).toEqual(new Set(['a fault/disk']));
});

test('once run_cost is reached, a task that was between two steps does not begin the next', async () => {
  const repo = repository();
  const model = await startScriptedModel(async () => {
    await repo.await('testing');
    return { text: 'Done.', usage: { input: 1000, output: 0 } };
  });
  onTestFinished(model.close);
  const price = { input: 1000, output: 0 };
  const dear = { provider: 'openai', model: 'unlisted', base_url: model.url, key_env: 'MADE_UP_KEY', price, weight: 0 };
  const agents = { dear, free: { command: 'touch one; cue called' } };
  repo.configure({ workers: 2, agents, limits: { run_cost: 1 } });
  const first = { spec: 'Create one.', test: repo.script('test -e one && cue testing && await spent') };
  repo.tasks(task('a', { agent: 'dear' }), task('big', { steps: [first, { spec: 'Go on.', test: 'true' }] }));
  const run = repo.nightjar('run');
  await until(() => repo.log.length > 0);
  repo.cue('spent');
  await repo.morningAfter(run);

  expect(repo.story).toEqual(['a superseded/stopped', 'big superseded/stopped']);
  expect(repo.log[1].steps).toMatchObject({ done: 1 });
  expect(repo.cues('called')).toHaveLength(1);
});

test("old attempts' files are pruned, but not those that still count for a task", async () => {
  const repo = repository({
    tasks: [task('a', { steps: [{ spec: 'Create a.txt.', test: 'test -e a.txt' }] }), task('b', { test: 'false' })],
    settings: { limits: once },
    agent: `${honest}; [ $NIGHTJAR_TASK.$NIGHTJAR_ATTEMPT != a.1 ] || exit 75`,
  });
  await repo.night();
  repo.write({
    'logs/attempts.jsonl': repo.read('logs/attempts.jsonl').replace(/"started":"\d{4}/g, '"started":"2001'),
  });
  expect((await repo.nightjar('run')).exitCode).toBe(0);

  const kept = repo.log.filter(({ id }) => repo.has(`logs/attempts/${id}`));
  expect(kept.map((line) => line.task)).toEqual(['b']);
  expect(repo.log).toHaveLength(3);
  const refs = readdirSync(repo.home, { recursive: true }).filter((path) => path.includes('refs/work/'));
  expect(refs).toEqual([expect.stringContaining(kept[0].id)]);
});
