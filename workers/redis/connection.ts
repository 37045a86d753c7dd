import { Redis } from 'ioredis';
import { messageOf } from '../lib/errors.ts';
import { kinds } from './messages.ts';

/** Begins the name of every key and channel. */
export const prefix = 'nightjar';

/** What a killed process leaves in Redis is gone after this. */
export const keyLifetime = 24 * 60 * 60_000;

export const reconnectInterval = 500;

/** For the last commands to reach a Redis that is well. */
export const closeTimeout = 2000;

/** A connection on which an answer is this late is broken, though the system may not know it for minutes. */
const socketTimeout = 30_000;

/** Commands wait while Redis is away, so each caller needs a deadline. Duplicates stop reconnecting at `closed` too. */
export function connect(url: string, closed: AbortSignal): Redis {
  const retryStrategy = (): number | null => (closed.aborted ? null : reconnectInterval);
  return new Redis(url, { maxRetriesPerRequest: null, disconnectTimeout: 0, retryStrategy, socketTimeout });
}

/** For errors that a deadline or the main connection reports. */
export function ignore(): void {}

/** Without the password. */
export function redisName(url: string): string {
  return `Redis at ${new URL(url).host}`;
}

export function unreachable(url: string, error: unknown): string {
  // A name with several addresses fails with one error for each, and no message of its own.
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, '');
  return `${redisName(url)} cannot be reached (${cause}).`;
}

export function jobKey(jobId: string, part: 'control' | 'pieces' | `reply-${number}`): string {
  return `${prefix}:${jobId}:${part}`;
}

const queueKeys = ['wait', 'active', 'delayed', 'marker', 'stalled', 'meta', 'events', 'id'];

/** BullMQ would keep its keys for ever. */
export async function expireQueues(redis: Redis): Promise<void> {
  const batch = redis.pipeline();
  for (const kind of kinds) for (const key of queueKeys) batch.pexpire(`${prefix}:${kind}:${key}`, keyLifetime);
  await batch.exec();
}
