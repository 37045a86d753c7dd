// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the settings' own variables
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Script } from '../../harness/demo/scripted-model/script.ts';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { startMailbox } from '../rig/mailbox.ts';
import { honest, repository } from '../rig/night.ts';
import { clis, needsPrograms, planToken, programNight, say, shell } from '../rig/programs.ts';
import { startRedis, startWorker } from '../rig/redis.ts';
import { call } from '../rig/scripted-model.ts';

const workspace = 'wrkspc_made_up_for_the_tests';
const headers = { 'Anthropic-Workspace-Id': '${WORKSPACE}' };

function inWorkspace(script: Script): Script {
  return (request) => {
    const given = request.headers['anthropic-workspace-id'];
    return given === workspace ? script(request) : { error: { status: 400, message: `No such workspace: ${given}.` } };
  };
}

const ask = `const body = JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'system', content: 'a' }, { role: 'user', content: 'b' }] });
const headers = { authorization: 'Bearer ' + process.env.OPENAI_API_KEY, 'anthropic-workspace-id': 'its-own' };
fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', headers, body })
  .then(async (reply) => { console.log(await reply.text()); process.exitCode = reply.ok ? 0 : 1; });`;

const work: Script = ({ turns, tools, texts }) =>
  turns || tools.length === 0 ? { text: 'Done.' } : call('write', { path: /\w+\.txt/.exec(texts[0])[0], content: '' });

async function agentFor(kind: string, script: Script, more = {}) {
  const model = await startScriptedModel(script);
  onTestFinished(model.close);
  const keys = {
    'built-in': { provider: 'anthropic', model: 'claude-sonnet-5-6' },
    command: { command: `node ask.js && ${honest}; env`, api: 'chat', price: { input: 1, output: 1 } },
  }[kind];
  return { mine: { ...keys, base_url: model.url, key_env: 'MADE_UP_KEY', ...more } };
}

const logsOf = async (repo) => (await repo.shell('cat $(find logs -type f)')).stdout;

describe.each(['built-in', 'command'])('the %s agent', (kind) => {
  test("sends its headers, with the worker's own values", async () => {
    const { url: redis } = await startRedis();
    const agents = await agentFor(kind, inWorkspace(work), { headers });
    const repo = repository({
      tasks: ['a'],
      files: { 'ask.js': ask },
      settings: { agents, redis },
      env: { WORKSPACE: workspace },
    });
    await startWorker(repo, redis);
    delete repo.env.WORKSPACE;
    const { all } = await repo.night();
    expect(repo.story, all).toEqual(['a merged']);
    expect(await logsOf(repo)).not.toContain(workspace);
  });

  test('is stopped, with an alert, when every first request is rejected', async () => {
    const mailbox = await startMailbox();
    const repo = repository({
      tasks: ['a', 'b'],
      files: { 'ask.js': ask },
      settings: {
        agents: await agentFor(kind, inWorkspace(work)),
        limits: { outage: '20s' },
        notify: { email: { to: 'me@example.com', smtp: mailbox.url } },
      },
    });
    const { all } = await repo.night();
    expect(repo.story).toEqual(['a fault/provider', 'b fault/provider', 'a fault/provider']);
    expect(all).toMatch(/stopped for the rest of the run\. .*No such workspace.*headers/);
    expect(mailbox.mails.map(({ text }) => text.replace(/\s+/g, ' '))).toEqual([
      expect.stringContaining('No such workspace'),
      expect.any(String),
    ]);
    expect(await repo.states()).not.toMatchObject({ a: 'set_aside' });
  });
});

test('one task whose first request is rejected does not stop the others', async () => {
  const script: Script = (request) => (request.texts[0].includes('a.txt') ? { error: { status: 400 } } : work(request));
  const repo = repository({ tasks: ['a', 'b', 'c'], settings: { agents: await agentFor('built-in', script) } });
  await repo.night();
  expect(await repo.states()).toMatchObject({ b: 'merged', c: 'merged' });
});

test('a header without its variable is named, and a value that the provider quotes is redacted', async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { agents: await agentFor('built-in', inWorkspace(work), { headers }) },
  });
  for (const command of ['check', 'doctor', 'run'])
    expect((await repo.nightjar(command)).all.replace(/\s+/g, ' ')).toContain(
      'of agent mine has no value: set WORKSPACE',
    );

  repo.env.WORKSPACE = 'wrkspc_that_is_wrong';
  const { all } = await repo.night();
  expect(all).toContain('No such workspace: [redacted]');
  expect(all + (await logsOf(repo))).not.toContain('wrkspc_that_is_wrong');
});

test.for(clis)('%s sends its headers with a login, and its commands do not see them', async (cli, context) => {
  needsPrograms(context);
  const script = inWorkspace(({ turns }) => (turns ? say('Done.') : shell(cli, 'env; touch a.txt')));
  const story = { agent: { key_env: 'PLAN', headers }, env: { PLAN: planToken(cli), WORKSPACE: workspace } };
  const { repo, requests, run } = await programNight(cli, script, story);
  await run();
  expect(repo.story).toEqual(['a merged']);
  expect(requests.at(-1).results[0]).toContain('PATH=');
  expect(requests.at(-1).results[0]).not.toContain(workspace);
});

test.for(clis)('%s is stopped when every first request with its login is rejected', async (cli, context) => {
  needsPrograms(context);
  const story = {
    agent: { key_env: 'PLAN' },
    env: { PLAN: planToken(cli) },
    limits: { fault_wait: '10ms', outage: '1m' },
  };
  const { repo, run } = await programNight(cli, inWorkspace(work), story);
  expect((await run()).all).toMatch(/stopped for the rest of the run\. .*rejected the first request/);
  expect(repo.story).toEqual(Array(3).fill('a fault/provider'));
});

test('a server whose key is in a header is not taken to be free', async () => {
  const agents = await agentFor('built-in', work, { key_env: 'UNSET_KEY', headers: { 'x-api-key': '${MADE_UP_KEY}' } });
  const repo = repository({ tasks: ['a'], settings: { agents } });
  await repo.night();
  expect(repo.log[0].cost).toBeGreaterThan(0);
});

test('a spend cap that the gateway meets is not tried again', async () => {
  let requests = 0;
  const error = { type: 'rate_limit_error', message: 'Stop.', details: { error_code: 'enforced_spend_limit_reached' } };
  const agents = await agentFor('command', () => {
    requests += 1;
    return { error: { status: 429, body: { type: 'error', error } } };
  });
  const repo = repository({ tasks: ['a'], files: { 'ask.js': ask }, settings: { agents, limits: { outage: '1ms' } } });
  await repo.night();
  expect([repo.story, requests]).toEqual([['a fault/auth'], 1]);
});
