import { readdirSync } from 'node:fs';
import { beforeEach, describe, expect, test } from 'vitest';
import { limitsWaitFor } from '../../../rig/clock.ts';
import { clis, needsPrograms, programNight, programs, say, shell, usageOf } from '../../../rig/programs.ts';
import { type Scratch, until } from '../../../rig/scratch.ts';
import { inOrder } from '../../../rig/scripted-model.ts';

beforeEach(needsPrograms);

/** What the program has printed so far, in the night's only attempt. */
function transcript(repo: Scratch): string {
  const [id] = repo.has('logs/attempts') ? readdirSync(`${repo.root}/logs/attempts`) : [];
  const path = `logs/attempts/${id}/transcript.log`;
  return repo.has(path) ? repo.read(path) : '';
}

describe.each(clis)('%s', (cli) => {
  test.each([
    ['attempt_tokens', 2000],
    ['attempt_cost', 0.0015],
  ])('%s stops a program that would go on for ever', async (limit, most) => {
    const { repo, run } = await programNight(cli, ({ turns }) => shell(cli, `echo ${turns} > count.txt`), {
      agent: { price: { input: 1, output: 1 } },
      limits: { [limit]: most },
    });
    await run();
    expect(repo.log).toMatchObject([
      { reason: 'budget', rounds: 1, detail: expect.stringContaining(`limits.${limit}`) },
    ]);
  });

  test('a stop in the middle of a command keeps the work and the cost', async () => {
    const busy = () => shell(cli, `echo half > b.txt; touch ${repo.stage}/busy; sleep 9999`);
    const { repo, run } = await programNight(cli, busy, {
      agent: { price: { input: 1, output: 10, cache_read: 0, cache_write: 0 } },
      settings: { sandbox: { kind: 'none' } },
    });
    await run(() => repo.has('../stage/busy'));
    expect(repo.log).toMatchObject([{ reason: 'interrupted', tokens: usageOf(1), cost: expect.closeTo(0.002, 6) }]);
    expect(repo.git('show', 'nightjar/a:b.txt')).toBe('half');
  });

  test('a command that outlasts the time is a timeout', async () => {
    const { repo, run } = await programNight(cli, () => shell(cli, 'sleep 9999'), { limits: { agent_time: '2s' } });
    limitsWaitFor(repo, 'busy');
    await Promise.all([run(), until(() => transcript(repo).includes('sleep 9999')).then(() => repo.cue('busy'))]);
    expect(repo.log).toMatchObject([{ outcome: 'failed', reason: 'timeout', tokens: usageOf(1) }]);
  });

  test('a program that gives its result and stays is ended, and its work lands', async () => {
    const { repo, run, wrap } = await programNight(cli, inOrder(shell(cli, 'echo done > a.txt'), say('Done.')));
    wrap(`${programs}/${cli} "$@"; exec sleep 9999`);
    await run();
    expect(repo.log).toMatchObject([{ outcome: 'merged', tokens: usageOf(2) }]);
  });
});

test('Claude Code holds itself to attempt_cost where nightjar knows no price', async () => {
  const { repo, run } = await programNight('claude', () => shell('claude', 'true'), {
    agent: { model: 'unlisted' },
    limits: { attempt_cost: 0.01 },
  });
  await run();
  expect(repo.log).toMatchObject([{ reason: 'budget', detail: expect.stringContaining('limits.attempt_cost') }]);
});
