import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import type { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Stores } from '../../workers/git/stores.ts';
import { type AwakeTimer, awakeTimer } from '../../workers/lib/clock.ts';
import { formatDuration } from '../../workers/lib/text.ts';
import { Fault, outcomeOf } from '../../workers/protocol/faults.ts';
import type { AttemptJob, JobControl, VerifyJob } from '../../workers/protocol/jobs.ts';
import { expireQueues, ignore, jobKey, keyLifetime, redisName, unreachable } from '../../workers/redis/connection.ts';
import {
  type JobData,
  parsed,
  progressSchema,
  type Reply,
  type WorkerId,
  workerId,
} from '../../workers/redis/messages.ts';
import { PackTransfer } from '../../workers/redis/pack-transfer.ts';
import { listWorkers } from '../../workers/redis/presence.ts';
import { packFor, storeHandover } from './job-files.ts';

/** Only deadlines depend on this. Progress and results arrive as events. */
const checkInterval = 1000;

/** A shorter wait for a busy worker is not worth a line. */
const quietChecks = 10;

export interface RedisOptions {
  url: string;
  /** How long a job waits for Redis, for any worker to exist, or for its own worker to renew the lock. */
  timeout: number;
  /** How long it waits while every worker is busy. */
  longestWait: number;
  /** Folders that no sandbox may see. */
  maskedPaths: string[];
  say(line: string): void;
  onLeftOut(worker: string, detail: string): void;
}

interface Context extends RedisOptions {
  redis: Redis;
  /** Why the connection is down. */
  lastError(): unknown;
  queue: Queue;
  stores: Stores;
  job: AttemptJob | VerifyJob;
  evidence: string;
  avoid: string[];
  control: JobControl;
}

/** One BullMQ job on the scheduler's side. It answers the worker's requests, and gives every wait a deadline. */
export class SentJob {
  readonly id = `job-${randomUUID()}`;
  /** Known once the job has started. */
  worker: WorkerId | undefined;
  readonly #context: Context;
  readonly #transfer: PackTransfer;
  /** Its reason holds the job's return value, or the error that ended it. */
  readonly #ended = new AbortController();
  readonly #deadline: AwakeTimer;
  /** What the job is waiting for, as a sentence. */
  #obstacle: string;
  #storing: Promise<unknown> = Promise.resolve();
  #lastMessage = 0;
  #checks = 0;
  #unanswered = 0;

  constructor(context: Context) {
    this.#context = context;
    this.#transfer = new PackTransfer(context.redis, this.id);
    this.#obstacle = unreachable(context.url, 'no answer');
    this.#deadline = awakeTimer(context.timeout, () => this.#giveUp(this.#obstacle, context.timeout));
  }

  /** Adds the job once `ready`, and resolves to its return value. */
  async run(data: JobData, ready: Promise<unknown>): Promise<unknown> {
    const { redis, queue, control, longestWait } = this.#context;
    const ended = once(this.#ended.signal, 'abort');
    let checking: Promise<unknown> = this.#add(data, ready).catch((error: unknown) => this.#lose(error));
    const check = (): void => {
      this.#unanswered += 1;
      if (redis.status !== 'ready') this.#report(unreachable(this.#context.url, this.#context.lastError()));
      else if (this.#unanswered > 3) this.#report(unreachable(this.#context.url, 'no answer'));
      checking = checking.then(() => this.#check()).catch((error: unknown) => this.#lose(error));
    };
    const cancel = (): void => (this.worker ? check() : this.fail(control.signal.reason));
    const interval = setInterval(check, checkInterval);
    const busy = awakeTimer(longestWait, () => this.worker ?? this.#giveUp('Every worker is busy.', longestWait));
    control.signal.addEventListener('abort', cancel);
    await ended;

    control.signal.removeEventListener('abort', cancel);
    clearInterval(interval);
    for (const timer of [busy, this.#deadline]) timer.cancel();
    // Without its control key, a job that is still running stops.
    redis.del(jobKey(this.id, 'control'), jobKey(this.id, 'pieces')).catch(ignore);
    const { value, error } = this.#ended.signal.reason;
    if (error) checking.then(() => queue.remove(this.id)).catch(ignore);
    // Work that is half stored must not arrive after the attempt's line is written.
    await this.#storing.catch(ignore);
    if (error) throw control.signal.aborted ? control.signal.reason : error;
    return value;
  }

  complete(value: unknown): void {
    this.#ended.abort({ value });
  }

  fail(error: unknown): void {
    this.#ended.abort({ error });
  }

  stalled(): void {
    this.#giveUp(`The worker ${this.worker?.name ?? 'that took the job'} is silent.`, this.#context.timeout);
  }

  /** Takes a progress event. The worker sends nothing new while it waits for a reply. */
  async receive(data: unknown): Promise<void> {
    const { redis, stores, job, control } = this.#context;
    const { number, message } = parsed(progressSchema, data, 'A message from a worker');
    if (number <= this.#lastMessage || this.#ended.signal.aborted) return;
    this.#lastMessage = number;
    const reply = (value: Partial<Reply>): Promise<unknown> => {
      const key = jobKey(this.id, `reply-${number}`);
      return redis.multi().rpush(key, JSON.stringify(value)).pexpire(key, keyLifetime).exec();
    };
    this.#deadline.restart();
    if (message.kind === 'started') this.worker = { name: message.worker, id: message.id };
    else if (message.kind === 'progress') control.onProgress?.(message.progress);
    else if (message.kind === 'reserve')
      await reply({ grant: (await control.account?.reserve(message.most)) ?? { kind: 'granted' } });
    else if (message.kind === 'settle') {
      control.account?.settle(message.charge);
      await reply({});
    } else if (message.kind === 'offer')
      await reply({ failure: await control.offer?.(message.result, message.canRepair) });
    else if (message.kind === 'fetch') {
      const { chunks, ...more } = packFor(stores, job, message);
      await reply({ ...more, size: await this.#transfer.upload(chunks, this.#ended.signal) });
    } else {
      const bytes = await buffer(this.#transfer.download(message.size));
      this.#ended.signal.throwIfAborted();
      this.#storing = storeHandover(this.#context, message, bytes);
      await this.#storing;
      await reply({});
    }
  }

  async #add(data: JobData, ready: Promise<unknown>): Promise<void> {
    const { redis, queue } = this.#context;
    await ready;
    if (this.#ended.signal.aborted) return;
    const control = redis.set(jobKey(this.id, 'control'), JSON.stringify({ tick: 0 }), 'PX', keyLifetime);
    await Promise.all([control, queue.add('job', data, { jobId: this.id })]);
    await Promise.all([redis.pexpire(queue.toKey(this.id), keyLifetime), expireQueues(redis)]);
  }

  async #check(): Promise<void> {
    if (this.#ended.signal.aborted) return;
    const { redis, queue, control, url, timeout, longestWait, avoid, say } = this.#context;
    const cancel = control.signal.aborted ? outcomeOf(control.signal.reason) : undefined;
    const [known, lockLeft, workers] = await Promise.all([
      redis.set(jobKey(this.id, 'control'), JSON.stringify({ tick: ++this.#checks, cancel }), 'PX', keyLifetime, 'XX'),
      redis.pttl(`${queue.toKey(this.id)}:lock`),
      this.worker ? [] : listWorkers(redis),
      redis.pexpire(queue.toKey(this.id), keyLifetime),
    ]);
    this.#unanswered = 0;
    if (!known) this.fail(new Fault('worker_lost', `${redisName(url)} has lost the job. It may have restarted.`));
    else if (this.worker) {
      // Only living workers detect a stall, so the last one to die is found here.
      this.#obstacle = `The worker ${this.worker.name} is silent.`;
      if (lockLeft < timeout / 2) this.#report(this.#obstacle);
      // After a cancellation it is not enough to be alive: the worker has to hand over.
      else if (lockLeft > timeout - checkInterval && !cancel) this.#deadline.restart();
    } else if (workers.some((each) => !each.stopping && !avoid.includes(workerId(each)))) {
      this.#deadline.restart();
      if (this.#checks === quietChecks) say(`Every worker is busy. Jobs wait up to ${formatDuration(longestWait)}.`);
    } else this.#report(`No worker is connected to ${redisName(url)}. Start one: nightjar worker.`);
  }

  #report(obstacle: string): void {
    const { say, timeout } = this.#context;
    this.#obstacle = obstacle;
    if (!this.#ended.signal.aborted) say(`${obstacle} Jobs wait up to ${formatDuration(timeout)}.`);
  }

  #giveUp(why: string, after: number): void {
    this.fail(new Fault('worker_lost', `${why} The job waited for ${formatDuration(after)}.`));
  }

  #lose(error: unknown): void {
    this.fail(new Fault('worker_lost', unreachable(this.#context.url, error)));
  }
}
