import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import Docker from 'dockerode';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Refusal } from '../../../workers/lib/errors.ts';
import { packageRoot } from '../../../workers/lib/package.ts';
import { cleanUpSandboxes, prepareSandboxes } from '../../../workers/sandbox/open.ts';
import { dockerEnv, needs, sandboxSettings } from '../../rig/needs.ts';
import { Bench } from './bench.ts';

const { image } = sandboxSettings('docker');
const sandboxFault = { outcome: { reason: 'sandbox' } };

let bench: Bench;
beforeEach((context) => {
  needs(context, 'docker');
  bench = new Bench('docker');
});

/** Puts a socket of the test's own before the engine, and returns a way to cut it. */
async function relayEngine(): Promise<() => void> {
  const { pathname, hostname, port } = new URL(dockerEnv.DOCKER_HOST);
  const sockets: Socket[] = [];
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const engine = port ? connect(Number(port), hostname) : connect(pathname);
    for (const socket of [client, engine]) sockets.push(socket.on('error', () => {}));
    client.pipe(engine).pipe(client);
  }).listen(bench.path('relay'));
  await once(server, 'listening');
  vi.stubEnv('DOCKER_HOST', `unix://${bench.path('relay')}`);
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
    vi.stubEnv('DOCKER_HOST', dockerEnv.DOCKER_HOST);
  };
}

test('containers start when first needed, and go when the sandbox closes', async () => {
  const { sh, close } = await bench.open();
  const counts = [(await bench.containers()).length];
  for (const online of [false, false, true]) {
    await sh('true', { online });
    counts.push((await bench.containers()).length);
  }
  await close();
  expect([...counts, (await bench.containers()).length]).toEqual([0, 1, 1, 2, 0]);
});

test('the default recipe builds once, and an ENTRYPOINT or USER is no obstacle', async () => {
  const recipe = readFileSync(join(packageRoot, 'docker/Dockerfile'), 'utf8').replace('BASE=node:24', `BASE=${image}`);
  const dockerfile = `${recipe}ENV PATH=/${randomUUID()}:/usr/bin\nUSER 7\nENTRYPOINT ["false"]\n`;
  await prepareSandboxes(bench.host({ spec: { dockerfile } }));
  const { sh } = await bench.open({ spec: { dockerfile } });
  const { output } = await sh('git init -q && git commit -q --allow-empty -m x && echo "ENV PATH=$PATH"');
  expect(dockerfile.split('\n')).toContain(output.trim());
  expect(output).toContain('PATH');
  expect(bench.said).toEqual([expect.stringContaining('Building')]);
  const [tag = ''] = /nightjar-sandbox:\w+/.exec(bench.said.join()) ?? [];
  await new Docker().getImage(tag).remove({ force: true });
});

test.for([
  ['a COPY', { dockerfile: `FROM ${image}\nCOPY package.json /\n` }, /no context/],
  ['a failing step', { dockerfile: `FROM ${image}\nRUN echo out of $((6 * 7)) && false\n` }, /out of 42\n.*Fix/s],
  ['a network that does not exist', { docker_network: 'no-such-network' }, /no-such-network.*docker_network/],
] as const)('%s is refused with a remedy', async ([, spec, message]) => {
  const refused = prepareSandboxes(bench.host({ spec }));
  await expect(refused).rejects.toThrow(Refusal);
  await expect(refused).rejects.toThrow(message);
  expect(await bench.containers()).toEqual([]);
});

test('an image that cannot be pulled is refused', async () => {
  const registry = createServer((socket) =>
    socket
      .on('error', () => {})
      .resume()
      .end('HTTP/1.1 404 Not Found\r\n\r\n'),
  );
  onTestFinished(() => void registry.close());
  await once(registry.listen(0, '127.0.0.1'), 'listening');
  const missing = `127.0.0.1:${(registry.address() as { port: number }).port}/missing`;
  await expect(prepareSandboxes(bench.host({ spec: { image: missing } }))).rejects.toThrow(`docker pull ${missing}`);
});

test.for(['kill', 'remove'] as const)('a container lost to `docker %s` is a fault', async (action) => {
  const { sh } = await bench.open();
  const rejected = expect(sh('touch ready; sleep 600')).rejects.toMatchObject(sandboxFault);
  await bench.sees('ready');
  for (const container of await bench.containers()) await container[action]({ force: true });
  await rejected;
  await expect(sh('true')).rejects.toMatchObject(sandboxFault);
});

test('losing the engine is a fault, and a later sweep clears the container', async () => {
  const cut = await relayEngine();
  const { sh, close } = await bench.open();
  const rejected = expect(sh('touch ready; sleep 600')).rejects.toMatchObject(sandboxFault);
  await bench.sees('ready');
  cut();
  await rejected;
  await close();
  expect(await bench.containers()).toHaveLength(1);
  await cleanUpSandboxes(bench.path('owner'));
  expect(await bench.containers()).toEqual([]);
});
