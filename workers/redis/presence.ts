// Which workers there are. Each renews a key of its own, which expires soon after it is killed or frozen.
import type { Redis } from 'ioredis';
import { z } from 'zod';
import { settlesWithin } from '../lib/clock.ts';
import { messageOf, Refusal } from '../lib/errors.ts';
import { connect, prefix, redisName, unreachable } from './connection.ts';
import { kinds } from './messages.ts';

export const presenceInterval = 2000;
const presenceLifetime = 5 * presenceInterval;

/** A person is waiting for `status`. */
const pingTimeout = 2000;

const workersKey = `${prefix}:workers`;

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

export async function announce(redis: Redis, id: string, presence: Presence): Promise<void> {
  const key = `${workersKey}:${id}`;
  const batch = redis.multi().set(key, JSON.stringify(presence), 'PX', presenceLifetime);
  await batch.sadd(workersKey, key).pexpire(workersKey, presenceLifetime).exec();
}

export async function withdraw(redis: Redis, id: string): Promise<void> {
  const key = `${workersKey}:${id}`;
  await redis.multi().del(key).srem(workersKey, key).exec();
}

export async function listWorkers(redis: Redis): Promise<Presence[]> {
  const keys = await redis.smembers(workersKey);
  const texts = keys.length > 0 ? await redis.mget(keys) : [];
  const expired = keys.filter((_, at) => !texts[at]);
  if (expired.length > 0) await redis.srem(workersKey, expired);
  return texts
    .flatMap((text) => (text ? (presenceSchema.safeParse(JSON.parse(text)).data ?? []) : []))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** `refused`: the server answered and turned the login down, so waiting will not help. */
export type Ping = { workers: Presence[] } | { problem: string; refused?: true };

/** Tries once, briefly. The problem is a sentence, and never shows the password. */
export async function pingRedis(url: string): Promise<Ping> {
  const redis = connect(url, AbortSignal.abort());
  const failed = new Promise<never>((_, reject) => redis.on('error', reject));
  const asked = Promise.race([failed, listWorkers(redis)]).then(
    (workers): Ping => ({ workers }),
    (error: unknown): Ping => {
      const words = messageOf(error).replace(/\.$/, '');
      if (!/^(WRONGPASS|NOAUTH|NOPERM)/.test(words)) return { problem: unreachable(url, error) };
      const remedy = 'Correct the password in the URL: redis://:password@host:6379, with / # ? percent-encoded.';
      return { problem: `${redisName(url)} refused the login (${words}). ${remedy}`, refused: true };
    },
  );
  const answered = await settlesWithin(pingTimeout, asked);
  redis.disconnect();
  return answered ? asked : { problem: unreachable(url, 'no answer') };
}

/** A Redis that is only away may come back, so that is no reason to refuse. */
export async function refuseWrongLogin(url: string): Promise<void> {
  const ping = await pingRedis(url);
  if ('problem' in ping && ping.refused) throw new Refusal(ping.problem);
}
