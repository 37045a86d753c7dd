import { randomBytes, randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Queue, QueueEvents } from 'bullmq';
import type { Redis } from 'ioredis';
import type { z } from 'zod';
import type { Stores } from '../../workers/git/stores.ts';
import type { WorkerContext } from '../../workers/jobs/checkout.ts';
import { awakeNow, settlesWithin } from '../../workers/lib/clock.ts';
import { readLines } from '../../workers/lib/files.ts';
import { Fault, Halt, outcomeOf } from '../../workers/protocol/faults.ts';
import {
  type AttemptJob,
  type AttemptResult,
  attemptResultSchema,
  type Dispatcher,
  type JobControl,
  resultWithoutWork,
  type VerifyJob,
  type VerifyResult,
  verifyResultSchema,
} from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import { closeTimeout, connect, expireQueues, ignore, prefix } from '../../workers/redis/connection.ts';
import { type JobData, type Kind, parsed, returnValueSchema, version, workerId } from '../../workers/redis/messages.ts';
import { listWorkers } from '../../workers/redis/presence.ts';
import { CrossCheck, type Sent } from './cross-check.ts';
import { type RedisOptions, SentJob } from './sent-job.ts';

/** Every waiting job has the same to say, and says it at every check. */
const repeatAfter = 10 * 60_000;

/** Results stay in BullMQ's event stream until it is trimmed to this length. */
const streams = { events: { maxLen: 1000 } };

type Home = Pick<WorkerContext, 'stores' | 'evidence'>;

/** Sends jobs through BullMQ to `nightjar worker` processes. */
export class RedisDispatcher implements Dispatcher {
  readonly #home: Home;
  readonly #options: RedisOptions;
  readonly #closed = new AbortController();
  readonly #redis: Redis;
  readonly #channel = `${prefix}:${randomUUID()}`;
  readonly #subscriber: Redis;
  readonly #queues: Record<Kind, { queue: Queue; events: QueueEvents }>;
  readonly #jobs = new Map<string, SentJob>();
  readonly #crossCheck: CrossCheck;
  #lastError: unknown = 'no answer';

  constructor(home: Home, options: RedisOptions) {
    this.#home = home;
    this.#options = { ...options, say: sparingly(options.say) };
    this.#redis = connect(options.url, this.#closed.signal).on('error', (error) => {
      this.#lastError = error;
    });
    this.#subscriber = this.#redis.duplicate().on('error', ignore);
    this.#queues = { attempt: this.#open('attempt'), verify: this.#open('verify') };
    const workers = (): Promise<string[]> => this.#workersTakingJobs();
    this.#crossCheck = new CrossCheck({ git: home.stores.private, workers, onLeftOut: options.onLeftOut });
  }

  attempt(job: AttemptJob, control: JobControl): Promise<AttemptResult> {
    return this.#crossCheck.attempt(job, control.offer, (each, avoid, offer) =>
      this.#attemptOnce(each, control, avoid, offer),
    );
  }

  verify(job: VerifyJob, control: JobControl): Promise<VerifyResult> {
    return this.#crossCheck.verify(job, (each, avoid) => this.#verifyOnce(each, control, avoid));
  }

  async #attemptOnce(
    job: AttemptJob,
    { signal, onProgress, account }: JobControl,
    avoid: string[],
    offer: JobControl['offer'],
  ): Promise<Sent<AttemptResult>> {
    // All that is known of a job whose result never comes.
    const soFar = resultWithoutWork(job);
    const control: JobControl = {
      signal,
      account,
      offer,
      onProgress: (progress) => {
        if ('spend' in progress) soFar.spend = progress.spend;
        if ('phase' in progress && progress.phase === 'agent') soFar.rounds += 1;
        onProgress?.(progress);
      },
    };
    let sent: SentJob | undefined;
    try {
      sent = this.#create('attempt', job, control, avoid);
      return await this.#run(sent, 'attempt', { job, avoid, offers: offer !== undefined }, attemptResultSchema);
    } catch (error) {
      const worker = sent?.worker;
      const work = this.#home.stores.workOf(job.id);
      return { result: { ...soFar, work, worker: worker?.name, outcome: outcomeOf(error) }, worker };
    }
  }

  async #verifyOnce(job: VerifyJob, control: JobControl, avoid: string[]): Promise<Sent<VerifyResult>> {
    return this.#run(
      this.#create('verify', job, control, avoid),
      'verify',
      { job, avoid, offers: false },
      verifyResultSchema,
    ).catch((error: unknown) => {
      control.signal.throwIfAborted();
      throw errorOf(outcomeOf(error));
    });
  }

  async close(): Promise<void> {
    for (const sent of this.#jobs.values()) sent.fail(new Fault('interrupted', 'The run has ended.'));
    const parts = Object.values(this.#queues).flatMap(({ queue, events }) => [queue, events]);
    // The ping lets the jobs' own clean-up go first.
    const cleaned = this.#redis.ping().then(() => expireQueues(this.#redis));
    await settlesWithin(closeTimeout, cleaned);
    this.#closed.abort();
    for (const part of parts) part.close().catch(ignore);
    for (const connection of [this.#subscriber, this.#redis]) connection.disconnect();
  }

  #open(kind: Kind): { queue: Queue; events: QueueEvents } {
    const options = { connection: this.#redis, prefix, skipVersionCheck: true };
    // From the start of the stream, or an event could come before the first read.
    const events = new QueueEvents(kind, { ...options, lastEventId: '0', autorun: false })
      .on('progress', ({ jobId, data }) => {
        const sent = this.#jobs.get(jobId);
        sent?.receive(data).catch((error: unknown) => sent.fail(error));
      })
      .on('completed', ({ jobId, returnvalue }) => this.#jobs.get(jobId)?.complete(returnvalue))
      .on('failed', ({ jobId, failedReason }) => this.#jobs.get(jobId)?.fail(new Fault('internal', failedReason)))
      .on('stalled', ({ jobId }) => this.#jobs.get(jobId)?.stalled())
      .on('error', ignore);
    return { events, queue: new Queue(kind, { ...options, streams }).on('error', ignore) };
  }

  #create(kind: Kind, job: AttemptJob | VerifyJob, control: JobControl, avoid: string[]): SentJob {
    control.signal.throwIfAborted();
    const { stores, evidence } = this.#home;
    const connection = { redis: this.#redis, lastError: () => this.#lastError, queue: this.#queues[kind].queue };
    return new SentJob({
      ...this.#options,
      ...connection,
      stores,
      job,
      control,
      avoid,
      evidence: evidence(job.attemptId),
    });
  }

  async #run<Result>(
    sent: SentJob,
    kind: Kind,
    own: Pick<JobData, 'job' | 'avoid' | 'offers'>,
    schema: z.ZodType<Result>,
  ): Promise<Sent<Result>> {
    const { timeout, maskedPaths } = this.#options;
    const data = {
      version,
      channel: this.#channel,
      repository: nameOf(this.#home.stores),
      timeout,
      maskedPaths,
      ...own,
    };
    // An error from the server ends the reading of events, so each job starts it if it is not running.
    this.#queues[kind].events.run().catch(ignore);
    this.#jobs.set(sent.id, sent);
    const subscribed = this.#subscriber.subscribe(this.#channel);
    const returned = await sent.run(data, subscribed).finally(() => this.#jobs.delete(sent.id));
    const what = `The result from the worker ${sent.worker?.name ?? 'that took the job'}`;
    const value = parsed(returnValueSchema, returned, what);
    if ('outcome' in value) throw errorOf(value.outcome);
    return { result: parsed(schema, value.result, what), worker: sent.worker };
  }

  /** None if Redis is away, which the next job reports. */
  async #workersTakingJobs(): Promise<string[]> {
    const listed = listWorkers(this.#redis).catch(() => []);
    const workers = (await settlesWithin(closeTimeout, listed)) ? await listed : [];
    return workers.filter(({ stopping }) => !stopping).map(workerId);
  }
}

function errorOf(outcome: Outcome): Halt {
  return 'message' in outcome && outcome.reason !== 'stopped'
    ? new Fault(outcome.reason, outcome.message, outcome)
    : new Halt(outcome);
}

/** Two machines may have different repositories at the same path, so the name has a random part. */
function nameOf({ dir }: Stores): string {
  const file = join(dir, 'name');
  const [known] = readLines(file);
  if (known) return known;
  const name = `${basename(dir).replace(/-[0-9a-f]{12}$/, '')}-${randomBytes(6).toString('hex')}`;
  mkdirSync(dir, { recursive: true });
  writeFileSync(file, `${name}\n`);
  return name;
}

function sparingly(say: RedisOptions['say']): RedisOptions['say'] {
  const said = new Map<string, number>();
  return (line) => {
    if (awakeNow() - (said.get(line) ?? -repeatAfter) < repeatAfter) return;
    said.set(line, awakeNow());
    say(line);
  };
}
