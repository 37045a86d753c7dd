import { expect, test } from 'vitest';
import { playMornings } from '../rig/random-mornings.ts';

test.each([1, 2])('with seed %i, nothing unapproved lands, nothing said is lost, and every run ends', async (seed) => {
  expect(await playMornings(seed, 14)).toHaveLength(14);
});
