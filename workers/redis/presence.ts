// Which workers there are. Each renews a key of its own, which expires soon after it is killed or frozen.
import type { Redis } from 'ioredis';
import { z } from 'zod';
import { settlesWithin } from '../lib/clock.ts';
import { kinds } from './messages.ts';
import { connect, prefix, unreachable } from './redis.ts';

export const presenceInterval = 2000;
const presenceLifetime = 5 * presenceInterval;

/** A person is waiting for `status`. */
const pingTimeout = 2000;

const roll = `${prefix}:workers`;

const presenceSchema = z.object({
  name: z.string(),
  pid: z.number(),
  version: z.string(),
  /** How many jobs of each kind it runs at once. */
  jobs: z.number(),
  /** It takes no more jobs. */
  stopping: z.boolean(),
  running: z.array(z.object({ kind: z.enum(kinds), repository: z.string(), id: z.string() })),
});
export type Presence = z.infer<typeof presenceSchema>;

export async function announce(redis: Redis, address: string, presence: Presence): Promise<void> {
  const key = `${roll}:${address}`;
  const batch = redis.multi().set(key, JSON.stringify(presence), 'PX', presenceLifetime);
  await batch.sadd(roll, key).pexpire(roll, presenceLifetime).exec();
}

export async function withdraw(redis: Redis, address: string): Promise<void> {
  const key = `${roll}:${address}`;
  await redis.multi().del(key).srem(roll, key).exec();
}

export async function listWorkers(redis: Redis): Promise<Presence[]> {
  const keys = await redis.smembers(roll);
  const texts = keys.length > 0 ? await redis.mget(keys) : [];
  const expired = keys.filter((_, at) => !texts[at]);
  if (expired.length > 0) await redis.srem(roll, expired);
  return texts
    .flatMap((text) => (text ? (presenceSchema.safeParse(JSON.parse(text)).data ?? []) : []))
    .sort((a, b) => a.name.localeCompare(b.name));
}

export type Ping = { workers: Presence[] } | { problem: string };

/** Tries once, briefly. The problem is a sentence, and never shows the password. */
export async function pingRedis(url: string): Promise<Ping> {
  const redis = connect(url, { lazyConnect: true, retryStrategy: () => null });
  let cause: unknown;
  redis.on('error', (error) => {
    cause ??= error;
  });
  const asked = redis
    .connect()
    .then(async (): Promise<Ping> => ({ workers: await listWorkers(redis) }))
    .catch((error: unknown) => ({ problem: unreachable(url, cause ?? error) }));
  const answered = await settlesWithin(pingTimeout, asked);
  redis.disconnect();
  return answered ? asked : { problem: unreachable(url, 'no answer') };
}
