import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { ModelAccess } from '../../../workers/gateway/model-access.ts';
import { sizeOf } from '../../../workers/models/estimates.ts';
import { Meter } from '../../../workers/models/meter.ts';
import { Retries } from '../../../workers/models/retries.ts';
import { madeUpKey } from '../../rig/scripted-model.ts';
import { startServer } from '../../rig/servers.ts';

const model = '/v1beta/models/gemini-2.5-pro';

async function through(reply: string, status = 200) {
  const got = [];
  const { url } = await startServer(async (incoming, response) => {
    got.push({ url: incoming.url, key: incoming.headers['x-goog-api-key'], body: await text(incoming) });
    response.writeHead(status).end(reply);
  });
  const meter = new Meter({});
  const access = new ModelAccess({
    spec: { name: 'a', provider: 'google', api: 'gemini', model: '', base_url: url },
    key: madeUpKey,
    redact: (words) => words.replaceAll('hunter2', '[hidden]'),
    retries: new Retries(0),
    meter,
    onLife: () => {},
  });
  const front = await startServer(access.route);
  async function post(path: string) {
    const body = '{"contents":[{"parts":[{"text":"hunter2"}]}]}';
    const response = await fetch(front.url + path, { method: 'POST', headers: { 'x-goog-api-key': 'held' }, body });
    await response.text();
    await access.settled();
    return response.status;
  }
  return { post, got, meter, access };
}

const first = { candidates: [{ content: { parts: [{ text: 'Hi' }] } }], usageMetadata: { promptTokenCount: 3000 } };
const last = {
  candidates: [{ finishReason: 'STOP' }],
  usageMetadata: {
    promptTokenCount: 3000,
    promptTokensDetails: [{ modality: 'TEXT', tokenCount: 3000 }],
    cachedContentTokenCount: 2000,
    candidatesTokenCount: 40,
    thoughtsTokenCount: 60,
  },
};
const events = (...each: object[]) => each.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join('');

test.each([
  ['streamGenerateContent?alt=sse', events(first, last)],
  ['streamGenerateContent', JSON.stringify([first, last], null, 2)],
  ['generateContent', JSON.stringify(last, null, 2)],
])("Gemini's %s gets the key, is redacted, and is priced by the model in its path", async (method, reply) => {
  const { post, got, meter, access } = await through(reply);
  expect(await post(`${model}:${method}`)).toBe(200);
  expect(got).toEqual([{ url: `${model}:${method}`, key: madeUpKey, body: expect.stringContaining('[hidden]') }]);
  expect(meter.total).toEqual({
    tokens: { input: 1000, output: 100, cache_read: 2000, cache_write: 0 },
    cost: expect.closeTo((1000 * 1.25 + 100 * 10 + 2000 * 0.125) / 1e6, 9),
  });
  expect(access.unanswered.take()?.error).toBeUndefined();
});

test('a count of tokens is free, a placeholder in the URL stays behind, and no other path gets the key', async () => {
  const { post, got, meter } = await through('{"totalTokens":1}');
  expect([await post(`${model}:countTokens?key=held`), await post('/v1beta/cachedContents')]).toEqual([200, 404]);
  expect(got).toMatchObject([{ url: `${model}:countTokens`, key: madeUpKey }]);
  expect(meter.total.cost).toBeNull();
});

test.each([
  ['blocked', 200, events({ promptFeedback: { blockReason: 'SAFETY' } })],
  ['transient', 200, events(first)],
  ['key', 400, '{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}'],
])("Gemini's error of the kind %s is seen", async (kind, status, reply) => {
  const { post, access } = await through(reply, status);
  await post(`${model}:streamGenerateContent?alt=sse`);
  expect(access.unanswered.take().error.kind).toBe(kind);
});

test.each([
  [undefined, 65_536],
  [{ maxOutputTokens: 100, candidateCount: 3 }, 300],
])('with the generationConfig %j, %i tokens of output are reserved', (generationConfig, tokens) => {
  expect(sizeOf(JSON.stringify({ contents: [], generationConfig })).maxOutput).toBe(tokens);
});
