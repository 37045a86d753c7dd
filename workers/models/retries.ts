// Waits out a rate limit or an overload where it happens, so that the conversation is not lost.
import { setTimeout as sleep } from 'node:timers/promises';
import { awakeNow, type PausableClock } from '../lib/clock.ts';
import { formatDuration } from '../lib/text.ts';
import type { Fault } from '../protocol/faults.ts';

/** In milliseconds. A short `limit` makes both shorter, so that it still allows several tries. */
const pauses = { first: 500, longest: 30_000 };

/** Before its first reply an agent has nothing to lose, and another agent could use its worker. */
const shareBeforeFirstReply = 1 / 10;

const realTime = {
  now: awakeNow,
  sleep: (time: number, signal: AbortSignal): Promise<void> => sleep(time, undefined, { signal }),
};

interface RetryOptions {
  time?: typeof realTime;
  /** Stands still during each pause. */
  clock?: PausableClock;
  /** Is told why, once for each run of errors. */
  say?: (text: string) => void;
}

/** One agent's retries. `limit` is how long one run of errors may last, in milliseconds. */
export class Retries {
  readonly #limit: number;
  readonly #options: RetryOptions;
  #hasHadReply = false;
  #errors?: { since: number; count: number };

  constructor(limit: number, options: RetryOptions = {}) {
    this.#limit = limit;
    this.#options = options;
  }

  get hasHadReply(): boolean {
    return this.#hasHadReply;
  }

  noteReply(): void {
    this.#hasHadReply = true;
    this.#errors = undefined;
  }

  /** Resolves when it is time to try again, or throws `fault` to the scheduler. `asked` is the provider's retry-after. */
  async pauseAfter(fault: Fault, signal: AbortSignal, asked = 0): Promise<void> {
    const { clock, say, time = realTime } = this.#options;
    this.#errors ??= { since: time.now(), count: 0 };
    const { since, count } = this.#errors;
    const limit = this.#limit * (this.#hasHadReply ? 1 : shareBeforeFirstReply);
    const left = limit - (time.now() - since);
    if (left <= asked) throw fault;
    if (count === 0) say?.(`${fault.message} Trying again for up to ${formatDuration(limit)}.`);
    this.#errors.count += 1;

    clock?.pause();
    try {
      await time.sleep(Math.min(Math.max(asked, this.#backoff(count)), left), signal);
    } catch {
      signal.throwIfAborted();
    } finally {
      clock?.resume();
    }
  }

  /** A little random, so that workers which were refused together do not come back together. */
  #backoff(count: number): number {
    const longest = Math.min(pauses.longest, this.#limit / 10);
    const first = (pauses.first * longest) / pauses.longest;
    return Math.min(first * 2 ** count, longest) * (1 - Math.random() / 4);
  }
}
