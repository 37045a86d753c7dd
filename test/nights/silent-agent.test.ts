import { expect, test } from 'vitest';
import { honest, repository, task } from '../rig/night.ts';
import { ids } from '../rig/suites.ts';

const silentAtFirst = `cue called; [ $(wc -l < $STAGE/called) -gt 12 ] || exit 0; ${honest}`;
const limits = { fault_wait: '1ms' };
const statesOf = async (repo) => Object.values(await repo.states());

test.each([
  ['with no repair rounds', ids(5), { repairs: 0 }],
  ['that go by priority', ids(5).map((id, priority) => task(id, { priority })), {}],
])('an agent that is silent twelve times and then works loses none of five tasks %s', async (_, tasks, more) => {
  const repo = repository({ tasks, agent: silentAtFirst, settings: { limits: { ...limits, ...more } } });
  expect((await repo.night()).all).toContain('it is suspected and they are not blamed');
  expect(await statesOf(repo)).toEqual(Array(5).fill('merged'));
});

test('an agent that stays silent is given up, and its tasks stay queued', async () => {
  const repo = repository({ tasks: ids(2), agent: 'true', settings: { limits: { ...limits, repairs: 0 } } });
  expect((await repo.night()).exitCode).toBe(1);
  expect([repo.log.length, await statesOf(repo)]).toEqual([21, ['queued', 'queued']]);
});

test('three tasks that crash the agent before and after it works for another are set aside', async () => {
  const repo = repository({
    tasks: [...ids(3, 'bad'), 'good'],
    agent: `case $NIGHTJAR_TASK in bad*) exit 1 ;; esac; ${honest}`,
    settings: { limits: { ...limits, outage: '1m' } },
  });
  await repo.night();
  expect(await statesOf(repo)).toEqual(['set_aside', 'set_aside', 'set_aside', 'merged']);
});
