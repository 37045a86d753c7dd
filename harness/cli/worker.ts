import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { makeCacheRoot } from '../../workers/git/stores.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { variablesIn } from '../../workers/lib/references.ts';
import { Fault } from '../../workers/protocol/faults.ts';
import { findRepository } from '../project/repository.ts';
import { refuseUntrusted, untrustedReach } from '../project/trust.ts';
import { isRedisUrl } from '../settings/addresses.ts';
import { readSettings } from '../settings/read-settings.ts';
import type { Options } from './options.ts';
import { localTime, print } from './output.ts';

/** To end the jobs and hand over their work. What is left after it, the next worker here clears. */
const grace = 20_000;

export async function main(_args: string[], options: Options & { redis?: string; jobs: number }): Promise<number> {
  const given = (options.redis ?? process.env.REDIS_URL)?.trim();
  const { url, maskedPaths } = given ? { url: given, maskedPaths: [] } : await fromRepository(options.C);
  if (!url)
    throw new Refusal('Say which Redis to serve: set REDIS_URL, give --redis, or set `redis` in nightjar.yaml.');
  if (given && !isRedisUrl(given)) {
    throw new Refusal(
      `${options.redis ? '--redis' : 'REDIS_URL'} is not a Redis URL. Write it like redis://:password@host:6379, ` +
        'with / # ? in the password percent-encoded.',
    );
  }
  const cache = makeCacheRoot();
  const signals = stopOnSignals();
  const { serve } = await import('../../workers/redis/serve.ts');
  await serve({ url, jobs: options.jobs, cache, maskedPaths, say, ...signals });
  say('Stopped.');
  // BullMQ may still be waiting for a Redis that has gone.
  exitAfter(0, 0);
  return 0;
}

/** The checkout may hold hidden tests, so it is hidden from sandboxes as the scheduler's own is. */
async function fromRepository(folder: string): Promise<{ url?: string; maskedPaths: string[] }> {
  const repository = await findRepository(folder).catch(() => undefined);
  if (!repository || !existsSync(join(repository.root, 'nightjar.yaml'))) return { maskedPaths: [] };
  const { root, commonDir } = repository;
  refuseUntrusted(await untrustedReach(repository));
  const { redis, logs } = readSettings(root, { environment: 'optional' });
  if (redis && !isRedisUrl(redis))
    throw new Refusal(`\`redis\` in nightjar.yaml needs ${variablesIn(redis).join(', ')} in the environment.`);
  return { url: redis, maskedPaths: [root, commonDir, resolve(root, logs)] };
}

function say(line: string): void {
  print(`${localTime(Date.now())}  ${line}`);
}

function stopOnSignals(): { finish: AbortSignal; now: AbortSignal } {
  const [finish, now] = [new AbortController(), new AbortController()];
  const stopNow = (signal: string): void => {
    if (now.signal.aborted) return;
    say('Stopping now. Work so far is handed over.');
    now.abort(new Fault('worker_lost', `The worker on ${hostname()} was told to stop (${signal}).`));
    exitAfter(grace, 1);
  };
  process.on('SIGINT', () => {
    if (finish.signal.aborted) return stopNow('SIGINT');
    say('Finishing what is running. Press Ctrl-C again to stop now.');
    finish.abort();
  });
  for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, stopNow);
  return { finish: finish.signal, now: now.signal };
}

/** Unless the process has ended by itself. */
function exitAfter(milliseconds: number, code: number): void {
  setTimeout(() => process.exit(code), milliseconds).unref();
}
