// `network: allowlist`, and agents behind the gateway. Every server is the test's own, on loopback.
import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { secret } from '../rig/audit.ts';
import { dockerEnv, needs, sandboxSettings } from '../rig/needs.ts';
import { honest, repository, task } from '../rig/night.ts';
import { needsPrograms, programs } from '../rig/programs.ts';
import { startRedis, startWorker } from '../rig/redis.ts';
import { startRegistry } from '../rig/registry.ts';
import { call, inOrder, overloaded } from '../rig/scripted-model.ts';
import { startServer } from '../rig/servers.ts';

/** `node get.js PORT [proxy]` prints the status, or the error. */
const get = `const [port, via] = process.argv.slice(2);
const url = 'http://127.0.0.1:' + port + '/' + via;
const to = via === 'proxy' ? { host: '127.0.0.1', port: 31280, path: url } : url;
require('http').get(to, (response) => console.log(response.resume().statusCode)).on('error', () => console.log('no'));`;

const ask = `const [url, key] = [process.env.OPENAI_BASE_URL + '/chat/completions', process.env.MADE_UP_KEY];
const body = JSON.stringify({ model: 'm', stream: true, stream_options: { include_usage: true }, messages: [{ role: 'system', content: 'a' }, { role: 'user', content: 'b' }] });
fetch(url, { method: 'POST', headers: { authorization: 'Bearer ' + key }, body }).then((reply) => reply.text()).catch(() => {});`;
const usage = { input: 100, output: 10 };

async function modelOf(script) {
  const model = await startScriptedModel(script, { key: secret });
  onTestFinished(model.close);
  return model;
}
const behindGateway = (command: string, { url }) => ({
  mine: { command, api: 'chat', base_url: url, key_env: 'MADE_UP_KEY', price: { input: 1000, output: 0 } },
});

describe.each(['bubblewrap', 'docker', 'bubblewrap, on a worker'])('%s', (where) => {
  const kind = where.split(',')[0];

  test('only allowed servers are reached, and only by online commands; the key is nowhere inside', async (context) => {
    needs(context, kind);
    const [allowed, other, model] = [
      await startServer(),
      await startServer(),
      await modelOf(() => ({ text: 'Hi', usage })),
    ];
    const [head, tail] = [secret.slice(0, 8), secret.slice(8)];
    const agent = `for port in ${allowed.port} ${other.port}; do node get.js $port direct; node get.js $port proxy; done; node ask.js
      key=${head}; key=\${key}${tail}; { env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; } > /tmp/seen 2>/dev/null
      grep -rlsF $key /tmp /sandbox /workspace; grep -aq nightjar-placeholder /tmp/seen || echo blind; ${honest}`;
    const redis = where.includes('worker') ? (await startRedis()).url : undefined;
    const repo = repository({
      tasks: ['a'],
      files: { 'get.js': get, 'ask.js': ask },
      env: dockerEnv,
      settings: {
        redis,
        agents: behindGateway(agent, model),
        suite: `test "$(node get.js ${allowed.port} direct; node get.js ${allowed.port} proxy)" = "no\nno"`,
        sandbox: { ...sandboxSettings(kind), network: 'allowlist', allow: `localhost:${allowed.port}` },
      },
    });
    if (redis) await startWorker(repo, redis);
    const { stdout, all } = await repo.night();

    expect(repo.log, all).toMatchObject([
      {
        outcome: 'merged',
        report: '200\n200\nno\n403',
        blocked_hosts: [`127.0.0.1:${other.port}`],
        tokens: usage,
        cost: 0.1,
      },
    ]);
    expect([allowed.seen, other.seen]).toEqual([['/direct', '/proxy'], []]);
    expect(stdout).toContain(`allow: ["127.0.0.1:${other.port}"]`);
  });
});

test.for(['bubblewrap', 'docker'])(
  "%s: npm ci works, its registry is learnt, and a change's own setup gets no further",
  async (kind, context) => {
    needs(context, kind);
    const [registry, other] = [await startRegistry('dep', ['1.0.0']), await startServer()];
    // An address for documents, which is never dialled: the user's proxy stands in for the internet.
    const host = '198.51.100.7:8080';
    const proxy = await startServer(async ({ url }, response) => {
      const answer = await fetch(registry + new URL(url).pathname);
      response.writeHead(answer.status).end(Buffer.from(await answer.arrayBuffer()));
    });
    const npm = process.execPath.replace(/bin\/node$/, 'lib/node_modules/npm');
    const repo = repository({
      tasks: ['a'],
      env: dockerEnv,
      files: {
        'get.js': get,
        'more.sh': '',
        '.gitignore': 'node_modules\n',
        '.npmrc': `registry=${registry}\naudit=false\nupdate-notifier=false\n`,
        'package.json': '{ "dependencies": { "dep": "1.0.0" } }',
      },
      agent: `echo 'node get.js ${other.port} proxy' > more.sh; ${honest}`,
      settings: {
        setup: `node ${npm}/bin/npm-cli.js ci && sh more.sh`,
        suite: 'node -e "require(\'dep\')"',
        sandbox: { ...sandboxSettings(kind), network: 'allowlist', mounts: [npm] },
      },
    });
    await repo.shell('npm install --package-lock-only');
    const moved = (file: string) => [file, repo.read(file).replaceAll(registry, `http://${host}`)];
    repo.commit(Object.fromEntries(['package-lock.json', '.npmrc'].map(moved)));
    repo.env.HTTP_PROXY = proxy.url;
    expect((await repo.nightjar('check')).stdout).toContain(`so agents may reach them too: ${host}`);
    const { stdout, all } = await repo.night();

    expect(repo.log, all).toMatchObject([{ outcome: 'merged', blocked_hosts: [`127.0.0.1:${other.port}`] }]);
    expect(other.seen).toEqual([]);
    expect(stdout.replace(/\s+/g, ' ')).toContain(`newly allowed, because setup uses them: ${host}`);
  },
);

test('an outage is a fault though the agent hides it, and a limit on cost stops an agent that knows of none', async () => {
  let isDown = true;
  const model = await modelOf(() => (isDown ? { error: overloaded } : { text: 'Hi', usage }));
  const repo = repository({
    tasks: ['a'],
    files: { 'ask.js': ask },
    settings: { agents: behindGateway('node ask.js; echo All done', model), limits: { outage: '1ms' } },
  });
  await repo.night();
  expect(new Set(repo.story)).toEqual(new Set(['a fault/provider']));

  isDown = false;
  repo.configure({
    agents: behindGateway('while :; do node ask.js; done', model),
    limits: { attempt_cost: 0.25, failures: 1 },
  });
  await repo.night();
  expect(repo.log.at(-1)).toMatchObject({ reason: 'budget', cost: expect.closeTo(0.3) });
});

test.for(['bubblewrap', 'docker'])('%s: a killed run leaves nothing that listens', async (kind, context) => {
  needs(context, kind);
  const server = await startServer();
  const sandbox = { ...sandboxSettings(kind), network: 'allowlist', allow: `localhost:${server.port}` };
  const repo = repository({
    tasks: ['a'],
    env: dockerEnv,
    files: { 'get.js': get },
    agent: `node get.js ${server.port} proxy; sleep 600`,
    settings: { sandbox },
  });
  // The relay's environment has its ports.
  const relays = async () =>
    (await repo.shell(`grep -lsz '^PORTS=${server.port} ' /proc/[0-9]*/environ`)).stdout.split('\n').filter(Boolean);
  const run = repo.nightjar('run');
  await expect.poll(() => server.seen, { timeout: 120_000 }).toHaveLength(1);
  expect(await relays()).toHaveLength(1);
  run.kill('SIGKILL');
  await run;
  await repo.morningAfter(repo.nightjar('status'));
  expect(await relays()).toEqual([]);
});

const acpFiles = { 'agent.mjs': readFileSync(new URL('../rig/acp-agent.mjs', import.meta.url), 'utf8') };

test.for(['none', 'docker'])(
  '%s: an ACP agent goes on with its session in a repair round, and is cancelled when its time is up',
  async (kind, context) => {
    needs(context, kind);
    const repo = repository({
      files: acpFiles,
      env: dockerEnv,
      tasks: ['a', task('hangs', { limits: { agent_time: '8s', failures: 1 } }), task('exits', { priority: -1 })],
      settings: {
        workers: 2,
        agents: { mine: { acp: 'node agent.mjs' } },
        sandbox: sandboxSettings(kind),
        limits: { outage: '1ms' },
      },
    });
    expect((await repo.nightjar('doctor')).stdout).toContain('scripted 1 answers over ACP');
    await repo.night('a', 'hangs');
    await repo.night('exits');

    expect([...new Set(repo.story)].sort()).toEqual(['a merged', 'exits fault/agent_crashed', 'hangs failed/timeout']);
    expect(repo.log.find(({ task }) => task === 'a').report).toBe(
      '# Not done yet: initialize session/new session/prompt initialize session/load session/prompt',
    );
    expect(repo.git('ls-tree', '--name-only', 'nightjar/hangs')).toContain('cancelled');
  },
);

test('the built-in agent calls a tool of a real MCP server, and 100 more tools add under 1,000 tokens', async (context) => {
  needsPrograms(context);
  const many = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const verbs = ['get', 'list', 'create', 'update', 'delete'];
    const tools = Array.from({ length: 100 }, (_, n) => ({ name: verbs[n % 5] + '_pull_request_' + n, description: 'Long. '.repeat(80), inputSchema: { type: 'object' } }));
    const info = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'many', version: '1' } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: method === 'initialize' ? info : { tools } }));
  });`;
  const mcp = (tool: string, args?: object) =>
    call('mcp', { server: 'every', tool, arguments: args && JSON.stringify(args) });
  const model = await modelOf(
    inOrder(
      mcp('echo'),
      mcp('echo', { message: 'hello' }),
      mcp('get-env', {}),
      call('bash', { command: 'touch a.txt' }),
    ),
  );
  const repo = repository({
    tasks: ['a'],
    files: { 'many.js': many },
    env: { PATH: `${programs}:${process.env.PATH}`, DOCS_TOKEN: 'made-up-docs-token' },
    settings: {
      agents: { mine: { provider: 'anthropic', model: 'm', base_url: model.url, key_env: 'MADE_UP_KEY' } },
      mcp: {
        every: { command: 'mcp-server-everything', env: 'DOCS_TOKEN' },
        many: { command: 'node many.js' },
        gone: { command: 'no-such-server' },
      },
      sandbox: { kind: 'bubblewrap', network: 'allowlist' },
    },
  });
  await repo.night();

  expect(repo.log).toMatchObject([
    { outcome: 'merged', remarks: [expect.stringMatching(/gone did not start.*not found/)] },
  ]);
  const [schema, echoed, env] = model.requests.at(-1).results;
  expect([schema, echoed]).toEqual([expect.stringContaining('"message"'), 'Echo: hello']);
  expect(env).toMatch(/"DOCS_TOKEN": "\[redacted/i);
  expect(env).toContain('/sandbox/home');
  const { getEncoding } = await import('js-tiktoken');
  const offered = JSON.stringify(model.requests[0].body.tools.find(({ name }) => name === 'mcp'));
  expect(offered).toContain('delete_pull_request_99');
  expect(getEncoding('o200k_base').encode(offered).length).toBeLessThan(1000);
});
