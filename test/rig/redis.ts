// A real redis-server on a loopback port, and real workers. Both go when the test ends.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished, type TestContext } from 'vitest';
import { quietPort } from './ports.ts';
import { type Scratch, until } from './scratch.ts';

export const redisPassword = 'made-up-password-7d41';
const env = { PATH: process.env.PATH };
const installed = !spawnSync('redis-server', ['--version'], { env }).error;
let warned = false;

/** Skips the test where redis-server is missing, or fails it when NIGHTJAR_TEST_STRICT=1. */
export function needsRedis(context: Pick<TestContext, 'skip'>): void {
  if (installed) return;
  if (process.env.NIGHTJAR_TEST_STRICT === '1')
    throw new Error('This test needs redis-server, which is not installed.');
  if (!warned) process.stderr.write('Skipping tests that need Redis: redis-server is not installed.\n');
  warned = true;
  context.skip('redis-server is not installed');
}

export async function startRedis() {
  const port = String(await quietPort());
  let [server, exited] = [];
  const redis = {
    url: `redis://:${redisPassword}@127.0.0.1:${port}`,
    /** Empty, since nothing is ever saved. */
    async start() {
      const settings = ['--bind', '127.0.0.1', '--port', port, '--save', '', '--requirepass', redisPassword];
      server = spawn('redis-server', [...settings, '--dbfilename', `nightjar-${port}.rdb`], { env, cwd: tmpdir() });
      exited = once(server, 'exit');
      let output = '';
      server.stdout.on('data', (text) => (output += text));
      await until(() => output.includes('Ready to accept') || server.exitCode !== null);
      if (server.exitCode !== null) throw new Error(output);
    },
    async kill() {
      server.kill('SIGKILL');
      await exited;
    },
    freeze: () => server.kill('SIGSTOP'),
    /** The lines of the answer. */
    ask(...command: string[]) {
      const options = { env: { ...env, REDISCLI_AUTH: redisPassword }, encoding: 'utf8' } as const;
      return spawnSync('redis-cli', ['-h', '127.0.0.1', '-p', port, ...command], options)
        .stdout.split('\n')
        .filter(Boolean);
    },
    keysWithoutExpiry: () => redis.ask('keys', '*').filter((key) => redis.ask('ttl', key)[0] === '-1'),
  };
  await redis.start();
  onTestFinished(redis.kill);
  return redis;
}

/** `nightjar worker` on a "machine" of this name: a HOME of its own, with no checkout. Resolves once it takes jobs. */
export async function startWorker(
  repo: Scratch,
  url: string,
  { machine = 'one', jobs = 1, args = ['--jobs', String(jobs)] } = {},
) {
  const home = join(repo.dir, `machine-${machine}`);
  mkdirSync(home, { recursive: true });
  const process_ = execa(process.execPath, [repo.cli, 'worker', ...args], {
    cwd: home,
    env: { ...repo.env, HOME: home, REDIS_URL: url },
    extendEnv: false,
    reject: false,
    all: true,
    stdin: 'ignore',
    forceKillAfterDelay: false,
  });
  const worker = {
    home,
    output: '',
    kill: (signal: NodeJS.Signals) => process_.kill(signal),
    exitCode: async () => (await process_).exitCode,
    says: (text: string) => until(() => worker.output.includes(text)),
  };
  process_.all.on('data', (text) => (worker.output += text));
  onTestFinished(async () => {
    worker.kill('SIGCONT');
    worker.kill('SIGTERM');
    await process_;
  });
  await until(() => worker.output.includes('is taking jobs') || process_.exitCode !== null);
  if (process_.exitCode !== null) throw new Error(worker.output);
  return worker;
}
