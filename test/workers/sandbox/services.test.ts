import { once } from 'node:events';
import Docker from 'dockerode';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Refusal } from '../../../workers/lib/errors.ts';
import type { SandboxSpec, ServiceSpec } from '../../../workers/protocol/specs.ts';
import { cleanUpSandboxes, prepareSandboxes } from '../../../workers/sandbox/open.ts';
import { Bench } from './bench.ts';

const { NIGHTJAR_TEST_BRIDGED_HOST: engine, NIGHTJAR_TEST_REDIS_IMAGE: image = '', NIGHTJAR_TEST_STRICT } = process.env;

let bench: Bench;
beforeEach((context) => {
  const obstacle = 'no test engine with a bridge: see scripts/services.sh';
  if (!engine && NIGHTJAR_TEST_STRICT === '1') throw new Error(`This test has ${obstacle}.`);
  if (!engine) context.skip(obstacle);
  bench = new Bench('docker');
  vi.stubEnv('DOCKER_HOST', engine);
});

function withRedis(service: Partial<ServiceSpec> = {}, more: Partial<SandboxSpec> = {}): Partial<SandboxSpec> {
  const db = { image, env: {}, ready: 'redis-cli ping', ready_time: 120_000, ...service };
  return { image, docker_network: 'bridge', services: { db }, ...more };
}

/** A server on the bridge, which stands for the internet. Returns its address. */
async function outsider(): Promise<string> {
  const container = await new Docker().createContainer({
    Image: image,
    Cmd: ['redis-server', '--protected-mode', 'no'],
  });
  onTestFinished(() => container.remove({ force: true }));
  await container.start();
  return (await container.inspect()).NetworkSettings.Networks.bridge.IPAddress;
}

test('each sandbox has its own server on localhost, online and offline, until it closes', async () => {
  const outside = await outsider();
  const sandboxes = await prepareSandboxes(bench.host({ spec: withRedis() }));
  const [one, other] = await Promise.all([bench.openIn(sandboxes), bench.openIn(sandboxes)]);
  const both = (script: string, online = false) =>
    Promise.all([one, other].map(async ({ sh }) => (await sh(script, { online })).output.trim()));

  await one.sh('redis-cli set owner one', { online: true });
  expect(await both('redis-cli get owner')).toEqual(['one', '']);
  expect((await one.sh(`redis-cli -h ${outside} ping`)).output).toContain('unreachable');
  expect(await one.sh(`redis-cli -h ${outside} ping; redis-cli get owner`, { online: true })).toMatchObject({
    output: 'PONG\none\n',
  });
  expect((await one.sh(`redis-cli -h ${outside} ping`)).output).toContain('unreachable');

  await Promise.all([one.close(), other.close()]);
  expect(await bench.containers()).toEqual([]);
});

test('a command waits for `ready`, and a service that goes down is a fault', async () => {
  const ready = 'test "$(redis-cli -p $PORT incr asked)" -ge 3';
  const spec = withRedis({ env: { PORT: '7000' }, ready }, { network: 'none', docker_network: 'host' });
  const { sh } = await bench.open({ spec });
  expect(await sh('redis-cli -p 7000 get asked; ls /sys/class/net/eth0', { online: true })).toMatchObject({
    status: 2,
    output: expect.stringMatching(/^3\n/),
  });
  await sh('redis-cli -p 7000 shutdown');
  await vi.waitFor(
    () =>
      expect(sh('redis-cli -p 7000 ping')).rejects.toMatchObject({
        outcome: {
          reason: 'sandbox',
          message: 'The service db ended with 0.',
          excerpt: expect.stringContaining('bye'),
        },
      }),
    { timeout: 60_000 },
  );
});

test.for([
  ['ends', { env: { PORT: 'nonsense' } }, /db ended with 1\..*nonsense.*sandbox\.services/s],
  ['is never ready', { ready: 'sleep 600', ready_time: 500 }, /db was not ready within 500ms/],
] as const)('a service that %s is refused before the first task', async ([, service, message]) => {
  const refused = prepareSandboxes(bench.host({ spec: withRedis(service) }));
  await expect(refused).rejects.toThrow(Refusal);
  await expect(refused).rejects.toThrow(message);
  expect(await bench.containers()).toEqual([]);
});

test('the sweep removes the services of a killed run', async () => {
  const child = bench.inChild(': > ready; sleep 600', { spec: withRedis() });
  await bench.sees('ready');
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(await bench.containers()).toHaveLength(3);
  await cleanUpSandboxes(bench.path('owner'));
  expect(await bench.containers()).toEqual([]);
});
