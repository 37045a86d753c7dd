import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import type { Reply } from '../../../workers/models/adapter.ts';
import { openConversation } from '../../../workers/models/conversation.ts';
import { Meter } from '../../../workers/models/meter.ts';
import { Retries } from '../../../workers/models/retries.ts';

/** What the client makes of these deltas, sent with no role, no usage and no `[DONE]`, and what it sends back. */
async function exchange(...deltas: object[]): Promise<{ reply: Reply; sentBack: unknown }> {
  const choices = [...deltas.map((delta) => ({ delta })), { finish_reason: 'stop' }];
  const body = choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join('');
  let sentBack: unknown;
  const server = createServer(async (request, response) => {
    sentBack = ((await json(request)) as { messages: unknown[] }).messages[2];
    response.end(body);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const base_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const wire = { provider: 'openai', api: 'chat', base_url, key_env: 'UNSET_KEY', context: 8000 } as const;
  const spec = { kind: 'model', name: 'local', model: 'local', ...wire } as const;
  const conversation = await openConversation(
    { spec, system: '', tools: [] },
    { meter: new Meter({}), idleTime: 60_000, retries: new Retries(0) },
  );
  const send = (): Promise<Reply> => conversation.send({ results: [], text: 'Hello.' }, new AbortController().signal);
  const reply = await send();
  await send();
  return { reply, sentBack };
}

async function replyTo(...deltas: object[]): Promise<Reply> {
  return (await exchange(...deltas)).reply;
}

const look = { id: 'a', type: 'function', function: { name: 'look', arguments: '{}' } };
const signed = { ...look, extra_content: { google: { thought_signature: 'c2ln' } } };
const thought = { type: 'reasoning.text', index: 0 };
const encrypted = { type: 'reasoning.encrypted', index: 0, data: 'ZGF0YQ' };

test.each<[string, object[], object]>([
  ["Gemini's signature", [{ tool_calls: [{ index: 0, ...signed }] }], { tool_calls: [signed] }],
  [
    "OpenRouter's reasoning",
    [
      { reasoning_details: [{ ...thought, text: 'Let me ' }] },
      { reasoning_details: [{ ...thought, text: 'look.', signature: 'c2ln' }] },
      { reasoning_details: [encrypted] },
    ],
    { reasoning_details: [{ ...thought, text: 'Let me look.', signature: 'c2ln' }, encrypted] },
  ],
  [
    "DeepSeek's empty reasoning",
    [{ reasoning_content: '' }, { reasoning_content: null, tool_calls: [{ index: 0, ...look }] }],
    { reasoning_content: '', tool_calls: [look] },
  ],
])('%s goes back whole', async (_, deltas, fields) => {
  expect((await exchange(...deltas)).sentBack).toEqual({ role: 'assistant', content: '', ...fields });
});

test('unreported usage is unknown, not zero, and a server with no key is free', async () => {
  expect(await replyTo({ content: 'Hi.' })).toEqual({ text: 'Hi.', calls: [], stop: 'done', tokens: null, cost: 0 });
});

test('calls with no ids get their own, and interleaved pieces find their call', async () => {
  const piece = (index: number, part: object): object => ({ tool_calls: [{ index, function: part }] });
  const { calls } = await replyTo(
    piece(0, { name: 'a', arguments: '{"x"' }),
    piece(1, { name: 'b', arguments: '{}' }),
    piece(0, { arguments: ':1}' }),
  );
  expect(calls.map((call) => call.name + call.arguments)).toEqual(['a{"x":1}', 'b{}']);
  expect(new Set(calls.map(({ id }) => id)).size).toBe(2);
});

test('calls that share an index are told apart by their ids', async () => {
  const whole = (id: string): object => ({ tool_calls: [{ index: 0, id, function: { name: id, arguments: '{}' } }] });
  expect((await replyTo(whole('a'), whole('b'))).calls.map(({ name }) => name)).toEqual(['a', 'b']);
});
