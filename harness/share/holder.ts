// Which clone's run holds the queue. Within one clone, the system's lock decides.
import { z } from 'zod';

/** `since` and `seen` are in epoch milliseconds, by that clone's clock. */
export const holderSchema = z.object({ clone: z.string(), since: z.number(), seen: z.number() });
export type Holder = z.infer<typeof holderSchema>;

/** A holder that has been silent for this long is taken for dead. */
export const silenceAllowed = 10 * 60_000;
const renewAfter = 2 * 60_000;
/** A dead run whose clock was far ahead would otherwise hold the queue until that date. */
const furthestAhead = 3_600_000;

/** `take` is for a process that has this clone's lock, so an earlier holder of this clone is dead. */
export type Claim = 'none' | 'take' | 'keep' | 'release';

export function isAlive({ seen }: Holder, now: number): boolean {
  return now - seen < silenceAllowed && seen - now < furthestAhead;
}

export function holderAfter(holder: Holder | undefined, claim: Claim, clone: string, now: number): Holder | undefined {
  const isOurs = holder?.clone === clone;
  if (claim === 'take' && (!holder || isOurs || !isAlive(holder, now))) return { clone, since: now, seen: now };
  if (!holder || !isOurs) return holder;
  if (claim === 'release') return undefined;
  return claim === 'keep' && Math.abs(now - holder.seen) >= renewAfter ? { ...holder, seen: now } : holder;
}
