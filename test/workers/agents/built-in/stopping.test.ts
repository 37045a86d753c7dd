import { expect, test, vi } from 'vitest';
import type { Script } from '../../../../harness/demo/scripted-model/script.ts';
import { budgetWarning, correction } from '../../../../workers/agents/built-in/prompts.ts';
import { agentRig } from '../../../rig/built-in-agent.ts';
import { call, inOrder } from '../../../rig/scripted-model.ts';

const usage = { input: 90, output: 10, cache_read: 5000 };
const busy: Script = ({ turns }) => ({ ...call('bash', { command: `echo ${turns}` }), usage });

test.each([
  ['attempt_tokens', { attempt_tokens: 1000 }],
  ['attempt_cost', { attempt_cost: 10 }],
])('%s brings one warning, then ends the round', async (name, limits) => {
  const rig = await agentRig(busy, { limits, spec: { price: { input: 10_000, output: 10_000, cache_read: 0 } } });

  expect(await rig.work()).toEqual({ kind: 'budget', reached: expect.objectContaining({ limit: name }) });
  expect(rig.requests.map(({ texts }) => texts.length)).toEqual([1, 1, 1, 1, 1, 1, 1, 1, 2, 2]);
  expect(rig.requests.at(-1)?.texts[1]).toBe(budgetWarning('budget'));

  expect(await rig.work({ number: 2, followUp: 'Again.' })).toMatchObject({ kind: 'budget' });
  expect(rig.requests).toHaveLength(10);
});

test('a round that starts late is warned of the time', async () => {
  const rig = await agentRig(inOrder());
  await rig.work({ timeLeft: rig.context.limits.agent_time / 10 });
  expect(rig.requests[0]?.texts[0]).toContain(budgetWarning('time'));
});

test('a command cannot outlast the round', async () => {
  const rig = await agentRig(() => call('bash', { command: 'sleep 600' }));
  expect(await rig.work({ timeLeft: 500 })).toEqual({
    kind: 'timeout',
    reached: expect.objectContaining({ limit: 'agent_time' }),
  });
});

test('time that one reply used up is the fault of the provider', async () => {
  const rig = await agentRig(() => ({ broken: 'stall' }), { limits: { agent_time: 2500 } });
  await expect(rig.work()).rejects.toMatchObject({ outcome: { reason: 'provider' } });
});

test('but time that merely ran out during a reply is a timeout', async () => {
  const rig = await agentRig(() => ({ broken: 'stall' }));
  expect(await rig.work({ timeLeft: 300 })).toMatchObject({ kind: 'timeout' });
});

test('an abort ends a running command', async () => {
  const stop = new AbortController();
  const rig = await agentRig(() => call('bash', { command: 'touch begun; sleep 600' }), { signal: stop.signal });
  const working = rig.work().catch((error: unknown) => error);
  await vi.waitFor(() => rig.file('begun'), { timeout: 60_000 });
  stop.abort('stopped');
  expect(await working).toBe('stopped');
});

test('the same call with the same result is corrected after three times, and ends the round after four', async () => {
  const rig = await agentRig(() => call('bash', { command: 'seq 5000' }));

  expect(await rig.work()).toEqual({
    kind: 'finished',
    words: 'The agent was stopped for repeating the same bash call.',
  });
  expect(rig.requests.map(({ texts }) => texts[1])).toEqual([undefined, undefined, undefined, correction]);

  await rig.work({ number: 2, followUp: 'Again.' });
  expect(rig.requests).toHaveLength(8);
});

test('so does going back and forth between two calls', async () => {
  const rig = await agentRig(({ turns }) => call('bash', { command: `echo ${turns % 2}` }));
  expect(await rig.work()).toMatchObject({ words: expect.stringContaining('repeating') });
});

test('a test that fails the same way after each new edit is no repeat', async () => {
  const tries = [1, 2, 3, 4, 5].flatMap((n) => [
    call('write', { path: 'a', content: `${n}` }),
    call('bash', { command: 'false' }),
  ]);
  const rig = await agentRig(inOrder(...tries));

  expect(await rig.work()).toEqual({ kind: 'finished', words: 'Done.' });
  expect(rig.requests.at(-1)?.texts).toEqual(['The task.']);
});

test('a model that is cut off every time is stopped', async () => {
  const rig = await agentRig(() => ({ text: 'On and on', stop: 'cut_off' }));
  expect(await rig.work()).toMatchObject({ words: expect.stringContaining('cut off') });
});
