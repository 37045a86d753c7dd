// `npm run soak`: many more of the mornings that CI plays two of. MORNINGS and SEED may be set.
import { expect, test } from 'vitest';
import { playMornings } from '../rig/random-mornings.ts';

const first = Number(process.env.SEED ?? 100);
const seeds = Array.from({ length: Number(process.env.MORNINGS ?? 30) }, (_, at) => first + at);

test.each(seeds)('random mornings with seed %i', async (seed) => {
  expect(await playMornings(seed, 25)).toHaveLength(25);
});
