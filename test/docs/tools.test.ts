// The manual's commands that measure or deploy. Their figures are not judged here, only that they run.
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { dockerEnv } from '../rig/needs.ts';
import { repository } from '../rig/night.ts';
import { needsPrograms, programs } from '../rig/programs.ts';
import { builtCli } from '../rig/scratch.ts';
import { root } from './pages.ts';

const built = (script: string): string => join(builtCli, '../../../scripts', script);
const compose = process.env.NIGHTJAR_TEST_COMPOSE;

function run([file, ...args]: string[], more = {}) {
  return execa(file, args, { cwd: root, env: { ...repository().env, ...more }, extendEnv: false, reject: false });
}

test('the benchmark measures a row and gives a verdict', async () => {
  const { stdout, stderr } = await run([process.execPath, built('benchmark/main.js'), 'help']);

  expect(stderr).toBe('');
  expect(stdout).toMatch(/^\| help \|.*\| \d+\.\d\d \| at most 2 \| (met|\*\*missed\*\*) \|$/m);
});

test('each agent makes the one edit, and its tokens are counted', async (context) => {
  needsPrograms(context);
  const offline = ['bwrap', '--unshare-net', '--dev-bind', '/', '/'];
  const { stdout, stderr } = await run([...offline, process.execPath, built('one-edit.js')], {
    PATH: `${programs}:${process.env.PATH}`,
  });

  expect(stdout.match(/(?<=^\| )[\w -]+(?= \|.*\d \|$)/gm), stderr).toEqual(['built-in', 'Claude Code', 'Codex']);
});

// Starting it would pull images, which the test engine cannot.
test.skipIf(!compose)('Compose reads the file, and insists on a password', async () => {
  const config = [compose, '-f', 'docker/compose.yaml', 'config', '--format=json'];
  const { services } = JSON.parse((await run(config, { ...dockerEnv, REDIS_PASSWORD: 'madeup' })).stdout);

  expect(services.worker.environment.REDIS_URL).toBe('redis://:madeup@redis:6379');
  expect(services.redis.ports).toMatchObject([{ host_ip: '127.0.0.1', published: '6379' }]);
  expect((await run(config, dockerEnv)).stderr).toContain('Set REDIS_PASSWORD');
});
