import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Refusal } from '../../../workers/lib/errors.ts';
import { Engine } from '../../../workers/sandbox/docker/engine.ts';
import { prepareSandboxes } from '../../../workers/sandbox/open.ts';
import { sandboxStateIn } from '../../../workers/sandbox/owner.ts';
import { pidsOf } from '../../../workers/sandbox/processes.ts';
import type { SandboxHost } from '../../../workers/sandbox/sandbox.ts';
import { Bench, eventually, sleeper } from './bench.ts';

async function refusal(host: SandboxHost): Promise<string> {
  const error: unknown = await prepareSandboxes(host).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(Refusal);
  return (error as Refusal).message;
}

test('a missing mount is refused', async () => {
  expect(await refusal(new Bench('none').host({ spec: { mounts: ['~/.npmrc'] } }))).toMatch(
    /~\/.npmrc.*does not exist/,
  );
});

test('bubblewrap is refused where it is missing or does not start', async () => {
  const bench = new Bench('bubblewrap');
  const path = process.env.PATH;
  vi.stubEnv('PATH', bench.path('bin'));
  expect(await refusal(bench.host())).toMatch(/not installed.*Install/);
  bench.write('bin/bwrap', '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1');
  vi.stubEnv('PATH', `${bench.path('bin')}:${path}`);
  expect(await refusal(bench.host())).toMatch(/uid map: Permission denied.*user namespaces/);
});

test('Docker is refused where no engine answers', async () => {
  const bench = new Bench('docker');
  vi.stubEnv('DOCKER_HOST', `unix://${bench.path('nothing')}`);
  expect(await refusal(bench.host())).toMatch(/could not be reached.*nothing.*Start the engine/);
});

test('a call to a silent engine ends at its deadline, and preparing can be aborted', async () => {
  const bench = new Bench('docker');
  const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(bench.path('silent'));
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  vi.stubEnv('DOCKER_HOST', `unix://${bench.path('silent')}`);
  const call = new Engine().call('list', (docker, abortSignal) => docker.listContainers({ abortSignal }), {
    deadline: 50,
  });
  await expect(call).rejects.toMatchObject({
    outcome: { reason: 'sandbox', message: expect.stringContaining('50ms') },
  });

  const controller = new AbortController();
  silent.once('connection', () => controller.abort(new Error('enough')));
  await expect(prepareSandboxes({ ...bench.host(), signal: controller.signal })).rejects.toThrow('enough');
});

test('a setting that the kind cannot enforce is pointed out', async () => {
  const bench = new Bench('none');
  await prepareSandboxes(bench.host({ spec: { memory: 2 ** 30, network: 'none' } }));
  expect(bench.said).toEqual([expect.stringContaining('sandbox.memory'), expect.stringContaining('sandbox.network')]);
});

test('`ps` finds the same processes as /proc', async () => {
  const bench = new Bench('none');
  const { sleep, count } = sleeper();
  (await bench.open()).sh(`env -i ${sleep} & ${sleep} & wait`).catch(() => {});
  await eventually(() => expect(count()).toBe(2));
  const processTree = { mark: sandboxStateIn(bench.path('owner')).id };
  const native = pidsOf(processTree);
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  const listed = pidsOf(processTree);
  platform.mockRestore();
  expect(native).toHaveLength(3);
  expect(listed.sort()).toEqual(native.sort());
});
