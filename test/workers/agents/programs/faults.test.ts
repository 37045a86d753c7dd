import { beforeEach, describe, expect, test } from 'vitest';
import type { Script, ScriptedError, ScriptedReply } from '../../../../harness/demo/scripted-model/script.ts';
import { limitsWaitFor } from '../../../rig/clock.ts';
import { type Cli, clis, needsPrograms, planToken, programNight, say, shell, usageOf } from '../../../rig/programs.ts';
import { inOrder, overloaded, withBursts } from '../../../rig/scripted-model.ts';

beforeEach(needsPrograms);

function planLimit(cli: Cli, reset: number): ScriptedError {
  const claude = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(reset),
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  };
  const codex = {
    'x-codex-primary-used-percent': '100',
    'x-codex-primary-window-minutes': '300',
    'x-codex-primary-reset-at': String(reset),
    'x-codex-secondary-used-percent': '40',
    'x-codex-secondary-window-minutes': '10080',
    'x-codex-secondary-reset-at': String(reset + 86_400),
  };
  return cli === 'claude'
    ? { status: 429, headers: claude }
    : { status: 429, type: 'usage_limit_reached', headers: codex };
}

const noCredit: Record<Cli, ScriptedError> = {
  claude: { status: 400, message: 'Your credit balance is too low to access the Anthropic API.' },
  codex: { status: 429, type: 'insufficient_quota', code: 'insufficient_quota' },
};

describe.each(clis)('%s', (cli) => {
  test.each([
    ['401', { status: 401 }, 'auth', 'check MADE_UP_KEY'],
    ['429', { status: 429 }, 'provider', 'is limiting'],
    ['529', { status: 529, message: 'unexpected status 401: usage limit' }, 'provider', 'is unavailable'],
    ['no credit', noCredit[cli], 'auth', 'no credit left'],
  ])('%s is a fault that keeps the work and the cost', async (_, error, reason, words) => {
    const { repo, run } = await programNight(cli, ({ turns }) => (turns ? { error } : shell(cli, 'echo half > b.txt')));
    // Only `auth` ends the run by itself.
    await run(reason === 'auth' ? undefined : () => repo.log.length);
    expect(repo.log).toMatchObject([
      { outcome: 'fault', reason, detail: expect.stringContaining(words), tokens: usageOf(1) },
    ]);
    expect(repo.git('show', 'nightjar/a:b.txt')).toBe('half');
  });

  test('an overload that the program gives up on is waited out, and its conversation goes on', async () => {
    const work = inOrder(shell(cli, 'echo half > a.txt'), shell(cli, 'echo done > a.txt'), say('Done.'));
    const burst = withBursts(work, { after: 1, length: 5, error: overloaded });
    const script: Script = (request) => (requests.length > 6 ? work(request) : burst(request));
    const { repo, requests, run } = await programNight(cli, script, { limits: { provider_wait: '2m' } });

    expect((await run()).all).toContain('Trying again for up to 2m.');
    expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 1, tokens: usageOf(3) }]);
    expect(requests.at(-1)?.results).toHaveLength(2);
  });

  test('a usage limit is waited out', async () => {
    let reset: number | undefined;
    const script = inOrder(shell(cli, 'echo done > a.txt'), say('Done.'));
    const { repo, run } = await programNight(
      cli,
      (request) => {
        if (reset) return script(request);
        reset = Math.ceil(Date.now() / 1000) + 4;
        return { error: planLimit(cli, reset) };
      },
      { agent: { key_env: 'PLAN' }, env: { PLAN: planToken(cli) }, limits: { fault_wait: '10ms' } },
    );
    await run();
    expect(repo.story).toEqual(['a fault/usage_limit', 'a merged']);
    expect(Date.parse(repo.log[1].started)).toBeGreaterThanOrEqual(Number(reset) * 1000);
  });

  test('silence while the provider is awaited is no timeout', async () => {
    const silence = (): Promise<never> => new Promise(() => repo.cue('asked'));
    const { repo, run } = await programNight(cli, silence, { limits: { idle_time: '2s' } });
    limitsWaitFor(repo, 'asked');
    await run(() => repo.log.length);
    expect(repo.log).toMatchObject([{ reason: 'provider', detail: expect.stringContaining('no answer for') }]);
  });
});

test('a missing program stops its agent at once', async () => {
  const { repo, run, wrap } = await programNight('codex', inOrder(), { tasks: ['a', 'b'] });
  // The machine may have a codex of its own, so PATH is not simply left without one.
  wrap('exec no-such-codex');
  const { exitCode } = await run();
  expect(repo.log).toMatchObject([
    { reason: 'agent_missing', detail: expect.stringContaining('is missing in the sandbox') },
  ]);
  expect(exitCode).toBe(1);
});

test.each<[ScriptedReply, string]>([
  [{ broken: 'failed', code: 'cyber_policy' }, 'failed/gave_up'],
  [{ error: { status: 403, code: 'misalignment_policy_violation' } }, 'failed/gave_up'],
  [{ error: { status: 429, type: 'insufficient_quota', code: 'project_spend_limit_exceeded' } }, 'fault/auth'],
])('to Codex, %j is no outage but %s', async (reply, ending) => {
  const { repo, run } = await programNight('codex', () => reply, { limits: { outage: '1ms' } });
  await run();
  expect(repo.story).toEqual([`a ${ending}`]);
});

test('Codex does not start under a cost limit that it could not be held to', async () => {
  const story = { agent: { model: 'unlisted' }, limits: { attempt_cost: 1 } };
  const { requests, run } = await programNight('codex', inOrder(), story);
  expect((await run(undefined, [2])).all).toMatch(/price of .* is not known/);
  expect(requests).toEqual([]);
});

test.each([
  ['has expired', planToken('codex', Date.now() - 1000)],
  ['holds a whole login', '{"tokens":{"refresh_token":"made-up"}}'],
])('a ChatGPT login that %s never reaches Codex', async (words, PLAN) => {
  const { repo, requests, run } = await programNight('codex', inOrder(), { agent: { key_env: 'PLAN' }, env: { PLAN } });
  await run();
  expect(repo.log).toMatchObject([{ reason: 'auth', detail: expect.stringContaining(words) }]);
  expect(requests).toEqual([]);
});
