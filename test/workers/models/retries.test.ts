import { expect, test, vi } from 'vitest';
import { Retries } from '../../../workers/models/retries.ts';
import { Fault } from '../../../workers/protocol/faults.ts';

const minute = 60_000;
const fault = new Fault('provider', 'It is overloaded.');
const never = new AbortController().signal;

let now = 0;
const time = {
  now: () => now,
  async sleep(length: number) {
    now += Math.ceil(length);
  },
};

/** Fails until the retries give up, and gives the length of each pause. */
async function outage(retries: Retries, asked?: number): Promise<number[]> {
  const pauses: number[] = [];
  for (;;) {
    const start = now;
    if ((await retries.pauseAfter(fault, never, asked).catch((error: unknown) => error)) === fault) return pauses;
    pauses.push(now - start);
  }
}
const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

test('pauses grow to half a minute, end at the limit, and are explained once', async () => {
  const say = vi.fn();
  const retries = new Retries(5 * minute, { time, say });
  retries.noteReply();
  const pauses = await outage(retries);

  expect(pauses[0]).toBeLessThanOrEqual(500);
  expect(Math.max(...pauses) / 30_000).toSatisfy((share: number) => share >= 0.75 && share <= 1);
  expect(sum(pauses)).toBe(5 * minute);
  expect(say.mock.calls).toEqual([['It is overloaded. Trying again for up to 5m.']]);
});

test('before the first reply it waits a tenth as long, and each reply starts the count again', async () => {
  const retries = new Retries(5 * minute, { time });
  expect(sum(await outage(retries))).toBe(minute / 2);
  for (const _ of [1, 2]) {
    retries.noteReply();
    expect(sum(await outage(retries))).toBe(5 * minute);
  }
});

test('retry-after is obeyed while it fits in the limit', async () => {
  const retries = new Retries(5 * minute, { time });
  retries.noteReply();
  expect(await outage(retries, 2 * minute)).toEqual([2 * minute, 2 * minute]);
});
