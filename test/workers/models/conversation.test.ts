import { describe, expect, test, vi } from 'vitest';
import type { Api, Script, ScriptedError, ScriptedReply } from '../../../harness/demo/scripted-model/script.ts';
import { startScriptedModel } from '../../../scripts/scripted-model/server.ts';
import { type Conversation, openConversation } from '../../../workers/models/conversation.ts';
import { Meter } from '../../../workers/models/meter.ts';
import { Retries } from '../../../workers/models/retries.ts';
import type { Fault } from '../../../workers/protocol/faults.ts';
import type { Outcome } from '../../../workers/protocol/outcomes.ts';
import type { ModelAgentSpec } from '../../../workers/protocol/specs.ts';
import { quietPort } from '../../rig/ports.ts';
import { apis, call, inOrder, madeUpKey, scriptedModel } from '../../rig/scripted-model.ts';

const tools = [{ name: 'look', description: 'Looks.', parameters: { type: 'object' as const } }];
const hello = { results: [], text: 'Hello.' };
const never = new AbortController().signal;
const hour = 3_600_000;

/** It allows two retries, so that the count of tries does not depend on the machine's speed. */
class TwoRetries extends Retries {
  left = 2;

  override pauseAfter(...[fault, ...rest]: Parameters<Retries['pauseAfter']>): Promise<void> {
    return this.left-- > 0 ? super.pauseAfter(fault, ...rest) : Promise.reject(fault);
  }
}

function open(spec: ModelAgentSpec, idleTime = hour, system = 'Be brief.'): Promise<Conversation> {
  const retries = new TwoRetries(30_000);
  return openConversation(
    { spec: { context: 200_000, ...spec }, system, tools },
    { idleTime, retries, meter: new Meter({}) },
  );
}

async function faultFrom(api: Api, script: Script, idleTime = hour): Promise<Partial<Outcome> & { tries: number }> {
  const { spec, requests } = await scriptedModel(api, script);
  const fault = await (await open(spec, idleTime)).send(hello, never).then(
    () => ({}),
    (error: Fault) => error.outcome,
  );
  return { ...fault, tries: requests.length };
}

describe.each(apis)('over %s', (api) => {
  test('history only grows, and reasoning goes back whole', async () => {
    const usage = { input: 5, output: 7, cache_read: 11, cache_write: 13 };
    const first = { thinking: 'Let me think.', text: 'Looking.', ...call('look', { at: 'é' }), usage };
    const { spec, requests } = await scriptedModel(api, inOrder(first));
    const conversation = await open(spec);

    const reply = await conversation.send(hello, never);
    expect(reply).toMatchObject({ text: 'Looking.', stop: 'done', tokens: usage, cost: expect.closeTo(0.0005735, 9) });
    expect(reply.calls).toEqual([{ id: 'call_1_0', name: 'look', arguments: '{"at":"é"}' }]);
    await conversation.send({ results: [{ id: 'call_1_0', text: 'Seen.', failed: false }] }, never);
    await conversation.send({ results: [], text: 'More.' }, never);

    const [, before = [], after = []] = requests.map(({ body }) =>
      JSON.parse(JSON.stringify(body.messages ?? body.input), (key, value) =>
        key === 'cache_control' ? undefined : value,
      ),
    );
    expect(after.slice(0, before.length)).toEqual(before);
    expect(JSON.stringify(before)).toContain('Let me think.');
    expect(requests[2]).toMatchObject({
      system: 'Be brief.',
      texts: ['Hello.', 'More.'],
      results: ['Seen.'],
      turns: 2,
    });
  });

  test('an empty reply does not spoil the history', async () => {
    const conversation = await open((await scriptedModel(api, inOrder({}))).spec);
    expect(await conversation.send(hello, never)).toMatchObject({ text: '', calls: [] });
    expect(await conversation.send(hello, never)).toMatchObject({ text: 'Done.' });
  });

  test('nor does a reply that was cut off while it was still thinking', async () => {
    const conversation = await open((await scriptedModel(api, inOrder({ thinking: 'Hm', stop: 'cut_off' }))).spec);
    expect(await conversation.send(hello, never)).toMatchObject({ stop: 'cut_off' });
    expect(await conversation.send(hello, never)).toMatchObject({ text: 'Done.' });
  });

  test('text that was cut through an emoji is sent as valid Unicode', async () => {
    const cut = '🎉🎉'.slice(0, 3);
    const { spec, requests } = await scriptedModel(api, inOrder(call('look')));
    const conversation = await open(spec, hour, cut);
    await conversation.send({ results: [], text: cut }, never);
    await conversation.send({ results: [{ id: 'call_1_0', text: cut, failed: false }] }, never);
    const mended = '🎉\ufffd';
    expect(requests[1]).toMatchObject({ system: mended, texts: [mended], results: [mended] });
  });

  test('the seed is sent only where it is accepted', async () => {
    const { spec, requests } = await scriptedModel(api, inOrder());
    await (await open({ ...spec, seed: 7 })).send(hello, never);
    expect(requests[0]?.body.seed).toBe(api === 'chat' ? 7 : undefined);
  });

  test('a key in a header of its own is sent alone', async () => {
    const { spec } = await scriptedModel(api, inOrder());
    const keyless = await startScriptedModel(inOrder());
    const headers = { 'X-Api-Key': 'made-up' };
    await (await open({ ...spec, base_url: keyless.url, key_env: 'UNSET_KEY', headers })).send(hello, never);
    await keyless.close();
    expect(keyless.requests[0]?.headers).toHaveProperty('x-api-key', 'made-up');
    expect(keyless.requests[0]?.headers).not.toHaveProperty('authorization');
  });

  test('effort is sent in the words of the API, and only when it is set', async () => {
    const { spec, requests } = await scriptedModel(api, inOrder());
    for (const effort of ['high', undefined] as const) await (await open({ ...spec, effort })).send(hello, never);
    const words = {
      messages: { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } },
      responses: { reasoning: { effort: 'high' } },
      chat: { reasoning_effort: 'high' },
    };
    expect(requests[0]?.body).toEqual({ ...requests[1]?.body, ...words[api] });
    expect(JSON.stringify(requests[1]?.body)).not.toMatch(/effort|thinking/);
  });

  test("the SDKs' own variables are not obeyed, even when the agent has no key", async () => {
    const { spec } = await scriptedModel(api, inOrder());
    const [keyless, decoy] = await Promise.all([startScriptedModel(inOrder()), startScriptedModel(inOrder())]);
    for (const prefix of ['ANTHROPIC', 'OPENAI']) {
      vi.stubEnv(`${prefix}_BASE_URL`, decoy.url);
      vi.stubEnv(`${prefix}_CUSTOM_HEADERS`, 'X-Extra: ambient');
      for (const name of ['API_KEY', 'AUTH_TOKEN', 'ADMIN_KEY', 'ORG_ID']) vi.stubEnv(`${prefix}_${name}`, 'ambient');
    }
    await (await open({ ...spec, base_url: keyless.url, key_env: 'UNSET_KEY' })).send(hello, never);
    await Promise.all([keyless.close(), decoy.close()]);

    expect([keyless.requests.length, decoy.requests.length]).toEqual([1, 0]);
    expect(JSON.stringify(keyless.requests[0]?.headers)).not.toContain('ambient');
    expect(process.env.OPENAI_API_KEY).toBe('ambient');
  });

  const breaks: ScriptedReply['broken'][] = ['error', 'early_end', 'cut'];
  test.each(api === 'responses' ? [...breaks, 'flat_error' as const, 'failed' as const] : breaks)(
    'a stream broken by %s is tried again, and leaves no trace',
    async (broken) => {
      const { spec, requests } = await scriptedModel(api, inOrder({ text: 'Half', ...call('look'), broken }));
      expect(await (await open(spec)).send(hello, never)).toMatchObject({ text: 'Done.', calls: [] });
      expect(requests[1]?.body).toEqual(requests[0]?.body);
    },
  );

  test.each<[string, Script]>([
    ['before its headers', () => new Promise(() => {})],
    ['in mid-stream', () => ({ text: 'Half', broken: 'stall' })],
  ])('a provider that falls silent %s is a fault', async (_, script) => {
    const fault = await faultFrom(api, script, 200);
    expect(fault).toMatchObject({ reason: 'provider', message: expect.stringContaining('sent nothing for 200ms') });
  });

  test.each<[string, ScriptedReply]>([
    ['in mid-stream', { text: 'Half', broken: 'stall' }],
    ['between tries', { error: { status: 500, headers: { 'retry-after': '2' } } }],
  ])('an abort %s rejects with its reason', async (_, reply) => {
    const { spec, requests } = await scriptedModel(api, () => reply);
    const stop = new AbortController();
    const sent = (await open(spec)).send(hello, stop.signal).catch((error: unknown) => error);
    await vi.waitUntil(() => requests.length > 0, { timeout: 60_000 });
    stop.abort('stopped');
    expect(await sent).toBe('stopped');
  });

  test('a wrong key is named by its variable, and never quoted', async () => {
    const fault = await faultFrom(api, () => ({ error: { status: 401, message: `Bad key ${madeUpKey}.` } }));
    expect(fault).toMatchObject({ reason: 'auth', tries: 1 });
    expect(fault.message).toBe('The provider refused agent scripted (401 Bad key [redacted]): check SCRIPTED_KEY.');
  });

  test('a long retry-after is handed to the scheduler', async () => {
    const before = Date.now();
    const fault = await faultFrom(api, () => ({ error: { status: 429, headers: { 'retry-after': '3600' } } }));
    expect(fault).toMatchObject({ reason: 'usage_limit', tries: 1 });
    expect(fault.retryAt).toBeGreaterThanOrEqual(before + hour);
    expect(fault.retryAt).toBeLessThanOrEqual(Date.now() + hour);
  });
});

function tooLarge(limit: number): ScriptedError {
  const message = `Request too large for this model on tokens per min (TPM): Limit ${limit}, Requested 90000.`;
  return { status: 429, code: 'rate_limit_exceeded', message };
}

test("llama-server's window is learnt from its error, and a reply that fills its room is cut off", async () => {
  const message = 'request (5031 tokens) exceeds the available context size (4096 tokens), try increasing it';
  const full = await scriptedModel('chat', () => ({
    error: { status: 400, type: 'exceed_context_size_error', message },
  }));
  expect(await (await open(full.spec)).send(hello, never)).toMatchObject({ stop: 'too_long', window: 4096 });
  const { spec } = await scriptedModel('responses', inOrder({ text: 'Once upon', usage: { output: 32_000 } }));
  expect(await (await open(spec)).send(hello, never)).toMatchObject({ stop: 'cut_off' });
});

test('a reply gets more room at the highest efforts', async () => {
  const { spec, requests } = await scriptedModel('messages', inOrder());
  for (const effort of ['high', 'xhigh', 'max'] as const)
    await (await open({ ...spec, context: 1_000_000, effort })).send(hello, never);
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([32_000, 64_000, 64_000]);
});

test('a request that is too large only by the room for its reply is sent again with less', async () => {
  const { spec, requests } = await scriptedModel('responses', inOrder({ error: tooLarge(30_000) }));
  expect(await (await open(spec)).send(hello, never)).toMatchObject({ text: 'Done.' });
  expect(requests.map(({ body }) => body.max_output_tokens)).toEqual([32_000, 6000]);
});

test.each([
  ['a list', [{ error: { code: 400, message: 'Name is empty.', status: 'INVALID_ARGUMENT' } }]],
  ['a bare message', { object: 'error', message: 'Name is empty.' }],
  ['a detail', { detail: 'Name is empty.' }],
  ["another provider's words", { error: { message: 'Provider returned error', metadata: { raw: 'Name is empty.' } } }],
])('an error whose body is %s is quoted', async (_, body) => {
  const fault = await faultFrom('chat', () => ({ error: { status: 400, body } }));
  expect(fault).toMatchObject({ tries: 1, message: expect.stringContaining('Name is empty') });
});

const atOnce = { 'retry-after-ms': '1' };

test.each<[Api, ScriptedError, string, number]>([
  ['messages', { status: 529, headers: atOnce }, 'provider', 3],
  ['messages', { status: 429, headers: atOnce }, 'provider', 3],
  ['messages', { status: 408, headers: atOnce }, 'provider', 3],
  ['messages', { status: 429, code: 'enforced_spend_limit_reached' }, 'auth', 1],
  ['messages', { status: 429, code: 'contract_spend_limit_reached' }, 'auth', 1],
  ['messages', { status: 400, message: 'You have reached your specified API usage limits.' }, 'auth', 1],
  ['messages', { status: 400, message: 'Your credit balance is too low.' }, 'auth', 1],
  ['messages', { status: 402 }, 'auth', 1],
  ['messages', { status: 403 }, 'auth', 1],
  ['messages', { status: 404 }, 'auth', 1],
  ['messages', { status: 400, message: 'Something else.' }, 'provider', 1],
  ['responses', { status: 503, code: 'server_is_overloaded', headers: atOnce }, 'provider', 3],
  ['responses', { status: 429, code: 'slow_down', headers: atOnce }, 'provider', 3],
  ['responses', { status: 429, type: 'insufficient_quota', code: 'credit_balance_exhausted' }, 'auth', 1],
  ['responses', { status: 429, code: 'organization_usage_limit_exceeded' }, 'auth', 1],
  ['chat', { status: 400, code: 'model_not_found' }, 'auth', 1],
  ['chat', { status: 500, message: 'credit balance is too low', headers: atOnce }, 'provider', 3],
])('%s: %j is the fault %s, with %i tries', async (api, error, reason, tries) => {
  expect(await faultFrom(api, () => ({ error }))).toMatchObject({ reason, tries });
});

test.each<[Api, ScriptedError]>([
  ['messages', { status: 400, message: 'prompt is too long: 210000 tokens > 200000 maximum' }],
  ['messages', { status: 413 }],
  ['responses', { status: 400, code: 'context_length_exceeded' }],
  ['chat', { status: 400, message: "This model's maximum context length is 8192 tokens." }],
  ['responses', tooLarge(30_000 + 2_001)],
  [
    'chat',
    { status: 400, body: [{ error: { code: 400, message: 'The input token count (9) exceeds the maximum.' } }] },
  ],
])('%s: %j is no fault, but a full conversation', async (api, error) => {
  const conversation = await open((await scriptedModel(api, () => ({ error }))).spec);
  expect(await conversation.send(hello, never)).toMatchObject({ stop: 'too_long' });
});

test.each<[Api, ScriptedReply]>([
  ['responses', { broken: 'failed', code: 'bio_policy' }],
  ['responses', { broken: 'error', code: 'cyber_policy' }],
  ['chat', { error: { status: 400, code: 'invalid_prompt' } }],
  ['responses', { error: { status: 403, code: 'misalignment_policy_violation' } }],
  ['responses', { broken: 'error', code: 'misalignment_policy_violation' }],
  ['responses', { broken: 'flat_error', code: 'misalignment_policy_violation' }],
  [
    'chat',
    {
      error: {
        status: 403,
        body: { error: { code: 403, message: 'A scripted error.', metadata: { flagged_input: 'Hello' } } },
      },
    },
  ],
])('%s: %j is no outage, but a block that is not tried again', async (api, reply) => {
  const { spec, requests } = await scriptedModel(api, () => reply);
  const answer = await (await open(spec)).send(hello, never);
  expect(answer).toMatchObject({ stop: 'blocked', text: expect.stringContaining('A scripted error.') });
  expect(requests).toHaveLength(1);
});

test('a server that has gone is named by the cause', async () => {
  const { spec } = await scriptedModel('chat', inOrder());
  const base_url = `http://127.0.0.1:${await quietPort()}`;
  await expect((await open({ ...spec, base_url })).send(hello, never)).rejects.toThrow(/unavailable.*ECONNREFUSED/);
});

test('with no key and no base_url there is no conversation', async () => {
  const { spec } = await scriptedModel('messages', inOrder());
  await expect(open({ ...spec, base_url: undefined, key_env: 'UNSET_KEY' })).rejects.toThrow(
    'has no key: set UNSET_KEY',
  );
});

test.each<[Api, string, string[]]>([
  ['messages', 'claude-sonnet-5-6', ['Be brief.', 'Seen.']],
  ['chat', 'anthropic/claude-sonnet-5.6', ['Be brief.', 'Seen.']],
  ['chat', 'qwen', []],
])('over %s, a request to %s marks these blocks for the cache, and nothing else: %j', async (api, model, marked) => {
  const { spec, requests } = await scriptedModel(api, inOrder(call('look')));
  const conversation = await open({ ...spec, model });
  await conversation.send(hello, never);
  await conversation.send({ results: [{ id: 'call_1_0', text: 'Seen.', failed: false }] }, never);
  const found: string[] = [];
  JSON.stringify(requests[1]?.body, (_, value) => {
    if (value?.cache_control) found.push(value.text ?? value.content);
    return value;
  });
  expect(found).toEqual(marked);
});

test('the scripted model, like a real one, refuses a call left unanswered', async () => {
  const conversation = await open((await scriptedModel('messages', inOrder(call('look')))).spec);
  await conversation.send(hello, never);
  await expect(conversation.send(hello, never)).rejects.toThrow('call_1_0 has no result');
});
