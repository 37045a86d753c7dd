import { once } from 'node:events';
import { hostname } from 'node:os';
import { Worker } from 'bullmq';
import { settlesWithin } from '../lib/clock.ts';
import { messageOf } from '../lib/errors.ts';
import { Benches } from './benches.ts';
import { type Post, runErrand, salvageErrand } from './errand.ts';
import { type Kind, kinds, ticketSchema, version } from './messages.ts';
import { announce, type Presence, presenceInterval, withdraw } from './presence.ts';
import { expireQueues, prefix, reconnectInterval, redisName } from './redis.ts';
import { farewell, Wire } from './wire.ts';
import { Yard } from './yard.ts';

export interface Service {
  url: string;
  /** How many jobs of each kind run at once. */
  jobs: number;
  /** nightjar's folder in the user's cache. */
  cache: string;
  /** Take no more jobs, and return when those under way are done. */
  finish: AbortSignal;
  /** Cut off the jobs, with this signal's reason. Their work is still handed over. */
  now: AbortSignal;
  say(line: string): void;
}

/** In seconds. A frozen worker can swallow the call that wakes the others, so they also look by themselves. */
const drainDelay = 1;

/** Does jobs for any scheduler that uses this Redis, until it is told to stop. */
export async function serve({ url, jobs, cache, finish, now, say }: Service): Promise<void> {
  const stopping = AbortSignal.any([finish, now]);
  const stopped = stopping.aborted || once(stopping, 'abort');
  const yards = Yard.takeFree(cache);
  const [yard, ...abandoned] = yards;
  const leftovers = await Promise.all(yards.map((each) => each.clear()));

  const name = `${hostname()}/${yard.number}`;
  const wire = new Wire(url);
  const post: Post = { name, wire, yard, benches: new Benches(cache, say, now), signal: now, say };
  const running = new Map<object, Presence['running'][number]>();
  const errands = new Set<Promise<unknown>>();
  const track = (errand: Promise<unknown>): Promise<unknown> => {
    const settled = errand.catch((error) => say(`A job went wrong: ${messageOf(error)}`));
    errands.add(settled);
    return settled.finally(() => errands.delete(settled));
  };
  const show = (): void => {
    const presence = { name, pid: process.pid, version, jobs, stopping: stopping.aborted };
    announce(wire.redis, wire.address, { ...presence, running: [...running.values()] }).catch(() => undefined);
  };
  const take = async (kind: Kind, data: unknown): Promise<void> => {
    const ticket = ticketSchema.safeParse(data).data;
    // A scheduler sends a ticket again if it leaves the queue unclaimed.
    if (!ticket || stopping.aborted) return;
    const claimed = (id: string): void => {
      running.set(ticket, { kind, repository: ticket.repository, id });
      show();
    };
    await track(runErrand(post, kind, ticket, claimed));
    if (running.delete(ticket)) show();
  };

  narrate(wire, `Worker ${name} is taking jobs from ${redisName(url)}.`, say);
  wire.on('up', show);
  const renewal = setInterval(() => {
    show();
    expireQueues(wire.redis).catch(() => undefined);
  }, presenceInterval);
  await Promise.race([once(wire, 'up'), stopped]);

  const salvages = yards.flatMap((each, at) => leftovers[at]?.map((folder) => salvageErrand(post, each, folder)));
  void track(Promise.all(salvages).finally(() => releaseAll(abandoned)));
  const workers = stopping.aborted ? [] : kinds.map((kind) => listen(url, kind, jobs, (data) => take(kind, data)));
  await stopped;

  show();
  // With Redis away, BullMQ would wait for it to come back.
  const closed = Promise.all(workers.map((worker) => worker.close(wire.trouble !== undefined)));
  await Promise.all(errands);
  await settlesWithin(farewell, closed);
  clearInterval(renewal);
  await settlesWithin(farewell, Promise.all([withdraw(wire.redis, wire.address), expireQueues(wire.redis)]));
  await wire.close();
  yard.release();
}

function listen(url: string, kind: Kind, concurrency: number, take: (data: unknown) => Promise<void>): Worker {
  const worker = new Worker(kind, (job) => take(job.data), {
    connection: { url, retryStrategy: () => reconnectInterval },
    prefix,
    concurrency,
    drainDelay,
    runRetryDelay: reconnectInterval,
    skipVersionCheck: true,
    removeOnComplete: { count: 0 },
    removeOnFail: { count: 0 },
  });
  // The wire reports trouble with Redis. A lost lock does not matter, since the scheduler says who holds a job.
  return worker.on('error', () => {});
}

/** One line for each change, however often Redis is tried. */
function narrate(wire: Wire, ready: string, say: Service['say']): void {
  let last: 'up' | 'down' | undefined;
  const tell = (state: typeof last, line: string): void => {
    if (state !== last) say(line);
    last = state;
  };
  wire.on('up', () => tell('up', ready)).on('down', (trouble) => tell('down', `${trouble} Trying until it can.`));
}

function releaseAll(yards: Yard[]): void {
  for (const yard of yards) yard.release();
}
