import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from 'bullmq';
import { awakeTimer } from '../../workers/lib/clock.ts';
import { formatDuration } from '../../workers/lib/text.ts';
import { Fault } from '../../workers/protocol/faults.ts';
import type { Kind, Ticket } from '../../workers/redis/messages.ts';
import { listWorkers } from '../../workers/redis/presence.ts';
import { expireQueues, keyLifetime, prefix, redisName, unreachable } from '../../workers/redis/redis.ts';
import type { Wire } from '../../workers/redis/wire.ts';
import type { Order } from './order.ts';

/** How often a ticket that nobody has claimed is looked after. A free worker takes one without this delay. */
const lookInterval = 1000;

/** A shorter wait for a busy worker is not worth a line. */
const quietLooks = 10;

/** Nothing reads BullMQ's events. */
const streams = { events: { maxLen: 1 } };

export interface Terms {
  url: string;
  /** How long a job waits for Redis, for any worker to exist, or for a word from its own. */
  patience: number;
  /** Folders that no sandbox may see. */
  maskedPaths: string[];
  /** How long it waits while every worker is busy. */
  longestWait: number;
  say(line: string): void;
}

/** Keeps each ticket in its BullMQ queue until a worker claims it, whatever Redis forgets. */
export class Tickets {
  readonly #wire: Wire;
  readonly #terms: Terms;
  readonly #queues: Record<Kind, Queue>;

  constructor(wire: Wire, terms: Terms) {
    this.#wire = wire;
    this.#terms = terms;
    // The wire reports trouble with Redis.
    const open = (kind: Kind): Queue =>
      new Queue(kind, { connection: wire.redis, prefix, streams, skipVersionCheck: true }).on('error', () => {});
    this.#queues = { attempt: open('attempt'), verify: open('verify') };
  }

  /** Returns when the order has been claimed or has ended. It ends the order if the wait outlasts its deadline. */
  async offer(kind: Kind, ticket: Ticket, order: Order): Promise<void> {
    const { url, patience, longestWait, say } = this.#terms;
    const wire = this.#wire;
    const queue = this.#queues[kind];
    const { unclaimed } = order;
    if (unclaimed.aborted) return;
    const silent = unreachable(url, 'no answer');
    let obstacle = silent;
    const giveUp = (why: string, after: number): void =>
      order.fail(new Fault('worker_lost', `${why} The job waited for ${formatDuration(after)}.`));
    const deserted = awakeTimer(patience, () => giveUp(wire.trouble ?? obstacle, patience));
    const crowded = awakeTimer(longestWait, () => giveUp('Every worker is busy.', longestWait));
    let wake = new AbortController();
    const onUp = (): void => wake.abort();
    wire.on('up', onUp);
    unclaimed.addEventListener('abort', () => {
      for (const timer of [deserted, crowded]) timer.cancel();
      wire.off('up', onUp);
      wake.abort();
    });

    let id: string | undefined;
    for (let looks = 0; !unclaimed.aborted; looks += 1) {
      wake = new AbortController();
      try {
        // Before the wire is up, a claim would go unheard.
        if (!wire.trouble) {
          // A ticket leaves the queue unclaimed when Redis restarts, or its worker dies. A second one does no harm.
          if (!id || (await queue.getJobState(id)) !== 'waiting') id = await this.#add(queue, ticket);
          const served = (await listWorkers(wire.redis)).some(({ stopping }) => !stopping);
          obstacle = served ? silent : `No worker is connected to ${redisName(url)}. Start one: nightjar worker.`;
          if (served) deserted.restart();
          if (served && looks === quietLooks)
            say(`Every worker is busy. Jobs wait up to ${formatDuration(longestWait)}.`);
        }
      } catch (error) {
        obstacle = unreachable(url, error);
      }
      const reason = wire.trouble ?? (obstacle === silent ? undefined : obstacle);
      if (reason && looks > 0 && !unclaimed.aborted) say(`${reason} Jobs wait up to ${formatDuration(patience)}.`);
      await sleep(lookInterval, undefined, { signal: wake.signal }).catch(() => undefined);
    }
    if (id && !order.worker) await queue.remove(id).catch(() => undefined);
  }

  async close(): Promise<void> {
    await expireQueues(this.#wire.redis);
  }

  async #add(queue: Queue, ticket: Ticket): Promise<string> {
    const { redis } = this.#wire;
    const jobId = `job-${randomUUID()}`;
    await queue.add('ticket', ticket, { jobId });
    await Promise.all([redis.pexpire(queue.toKey(jobId), keyLifetime), expireQueues(redis)]);
    return jobId;
  }
}
