import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DelayedError, type Job } from 'bullmq';
import type { Redis } from 'ioredis';
import { packRange } from '../git/packs.ts';
import type { Stores } from '../git/stores.ts';
import { attempt } from '../jobs/attempt/attempt.ts';
import { verify } from '../jobs/verify.ts';
import { messageOf } from '../lib/errors.ts';
import { namesIn } from '../lib/files.ts';
import { removeTree } from '../lib/remove-tree.ts';
import { Fault, outcomeOf } from '../protocol/faults.ts';
import { attemptJobSchema, type JobBasics, type JobControl, type Progress, verifyJobSchema } from '../protocol/jobs.ts';
import { describeOutcome } from '../protocol/outcome-text.ts';
import { ignore } from './connection.ts';
import { jobDataSchema, parsed, type ReturnValue, sameVersion, version, workerId } from './messages.ts';
import type { Presence } from './presence.ts';
import { SchedulerLink } from './scheduler-link.ts';
import { keptWork, type WorkerDir } from './worker-dir.ts';

/** In milliseconds: how long a job that is not for this worker stays out of the queue. */
const handBackDelay = 100;

/** What the jobs of one worker process share. */
export interface WorkerProcess {
  name: string;
  redis: Redis;
  dir: WorkerDir;
  /** Folders that no sandbox may see. */
  maskedPaths: string[];
  /** Cuts off every job. */
  signal: AbortSignal;
  /** The worker takes no more jobs, so it must not wait for a clean run that only it could make. */
  finish: AbortSignal;
  running: Set<Presence['running'][number]>;
  /** Publishes `running`. */
  announce(): void;
  say(line: string): void;
}

/**
 * One job, from BullMQ to its result. It throws if the job cannot be read, and BullMQ passes the message on.
 * `makeRoom` lets another job start while this one waits for its clean run.
 */
export async function runJob(worker: WorkerProcess, queued: Job, makeRoom: () => void): Promise<ReturnValue> {
  const { name, dir, say } = worker;
  const theirs: unknown = queued.data?.version ?? 'another version';
  if (theirs !== version)
    throw new Error(`The worker ${name} runs nightjar ${version}, and the run has ${theirs}. ${sameVersion}`);
  const what = `The job for the worker ${name}`;
  const { repository, channel, maskedPaths, avoid, offers, job: unparsed } = parsed(jobDataSchema, queued.data, what);
  const id = workerId({ name, pid: process.pid });
  if (avoid.includes(id)) {
    await queued.moveToDelayed(Date.now() + handBackDelay, queued.token);
    throw new DelayedError();
  }
  const { kind, job } =
    queued.queueName === 'attempt'
      ? { kind: 'attempt' as const, job: parsed(attemptJobSchema, unparsed, what) }
      : { kind: 'verify' as const, job: parsed(verifyJobSchema, unparsed, what) };

  const mirror = dir.mirror(repository);
  const { stores } = mirror;
  const evidence = dir.newJobFolder();
  const link = new SchedulerLink(queued, worker.redis);
  const handOver = handOverChanges(link, stores, job, evidence);
  const signal = AbortSignal.any([link.signal, worker.signal]);
  const onProgress = (progress: Progress): void => {
    // Each round's work goes ahead while the checks run, so that it outlives this worker.
    if ('phase' in progress && progress.phase === 'first_run') handOver().catch(ignore);
    link.tell({ kind: 'progress', progress });
  };
  const listed = { kind, repository, id: job.id };
  const list = (isRunning: boolean): void => {
    if (isRunning) worker.running.add(listed);
    else worker.running.delete(listed);
    worker.announce();
  };
  const offer: JobControl['offer'] = async (result, canRepair) => {
    await handOver();
    if (worker.finish.aborted) return undefined;
    list(false);
    makeRoom();
    const message = { kind: 'offer', result: { ...result, worker: name }, canRepair } as const;
    const failure = await link.offer(message, AbortSignal.any([signal, worker.finish]));
    if (failure) list(true);
    else if (worker.finish.aborted) throw new Fault('worker_lost', `The worker ${name} stopped during the clean run.`);
    else signal.throwIfAborted();
    return failure;
  };
  const perform = async (): Promise<ReturnValue> => {
    await mirror.fetch(job.base, link);
    const host = {
      spec: job.sandbox,
      maskedPaths: [...worker.maskedPaths, ...maskedPaths],
      say,
      signal: worker.signal,
    };
    const sandboxes = await mirror.sandboxes(channel, host, signal);
    const context = { stores, sandboxes: async () => sandboxes, evidence: () => evidence };
    const control = { signal, onProgress, account: link.account, offer: offers ? offer : undefined };
    const result = await (kind === 'attempt' ? attempt(context, job, control) : verify(context, job, control));
    return { result: { ...result, worker: name } };
  };

  list(true);
  say(`${job.id}: started`);
  link.tell({ kind: 'started', worker: name, id });
  try {
    const value = await perform().catch((error: unknown) => ({ outcome: outcomeOf(error) }));
    await handOver();
    stores.dropWork(job.id);
    say(`${job.id}: ${'outcome' in value ? describeOutcome(value.outcome) : 'done'}`);
    return value;
  } catch (error) {
    say(`${job.id}: dropped. ${messageOf(error)}${stores.workOf(job.id) ? ` ${keptWork(stores, job.id)}` : ''}`);
    return { outcome: outcomeOf(error) };
  } finally {
    link.close();
    list(false);
    await removeTree(evidence);
  }
}

/** Each call sends the work and the evidence files that the scheduler does not have yet. */
function handOverChanges(link: SchedulerLink, stores: Stores, job: JobBasics, evidence: string): () => Promise<void> {
  let sent: { work?: string; stamps: string[] } = { stamps: [] };
  return async () => {
    let sending = sent;
    await link.handOver(async () => {
      const latest = stores.workOf(job.id);
      const work = latest === sent.work ? undefined : latest;
      const pack = work ? await packRange(stores.private, [work], [job.base]) : Buffer.alloc(0);
      const changed = namesIn(evidence).flatMap((name) => {
        const { size, mtimeMs } = statSync(join(evidence, name));
        const stamp = `${name} ${size} ${mtimeMs}`;
        return sent.stamps.includes(stamp) ? [] : { name, stamp, bytes: readFileSync(join(evidence, name)) };
      });
      sending = { work: latest, stamps: [...sent.stamps, ...changed.map(({ stamp }) => stamp)] };
      const bytes = Buffer.concat([pack, ...changed.map((file) => file.bytes)]);
      const files = changed.map((file) => ({ name: file.name, size: file.bytes.length }));
      return { bytes, message: { kind: 'handover', work, size: bytes.length, packSize: pack.length, files } };
    });
    sent = sending;
  };
}
