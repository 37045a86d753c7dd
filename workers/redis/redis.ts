import { Redis, type RedisOptions } from 'ioredis';
import { messageOf } from '../lib/errors.ts';
import { kinds } from './messages.ts';

/** Begins the name of every key and channel. */
export const prefix = 'nightjar';

/** What a killed process leaves in Redis is gone after this. It outlasts any likely job. */
export const keyLifetime = 24 * 60 * 60_000;

export const reconnectInterval = 500;

/** A connection on which an answer is this late is broken, though the system may not know it for minutes. */
const socketTimeout = 30_000;

/** A command fails at once while Redis is away. Kept for later, it could take effect after it was given up. */
export function connect(url: string, options: Pick<RedisOptions, 'lazyConnect' | 'retryStrategy'> = {}): Redis {
  return new Redis(url, {
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
    disconnectTimeout: 0,
    retryStrategy: () => reconnectInterval,
    socketTimeout,
    ...options,
  });
}

/** Without the password. */
export function redisName(url: string): string {
  return `Redis at ${new URL(url).host}`;
}

export function unreachable(url: string, error: unknown): string {
  // A name with several addresses fails with one error for each, and no message of its own.
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, '');
  return `${redisName(url)} cannot be reached (${cause}).`;
}

const queueKeys = ['wait', 'active', 'marker', 'stalled', 'meta', 'events', 'id'];

/** BullMQ would keep its keys for ever. */
export async function expireQueues(redis: Redis): Promise<void> {
  const batch = redis.pipeline();
  for (const kind of kinds) for (const key of queueKeys) batch.pexpire(`${prefix}:${kind}:${key}`, keyLifetime);
  await batch.exec();
}
