import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { type Job, Worker } from 'bullmq';
import { settlesWithin } from '../lib/clock.ts';
import {
  closeTimeout,
  connect,
  expireQueues,
  ignore,
  prefix,
  reconnectInterval,
  redisName,
  unreachable,
} from './connection.ts';
import { type Kind, kinds, version } from './messages.ts';
import { announce, presenceInterval, refuseWrongLogin, withdraw } from './presence.ts';
import { runJob, type WorkerProcess } from './run-job.ts';
import { WorkerDir } from './worker-dir.ts';

interface ServeOptions {
  url: string;
  /** How many jobs of each kind run at once. */
  jobs: number;
  /** nightjar's folder in the user's cache. */
  cache: string;
  /** More folders that no sandbox may see. */
  maskedPaths: string[];
  /** Take no more jobs, and return when those under way are done. */
  finish: AbortSignal;
  /** Cut off the jobs, with this signal's reason. Their work is still handed over. */
  now: AbortSignal;
  say(line: string): void;
}

const workerOptions = {
  prefix,
  // Each job renews its own lock, for as long as its scheduler asks.
  skipLockRenewal: true,
  stalledInterval: 1000,
  // Only the scheduler retries, so that no job runs twice.
  maxStalledCount: 0,
  // In seconds. A frozen worker can swallow the call that wakes the others, so they also look by themselves.
  drainDelay: 1,
  runRetryDelay: reconnectInterval,
  skipVersionCheck: true,
  removeOnComplete: { count: 0 },
  removeOnFail: { count: 0 },
};

/** Does jobs for any scheduler that uses this Redis, until it is told to stop. */
export async function serve({ url, jobs, cache, maskedPaths, finish, now, say }: ServeOptions): Promise<void> {
  const stopping = AbortSignal.any([finish, now]);
  const stopped = stopping.aborted || once(stopping, 'abort');
  await refuseWrongLogin(url);
  const [dir, ...abandoned] = WorkerDir.takeFree(cache);
  await Promise.all([dir, ...abandoned].map((each) => each.clear(say)));
  for (const each of abandoned) each.release();

  const [id, name] = [randomUUID(), `${hostname()}/${dir.number}`];
  const closed = new AbortController();
  const redis = connect(url, closed.signal);
  const worker: WorkerProcess = {
    name,
    redis,
    dir,
    maskedPaths: [cache, ...maskedPaths],
    signal: now,
    finish,
    running: new Set(),
    say,
    announce: () => {
      if (redis.status !== 'ready') return;
      const presence = { name, pid: process.pid, version, jobs, stopping: stopping.aborted };
      Promise.all([announce(redis, id, { ...presence, running: [...worker.running] }), expireQueues(redis)]).catch(
        ignore,
      );
    },
  };
  let down = false;
  redis.on('ready', () => {
    down = false;
    worker.announce();
    say(`Worker ${name} is taking jobs from ${redisName(url)}.`);
  });
  redis.on('error', (error) => {
    if (!down) say(`${unreachable(url, error)} Trying until it can.`);
    down = true;
  });
  const renewal = setInterval(worker.announce, presenceInterval);

  const underWay = new Set<Promise<unknown>>();
  const consumers = new Set<Worker>();
  // BullMQ does not notice a higher concurrency while it is busy. So each slot is a consumer, which can be replaced.
  const openSlot = (kind: Kind): void => {
    const makeRoom = (): void => {
      if (stopping.aborted || consumer.closing) return;
      void consumer.close().then(() => consumers.delete(consumer), ignore);
      openSlot(kind);
    };
    const take = (job: Job): Promise<unknown> => {
      const result = runJob(worker, job, makeRoom).finally(() => underWay.delete(result));
      underWay.add(result);
      return result;
    };
    const consumer: Worker = new Worker(kind, take, { ...workerOptions, connection: redis })
      .on('failed', (_job, error) => say(`A job failed: ${error.message}`))
      .on('error', ignore);
    consumers.add(consumer);
  };
  // Each consumer listens to the shared connection.
  redis.setMaxListeners(0);
  for (const kind of kinds) for (let slot = 0; slot < jobs; slot += 1) openSlot(kind);
  await stopped;

  worker.announce();
  const drained = Promise.all([...consumers].map((consumer) => consumer.close()));
  // With Redis away, BullMQ would wait for it to come back.
  do await Promise.allSettled(underWay);
  while (!(await settlesWithin(closeTimeout, drained)) && underWay.size > 0);
  clearInterval(renewal);
  await settlesWithin(closeTimeout, Promise.all([withdraw(redis, id), expireQueues(redis)]));
  closed.abort();
  redis.disconnect();
  dir.release();
}
