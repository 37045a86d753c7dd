// Promise 9, with everything going wrong in one night.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { repository, task, until } from '../rig/night.ts';
import { call, overloaded, rateLimited, withBursts } from '../rig/scripted-model.ts';
import { smallDisk } from '../rig/small-disk.ts';
import { ids } from '../rig/suites.ts';

test('20 good tasks merge beside 4 bad ones, through an outage of the suite and bursts of 429 and 529', {
  timeout: 900_000,
}, async (context) => {
  const work = ({ texts, turns }) => {
    const [, id] = /^# Task: (.+)$/m.exec(texts[0]);
    const command =
      { fills: 'cat /dev/zero > out', 'breaks-setup': 'touch breaks-setup.txt unbuildable' }[id] ?? `touch ${id}.txt`;
    return turns === 0 ? call('bash', { command }) : { text: 'Done.' };
  };
  const limited = withBursts(work, { after: 7, length: 2, error: rateLimited(3) });
  const model = await startScriptedModel(withBursts(limited, { after: 15, length: 5, error: overloaded }));
  onTestFinished(model.close);
  const good = ids(20);
  const bad = [
    task('t03-hangs', { test: 'sleep 600', limits: { check_time: '5s' } }),
    'fills',
    task('t09-crashes', { agent: 'crasher' }),
    'breaks-setup',
  ];
  const repo = repository({
    tasks: [...good, ...bad],
    settings: {
      workers: 4,
      setup: 'test ! -e unbuildable',
      suite: 'test ! -e $STAGE/down',
      agents: {
        model: { provider: 'anthropic', model: 'scripted', base_url: model.url, key_env: 'ANTHROPIC_API_KEY' },
        crasher: { command: 'kill -SEGV $$', weight: 0 },
      },
      limits: { fault_wait: '2s', provider_wait: '5m' },
    },
  });
  smallDisk(context, join(repo.home, '.cache'), '900m');

  const run = repo.nightjar('run');
  await until(() => repo.story.filter((line) => line.endsWith('merged')).length >= 5);
  repo.cue('down');
  await sleep(60_000);
  await repo.shell(`rm ${repo.stage}/down`);
  const { stdout } = await repo.morningAfter(run, [0]);

  const states = await repo.states();
  expect(Object.keys(states).filter((id) => states[id] === 'merged')).toEqual(good);
  const { set_aside } = JSON.parse((await repo.nightjar('summary', '--json')).stdout);
  const reasons = {
    't03-hangs': 'test_hangs',
    fills: 'oversized',
    't09-crashes': 'agent_crashed',
    'breaks-setup': 'setup_failed',
  };
  expect(Object.fromEntries(set_aside.map(({ id, reason }) => [id, reason]))).toEqual(reasons);
  for (const reason of Object.values(reasons)) expect(stdout.split('Set aside\n')[1]).toContain(reason);
  expect(repo.log.filter(({ task, outcome }) => good.includes(task) && outcome === 'failed')).toEqual([]);
});
