import { once } from 'node:events';
import type { Job } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Git } from '../git/git.ts';
import { unpack } from '../git/packs.ts';
import { type AwakeTimer, awakeTimer } from '../lib/clock.ts';
import { Mutex } from '../lib/concurrency.ts';
import { formatDuration } from '../lib/text.ts';
import { Fault, Halt } from '../protocol/faults.ts';
import type { Account } from '../protocol/spend.ts';
import { ignore, jobKey } from './connection.ts';
import { controlSchema, type JobData, type Message, type Reply, replySchema } from './messages.ts';
import { PackTransfer } from './pack-transfer.ts';

const checkInterval = 500;

/** If Redis is well and nobody subscribes, the scheduler has most likely died, so the job stops this much sooner. */
const unsubscribedShare = 1 / 6;

/** A request is sent again after this many seconds. BullMQ may trim an event before a slow scheduler has read it. */
const repeatSeconds = 5;

/** A running job's contact with its scheduler. It renews the job's lock, and stops a job that is no longer wanted. */
export class SchedulerLink {
  readonly #job: Job<JobData>;
  readonly #id: string;
  readonly #redis: Redis;
  /** The job's own connection, because waiting for a reply blocks it. */
  readonly #blocking: Redis;
  readonly #transfer: PackTransfer;
  readonly #stop = new AbortController();
  readonly #closed = new AbortController();
  readonly #whenClosed = once(this.#closed.signal, 'abort');
  readonly #inOrder = new Mutex();
  readonly #silence: AwakeTimer[];
  #number = 0;

  constructor(job: Job<JobData>, redis: Redis) {
    this.#job = job;
    this.#id = String(job.id);
    this.#redis = redis;
    this.#blocking = redis.duplicate().on('error', ignore);
    this.#transfer = new PackTransfer(this.#blocking, this.#id);
    const { timeout } = job.data;
    const silent = `The worker heard nothing from the scheduler for ${formatDuration(timeout)}.`;
    // A scheduler that was asleep may still come back for the work of the stopped job.
    this.#silence = [
      awakeTimer(timeout, () => this.#stop.abort(new Fault('worker_lost', silent))),
      awakeTimer(2 * timeout, () => this.close(silent)),
    ];
    this.#watch().catch((error: unknown) => this.close(String(error)));
  }

  /** Aborted when the scheduler cancels the job, gives it up or falls silent. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** With the run's budget. A charge is sent until it is heard, or its reservation would hold up other requests. */
  readonly account: Account = {
    reserve: async (most) => {
      const { grant } = await this.#send(() => this.#request({ kind: 'reserve', most }));
      return grant ?? { kind: 'wait' };
    },
    settle: (charge) => void this.#send(() => this.#request({ kind: 'settle', charge })).catch(ignore),
  };

  tell(message: Message): void {
    this.#send(() => this.#job.updateProgress({ number: ++this.#number, message })).catch(ignore);
  }

  fetch(pack: 'history' | 'commits', has: string[], into: Git): Promise<Reply> {
    return this.#send(async () => {
      const reply = await this.#request({ kind: 'fetch', pack, has });
      await unpack(into, this.#transfer.download(reply.size));
      return reply;
    });
  }

  /** Resolves once the scheduler has stored what `collect` gives. Later messages wait for that. */
  handOver(collect: () => Promise<{ message: Message; bytes: Buffer }>): Promise<unknown> {
    return this.#send(async () => {
      const { message, bytes } = await collect();
      await this.#transfer.upload([bytes], this.#closed.signal);
      return this.#request(message);
    });
  }

  /** Resolves to how the clean run failed, if it did before `signal`. */
  async offer(message: Message & { kind: 'offer' }, signal: AbortSignal): Promise<Reply['failure']> {
    return (await this.#send(() => this.#request(message, signal))).failure;
  }

  close(why = 'The job is over.'): void {
    for (const each of [this.#closed, this.#stop]) each.abort(new Fault('worker_lost', why));
    for (const timer of this.#silence) timer.cancel();
    this.#blocking.disconnect();
  }

  #send<T>(step: () => Promise<T>): Promise<T> {
    const { signal } = this.#closed;
    const closed = this.#whenClosed.then(() => Promise.reject(signal.reason));
    return Promise.race([closed, this.#inOrder.run(() => (signal.aborted ? closed : step()))]);
  }

  /** After `signal`, the reply is an empty one. */
  async #request(message: Message, signal?: AbortSignal): Promise<Reply> {
    const number = ++this.#number;
    const key = jobKey(this.#id, `reply-${number}`);
    for (let seconds = 0; seconds === 0 || !signal?.aborted; seconds += 1) {
      if (seconds % repeatSeconds === 0) await this.#job.updateProgress({ number, message });
      // Unlike a pop, this loses nothing if the connection breaks.
      const reply = await this.#blocking.blmove(key, key, 'LEFT', 'LEFT', 1);
      if (!reply) continue;
      this.#redis.del(key).catch(ignore);
      return replySchema.parse(JSON.parse(reply));
    }
    return replySchema.parse({});
  }

  async #watch(): Promise<void> {
    const { channel, timeout } = this.#job.data;
    let lastTick: number | undefined;
    // A job that was still waiting when its scheduler died is dropped at the first check.
    let checksLeft = 1;
    while (!this.#closed.signal.aborted) {
      const [locked, text, subscribers] = await Promise.all([
        this.#job.extendLock(String(this.#job.token), timeout).catch(() => 0),
        this.#redis.get(jobKey(this.#id, 'control')),
        this.#redis.pubsub('NUMSUB', channel),
      ]);
      if (!locked || !text) return this.close('The scheduler has given the job up.');
      checksLeft =
        Number(subscribers.flat()[1]) > 0 ? 1 + (timeout * unsubscribedShare) / checkInterval : checksLeft - 1;
      if (checksLeft <= 0) return this.close('The scheduler has gone.');
      const { tick, cancel } = controlSchema.parse(JSON.parse(text));
      if (tick !== lastTick) for (const timer of this.#silence) timer.restart();
      lastTick = tick;
      if (cancel) this.#stop.abort(new Halt(cancel));
      await new Promise((resolve) => setTimeout(resolve, checkInterval));
    }
  }
}
