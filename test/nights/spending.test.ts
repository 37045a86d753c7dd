// What a night may cost, measured by what the scripted provider was asked.
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { appointment, limitsWaitFor } from '../rig/clock.ts';
import { honest, repository, task, until } from '../rig/night.ts';
import { startRedis, startWorker } from '../rig/redis.ts';
import { call } from '../rig/scripted-model.ts';
import { startServer } from '../rig/servers.ts';

/** Each reply costs a dollar. */
const usage = { input: 1000, output: 0 };
const price = { input: 1000, output: 0 };
const once = { failures: 1, repairs: 0 };

async function modelOf(script) {
  const model = await startScriptedModel(script);
  onTestFinished(model.close);
  const account = { base_url: model.url, key_env: 'MADE_UP_KEY', price };
  return {
    requests: model.requests,
    builtIn: { mine: { provider: 'openai', model: 'unlisted', ...account } },
    behindGateway: (command: string, more = {}) => ({ mine: { command, api: 'chat', ...account, ...more } }),
  };
}

const endless = ({ turns }) => ({ ...call('write', { path: `note-${turns}`, content: 'x' }), usage });

/** `node ask.js WORD [TIMES] [COUNT]` sends COUNT requests at once, each with WORD so many times. */
const files = {
  'ask.js': `const [word, times = 1, count = 1] = process.argv.slice(2);
const messages = [{ role: 'system', content: 'a' }, { role: 'user', content: word.repeat(times) }];
const body = JSON.stringify({ model: process.env.MODEL ?? 'm', stream: true, messages });
for (let sent = 0; sent < count; sent++)
  fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', headers: { authorization: 'Bearer ' + process.env.MADE_UP_KEY }, body }).then((reply) => reply.text()).catch(() => {});`,
};
const flat = (text: string) => text.replace(/\s+/g, ' ');

test('with no limit written, a night stops at the default one, and its summary says how to raise it', async () => {
  const { builtIn, requests } = await modelOf((request) => (request.turns < 14 ? endless(request) : { usage }));
  const repo = repository({ tasks: ['a', 'b', 'c'], settings: { agents: builtIn, limits: once } });
  const { exitCode, stdout } = await repo.night();

  expect(requests).toHaveLength(20);
  expect([exitCode, repo.story]).toEqual([0, ['a failed/test_failed', 'b superseded/stopped']]);
  expect(flat(stdout)).toMatch(/default limit on cost \(\$20\)\. To raise it, write .?limits: \{ run_cost: 40 \}/);

  repo.configure({ agents: builtIn, limits: { ...once, run_cost: 'none' } });
  await repo.night();
  expect(requests).toHaveLength(50);
});

test('under --watch each day has the limit anew, and its summary says that it was reached', async () => {
  const { builtIn, requests } = await modelOf(endless);
  const repo = repository({ tasks: ['a'], settings: { agents: builtIn, limits: { run_cost: 2 } } });
  const { timeOfDay, approach } = appointment(repo);
  const run = repo.nightjar('run', '--watch', '--summary-at', timeOfDay);
  await until(() => repo.log.length === 1);
  approach();
  await until(() => repo.log.length === 2);
  run.kill('SIGINT');
  const { stdout } = await repo.morningAfter(run);

  expect(requests).toHaveLength(4);
  expect(flat(stdout)).toContain('The run reached limits.run_cost ($2). This is the daily summary.');
});

test('a task whose conversation always ends in the same fault is paid for only a few times', async () => {
  const { builtIn } = await modelOf((request) => (request.turns < 1 ? endless(request) : { error: { status: 400 } }));
  const repo = repository({ tasks: ['a'], settings: { agents: builtIn } });
  const { exitCode, stdout } = await repo.night();

  expect([exitCode, repo.story]).toEqual([1, Array(3).fill('a fault/provider')]);
  expect(flat(stdout)).toContain('a waits for the next run: 3 attempts ended in a fault, and cost $3.00.');
  expect(await repo.states()).toEqual({ a: 'queued' });
});

test('replies that break off count against the limit, as estimates', async () => {
  const { builtIn, requests } = await modelOf(() => ({ text: 'Hi', usage, broken: 'early_end' }));
  const repo = repository({ tasks: ['a'], settings: { agents: builtIn, limits: { run_cost: 2 } } });
  const { stdout } = await repo.night();

  expect(requests.length).toBeLessThanOrEqual(2);
  expect(repo.log[0]).toMatchObject({ estimated: true });
  expect(flat(stdout)).toMatch(/reached limits\.run_cost \(\$2\).*Cost: (at least )?about \$/);
});

test('one call to a model with no known price leaves the limits on', async () => {
  const { behindGateway, requests } = await modelOf(({ model }) => ({
    text: 'Hi',
    usage: { input: model === 'm' ? 1000 : 200_000, output: 0 },
  }));
  const agents = behindGateway('node ask.js hello; MODEL=gpt-5.2 node ask.js hello 1 9', { price: undefined });
  const limits = { ...once, attempt_cost: 0.3, attempt_tokens: 9_000_000 };
  const repo = repository({ tasks: ['a'], files, settings: { agents, limits } });
  await repo.night();

  expect(requests).toHaveLength(2);
  expect(repo.log).toMatchObject([{ reason: 'budget', cost: expect.closeTo(0.01 + 0.35), estimated: true }]);
});

test('one huge streamed event is a fault that names the limit', async () => {
  const { builtIn } = await modelOf(() => ({ text: 'x'.repeat(20_000_000), usage }));
  const repo = repository({ tasks: ['a'], settings: { agents: builtIn, limits: { ...once, outage: '1ms' } } });
  await repo.night();

  expect(repo.log[0]).toMatchObject({ reason: 'provider', detail: expect.stringContaining('more than 8 MB') });
});

test('workers on other machines, each with many requests at once, share one limit', async () => {
  const { behindGateway, requests } = await modelOf(() => ({ text: 'Hi', usage }));
  const { url } = await startRedis();
  const agents = behindGateway('node ask.js hello 1 30');
  const settings = { agents, redis: url, workers: 2, limits: { ...once, run_cost: 7 } };
  const repo = repository({ tasks: ['a', 'b'], files, settings });
  await Promise.all([startWorker(repo, url), startWorker(repo, url)]);
  await repo.night();

  expect(requests).toHaveLength(7);
  expect(repo.log.reduce((sum, { cost }) => sum + cost, 0)).toBe(7);
});

test('draft keeps to the limit, and stats shows what it spent', async () => {
  const { builtIn, requests } = await modelOf((request) => (request.turns < 9 ? endless(request) : { usage }));
  const settings = { agents: builtIn, roles: { write_tests: 'mine' }, limits: { ...once, run_cost: 3 } };
  const repo = repository({ tasks: ['a', 'b'].map((id) => task(id, { test: undefined })), settings });
  const { exitCode, stdout } = await repo.nightjar('draft');

  expect(requests).toHaveLength(3);
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('The run reached limits.run_cost ($3).')]);
  expect((await repo.nightjar('stats')).stdout).toContain('`nightjar draft` took $3.00');
  expect(JSON.parse((await repo.nightjar('stats', '--json')).stdout).total.cost).toBe(3);
});

test('a limit that was written is refused for an agent whose key is used past the gateway', async () => {
  const repo = repository({ tasks: ['a'], settings: { limits: { run_cost: 1 } } });
  const { stderr } = await repo.morningAfter(repo.nightjar('run'), [2]);

  expect(stderr).toMatch(/cannot see what the agent scripted spends with MADE_UP_KEY\. Give it an `api`/);
  expect(repo.log).toEqual([]);
});

test('an agent that uses a paid key past the gateway is stopped at the default limit, by an estimate', async () => {
  // The first task leaves a tenth of a cent.
  const { builtIn } = await modelOf(() => ({ usage: { input: 19_999, output: 0 } }));
  const agents = { ...builtIn, unseen: { command: 'sleep 600', key_env: 'MY_API_KEY' } };
  const tasks = [task('a', { agent: 'mine', priority: 1 }), ...['b', 'c'].map((id) => task(id, { agent: 'unseen' }))];
  const repo = repository({ tasks, settings: { agents, limits: once }, env: { MY_API_KEY: 'made-up-and-billed' } });
  const { exitCode, stdout } = await repo.night();

  expect([exitCode, repo.story.slice(1)]).toEqual([0, ['b superseded/stopped']]);
  expect(repo.log[1]).toMatchObject({ tokens: null, estimated: true });
  expect(repo.log[1].cost).toBeGreaterThan(0.001);
  expect(flat(stdout)).toMatch(
    /default limit on cost \(\$20\)\. .*\$0\.25 a minute\. For real figures.*run_cost: none/,
  );
});

test('a paid key past the gateway is charged for a short round too, and no other agent is', async () => {
  const agents = {
    paid: { command: honest, key_env: 'MY_API_KEY' },
    unset: { command: honest, key_env: 'UNSET_API_KEY' },
    other: { command: honest, key_env: 'MADE_UP_KEY' },
    keyless: { command: honest },
  };
  const tasks = Object.keys(agents).map((agent) => task(agent, { agent }));
  const repo = repository({ tasks, settings: { agents }, env: { MY_API_KEY: 'made-up-and-billed' } });
  await repo.night();

  expect(repo.log.map(({ outcome }) => outcome)).toEqual(Array(4).fill('merged'));
  expect(repo.log.filter(({ cost }) => cost !== null)).toMatchObject([{ task: 'paid', estimated: true }]);
});

test('behind the gateway, work that passes lands though a last request failed, and an outage is a fault', async () => {
  const { behindGateway } = await modelOf(({ texts: [text] }) => {
    if (text.startsWith('missing')) return { error: { status: 404 } };
    return { text: 'Hi', usage, broken: text.startsWith('cut') ? 'cut' : undefined };
  });
  const agents = behindGateway(`case $NIGHTJAR_TASK in
    missing|cut) node ask.js main 500; ${honest}; node ask.js $NIGHTJAR_TASK;;
    wrong) node ask.js main 500; touch other.txt; node ask.js missing;;
    outage) touch half.txt; node ask.js cut 500; node ask.js title;;
  esac`);
  const tasks = ['missing', 'cut', 'wrong', task('outage', { priority: -1 })];
  const repo = repository({ tasks, files, settings: { agents, limits: { ...once, faults: 1 } } });
  await repo.night();

  expect(repo.story.toSorted()).toEqual([
    'cut merged',
    'missing merged',
    'outage fault/provider',
    'wrong failed/test_failed',
  ]);
});

test('a stream is a sign of life, and a provider that falls silent is a fault', async () => {
  let requests = 0;
  const { url } = await startServer(async (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    repo.cue('asked');
    if (++requests > 1) return;
    for (let word = 0; word < 45; word++)
      await sleep(100, response.write('data: {"choices":[{"delta":{"content":"a"}}]}\n\n'));
    response.end('data: [DONE]\n\n');
  });
  const agents = {
    mine: { command: `node ask.js hello; ${honest}`, api: 'chat', base_url: url, key_env: 'MADE_UP_KEY' },
  };
  const repo = repository({ files, settings: { agents, limits: { ...once, idle_time: '3s', outage: '1ms' } } });
  for (const id of ['a', 'b']) {
    repo.tasks(id);
    limitsWaitFor(repo, 'asked');
    await repo.night();
    rmSync(`${repo.stage}/asked`);
  }

  expect([...new Set(repo.story)]).toEqual(['a merged', 'b fault/provider']);
});

test('the cost limit of a task that has merged refuses no later run', async () => {
  const repo = repository({
    tasks: [task('a', { limits: { attempt_cost: 1 } })],
    settings: { agents: { free: { command: honest } } },
  });
  await repo.night();
  repo.configure();
  repo.tasks('b');
  await repo.night();
  expect(repo.story).toEqual(['a merged', 'b merged']);
});
