import { expect, test } from 'vitest';
import { measure } from '../../../../scripts/replay-benchmark/measure.ts';
import { files, replay } from '../../../../scripts/replay-benchmark/project.ts';
import { allSavings } from '../../../../scripts/replay-benchmark/savings.ts';
import { billOf } from '../../../../scripts/replay-benchmark/tokens.ts';

test('the system prompt and all tool schemas come to at most 1,500 tokens of o200k_base, as JSON', async () => {
  const { opening } = await measure([{ text: 'Done.' }], allSavings);
  expect(opening).toBeGreaterThan(500);
  expect(opening).toBeLessThanOrEqual(1500);
});

test('the replay is 90% cached, and costs at most 0.8 of what it does with no savings', async () => {
  const sizes = Object.entries(files).flatMap(([path, text]) =>
    path.startsWith('src/') ? text.match(/\n/g)?.length : [],
  );
  expect(sizes).toEqual(Array(24).fill(280));
  const on = await measure(replay(false), allSavings);
  const off = await measure(replay(false), { rereads: false, cuts: false, ranking: false });

  expect(on.cached / on.input).toBeGreaterThanOrEqual(0.9);
  expect(on.cost / off.cost).toBeLessThanOrEqual(0.8);
  // Cheap because it failed, or because the failure was cut out, would not count.
  expect(on.results.filter((text) => text.startsWith('Edited'))).toHaveLength(4);
  expect(on.results.at(-1)).toMatch(/not ok 240.*actual: undefined.*# fail 1/s);
});

test('a change to the history ends the cached prefix', () => {
  const cached = (...histories: string[][]): number =>
    billOf(histories.map((messages) => ({ tools: [], system: 'Be brief.', messages }))).cached;
  expect(cached(['a', 'b'])).toBe(0);
  expect(cached(['a', 'b'], ['x', 'b', 'c'])).toBe(cached([], ['a']));
  expect(cached(['a', 'b'], ['a', 'b', 'c'])).toBeGreaterThan(cached([], ['a']));
});
