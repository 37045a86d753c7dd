// `npm run trials`: seeded nights with a flaky test, through the real command line. NIGHTS may be set.
import { expect, test } from 'vitest';
import { repository } from '../rig/night.ts';
import { failsAtRandom, ids, tapSuite } from '../rig/suites.ts';

const nights = Number(process.env.NIGHTS ?? 20);
const tasks = ids(20);
const timeout = 7_200_000;

test.concurrent.for([5, 20, 50])(
  'an unrelated test that fails %i times in 100 costs no task',
  { timeout },
  async (percent, context) => {
    const total = { merged: 0, failures: 0, repairs: 0, suiteRuns: 0 };
    for (let seed = 1; seed <= nights; seed += 1) {
      const suite = tapSuite({ steady: 'true', unrelated: failsAtRandom(percent, seed) });
      const repo = repository({ tasks, settings: { suite } }, context);
      await repo.night();
      total.merged += repo.log.filter(({ outcome }) => outcome === 'merged').length;
      total.failures += repo.log.filter(({ outcome }) => outcome === 'failed').length;
      total.repairs += repo.log.filter(({ rounds }) => rounds > 1).length;
      total.suiteRuns += repo.cues('suite').length;
    }
    process.stdout.write(`${percent}% over ${nights} nights: ${JSON.stringify(total)}\n`);
    expect(total.merged).toBe(nights * tasks.length);
  },
);

/** The share of changes that land though they fail a steady test half the time, by whether it was seen to fail. */
async function flakyChangesLanded(settings = {}) {
  const trials = 5 * nights;
  const landed = { unseen: 0, seen: 0 };
  for (let seed = 1; seed <= trials; seed += 1) {
    const passes = `[ ! -e a.txt ] || ${failsAtRandom(50, seed)} || { cue failed; false; }`;
    const repo = repository({ tasks: ['a'], settings: { suite: tapSuite({ steady: passes }), ...settings } });
    await repo.night();
    if (repo.story.includes('a merged')) landed[repo.cues('failed').length > 0 ? 'seen' : 'unseen'] += 1;
  }
  process.stdout.write(`Of ${trials} flaky changes with ${JSON.stringify(settings)}: ${JSON.stringify(landed)}\n`);
  return { all: (landed.unseen + landed.seen) / trials, seen: landed.seen / trials };
}

test('where the suite runs twice, a flaky change lands in at most 35% of trials', { timeout }, async () => {
  expect((await flakyChangesLanded({ workspace_suite: true })).all).toBeLessThanOrEqual(0.35);
});

// One run of the suite misses half of them, whatever nightjar does.
test('where it runs once, a flaky change lands after a failure in at most 10% of trials', { timeout }, async () => {
  expect((await flakyChangesLanded()).seen).toBeLessThanOrEqual(0.1);
});
