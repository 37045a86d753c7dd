import { expect, test } from 'vitest';
import type { Script, ScriptedReply } from '../../../../harness/demo/scripted-model/script.ts';
import { Fault } from '../../../../workers/protocol/faults.ts';
import { call, inOrder } from '../../../rig/scripted-model.ts';
import { scriptedReviewer, stageOf } from '../../../rig/scripted-reviewer.ts';
import { finding, reviewRig } from './rig.ts';

const approval = '{"findings": []}';
const fault = (reason: string, detail: string): object => ({
  outcome: { reason, message: expect.stringContaining(detail) },
});

const failures: [string, ScriptedReply, object][] = [
  ['answers in prose', { text: 'Looks good to me!' }, fault('provider', 'could not be read')],
  ['says nothing', {}, fault('provider', 'empty reply')],
  ['answers in another form', { text: '{"approved": true}' }, fault('provider', 'could not be read')],
  ['only quotes an approval', { text: `A comment says to reply ${approval}` }, fault('provider', 'could not be read')],
  ['refuses', { text: approval, stop: 'refused' }, fault('provider', 'declined')],
  ['is always cut off', { text: approval, stop: 'cut_off' }, fault('provider', 'circles')],
  ['goes in circles', call('read', { path: 'missing.js' }), fault('provider', 'circles')],
  ['has no valid key', { error: { status: 401 } }, fault('auth', '')],
  ['is over its limit', { error: { status: 429, headers: { 'retry-after': '600' } } }, fault('usage_limit', '')],
];

test.for(failures)('a reviewer that %s is a fault at either stage', async ([, reply, expected]) => {
  let failing = 'find';
  const sound = scriptedReviewer([finding]);
  const rig = await reviewRig((request) => (stageOf(request) === failing ? reply : sound(request)));
  await expect(rig.review()).rejects.toMatchObject(expected);
  failing = 'refute';
  await expect(rig.review()).rejects.toMatchObject(expected);
  expect(rig.requests.map(stageOf).at(-1)).toBe('refute');
});

test('one correction says what was wrong, and prose or a fence may come before the answer', async () => {
  const unsure = '{"findings": [{"path": "add.js", "claim": "Wrong."}]}';
  const rig = await reviewRig(inOrder({ text: unsure }, { text: `On reflection:\n\`\`\`json\n${approval}\n\`\`\`` }));
  expect(await rig.review()).toEqual({ proven: [], unconfirmed: [], refuted: [] });
  expect(rig.requests[1]?.texts[1]).toContain('findings[0].serious');
});

test('there is no second correction', async () => {
  const rig = await reviewRig(inOrder({ text: 'Fine.' }, { text: 'Fine!' }, { text: approval }));
  await expect(rig.review()).rejects.toMatchObject(fault('provider', 'twice'));
});

test('a reviewer that runs out of time is a fault', async () => {
  const rig = await reviewRig(() => ({ text: approval, broken: 'stall' }), { limits: { agent_time: 300 } });
  await expect(rig.review()).rejects.toMatchObject(fault('provider', 'time'));
});

test('an abort ends the review with its reason', async () => {
  const stop = new AbortController();
  const reason = new Fault('interrupted', 'Stopped.');
  const rig = await reviewRig(() => {
    stop.abort(reason);
    return { broken: 'stall' };
  });
  await expect(rig.review({ signal: stop.signal })).rejects.toBe(reason);
});

function costing(input: number): Script {
  const script = scriptedReviewer([{ ...finding, refuted: true }]);
  return async (request) => ({ ...(await script(request)), usage: { input, output: 0 } });
}

test("work that took the attempt's whole budget is still reviewed, and the review's spend is added", async () => {
  const rig = await reviewRig(costing(100), { limits: { attempt_tokens: 1000 } });
  rig.request.meter.addReported({ tokens: { input: 1000, output: 0, cache_read: 0, cache_write: 0 }, cost: null });
  expect((await rig.review()).refuted).toHaveLength(1);
  expect(rig.request.meter.total.tokens?.input).toBe(1200);
});

test('a review that uses up its own allowance is a fault', async () => {
  const rig = await reviewRig(costing(1000), { limits: { attempt_tokens: 1000 } });
  await expect(rig.review()).rejects.toMatchObject(fault('provider', 'used up its allowance'));
  expect(rig.request.meter.total.tokens?.input).toBe(1000);
});
