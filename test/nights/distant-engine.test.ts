// As with Docker Desktop: the engine has a network of its own, and sees this machine's folders through FUSE.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { secret } from '../rig/audit.ts';
import { honest, repository } from '../rig/night.ts';
import { startServer } from '../rig/servers.ts';

const {
  NIGHTJAR_TEST_BRIDGED_HOST: engine,
  NIGHTJAR_TEST_SHARED: shared = '',
  NIGHTJAR_TEST_RELAY_IMAGE: images,
  NIGHTJAR_TEST_REDIS_IMAGE: redis,
} = process.env;

beforeEach((context) => {
  const obstacle = 'no test engine with a shared folder: see scripts/services.sh';
  if (!shared && process.env.NIGHTJAR_TEST_STRICT === '1') throw new Error(`This test has ${obstacle}.`);
  if (!shared) context.skip(obstacle);
  vi.stubEnv('TMPDIR', shared);
  return () => vi.unstubAllEnvs();
});

const asMacOs = new URL('../rig/as-macos.mjs', import.meta.url).href;

function onMac(story: Parameters<typeof repository>[0]) {
  return repository({ tasks: ['a'], ...story, env: { DOCKER_HOST: engine, NODE_OPTIONS: `--import ${asMacOs}` } });
}

test("the engine sees a shared socket's file, but reaches neither that nor this machine's localhost", async () => {
  const { dir } = repository();
  const socket = createServer((client) => client.end('HTTP/1.0 200 OK\r\n\r\n')).listen(join(dir, 's'));
  onTestFinished(() => void socket.close());
  const [{ url }] = await Promise.all([startServer(), once(socket, 'listening')]);
  const script = `test -S /d/s; echo $?; curl -s --unix-socket /d/s http://x; echo $?; curl -s ${url}; echo $?`;
  const run = ['run', '--rm', '--network=host', `--volume=${dir}:/d`, `${images}:perl`, 'sh', '-c', script];
  expect((await execa('docker', ['--host', `${engine}`, ...run])).stdout).toBe('0\n7\n7');
});

test.for([
  { program: 'perl', more: { services: { db: { image: redis, ready: 'redis-cli ping' } } } },
  { program: 'bun', more: {} },
  { program: 'node', more: { network: 'limited' } },
])(
  'on macOS, an agent reaches its model and sandbox.ports from an image with only $program',
  async ({ program, more }) => {
    const model = await startScriptedModel(() => ({ text: 'Hello', usage: { input: 100, output: 10 } }), {
      key: secret,
    });
    onTestFinished(model.close);
    const [database, other] = [await startServer(), await startServer()];
    const body = JSON.stringify({
      model: 'm',
      stream: true,
      messages: [
        { role: 'system', content: 'a' },
        { role: 'user', content: 'b' },
      ],
    });
    const service = 'services' in more ? 'redis-cli ping | grep -q PONG' : 'true';
    const command = `curl -s -H "authorization: Bearer $MADE_UP_KEY" -d '${body}' $OPENAI_BASE_URL/chat/completions | grep -o DONE
    curl -s ${other.url}; curl -s ${database.url}/agent; ${service} && ${honest}`;
    const repo = onMac({
      settings: {
        agents: { mine: { command, api: 'chat', base_url: model.url, key_env: 'MADE_UP_KEY' } },
        suite: `curl -sf ${database.url}/suite && ${service}`,
        sandbox: { image: `${images}:${program}`, ports: [database.port], ...more },
      },
    });
    const { all } = await repo.night();

    expect(repo.log, all).toMatchObject([
      { outcome: 'merged', report: 'DONE\nreached', tokens: { input: 100, output: 10 } },
    ]);
    expect([new Set(database.seen), other.seen]).toEqual([new Set(['/agent', '/suite']), []]);
  },
);

test('an image that cannot run the relay is refused, with the remedy', async () => {
  const { exitCode, stderr } = await onMac({ settings: { sandbox: { image: redis } } }).nightjar('run');
  expect([exitCode, stderr.replace(/\s+/g, ' ')]).toEqual([
    2,
    expect.stringMatching(/has none of perl.*RUN apk add perl/),
  ]);
});
