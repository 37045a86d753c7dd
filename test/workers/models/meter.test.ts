import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { runBudget } from '../../../harness/run/cost-limits.ts';
import { ModelAccess } from '../../../workers/gateway/model-access.ts';
import { Unanswered } from '../../../workers/gateway/unanswered.ts';
import { Budget } from '../../../workers/models/budget.ts';
import { openConversation } from '../../../workers/models/conversation.ts';
import { sizeOf } from '../../../workers/models/estimates.ts';
import { AttemptSpent, Meter } from '../../../workers/models/meter.ts';
import { largestEvent, ReplyReader } from '../../../workers/models/reply-reader.ts';
import { Retries } from '../../../workers/models/retries.ts';
import { quietPort } from '../../rig/ports.ts';
import { apis, madeUpKey, scriptedModel } from '../../rig/scripted-model.ts';
import { startServer } from '../../rig/servers.ts';

const never = new AbortController().signal;
const spec = { kind: 'model', name: 'a', provider: 'anthropic', api: 'messages', model: 'unlisted' };
const dollarEach = { ...spec, price: { input: 1e6, output: 1e6 } };
const request = (more = {}) => ({
  spec: dollarEach,
  key: madeUpKey,
  body: '{"max_tokens":5000}',
  signal: never,
  ...more,
});
const events = (...each: object[]) => each.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const start = { type: 'message_start', message: { usage: { input_tokens: 7, output_tokens: 1 } } };
const text = { type: 'content_block_delta', delta: { text: 'x'.repeat(30) } };
const whole = events(start, text, { usage: { output_tokens: 5 } }, { type: 'message_stop' });

async function count(meter: Meter, reply: string, more = {}) {
  const reservation = await meter.reserve(request(more));
  reservation.reader.read(Buffer.from(reply));
  return reservation.end();
}

test.each([
  ['a whole reply', whole, {}, { cost: 12 }],
  ['a reply that is no stream', '{"usage":{"input_tokens":7,"output_tokens":5}}', {}, { cost: 12 }],
  ['a reply with no counts', events(text, { type: 'message_stop' }), {}, { cost: 7 + 10, estimated: true }],
  ['a reply that broke off', events(start, text), {}, { cost: 7 + 10 + 1000, estimated: true }],
  ['a model with no price', whole, { spec }, { cost: (7 * 10 + 5 * 50) / 1e6, estimated: true }],
  ['a server with no key and no price', whole, { spec, key: undefined }, { cost: 0 }],
  ['a server with no key, but a price', whole, { key: undefined }, { cost: 12 }],
])('the cost of %s', async (_name, reply, more, expected) => {
  const { cost, estimated } = await count(new Meter({}), reply, more);
  expect({ cost, estimated }).toEqual(expected);
});

test("one call to a model with no price leaves the attempt's limit on", async () => {
  const meter = new Meter({ attempt_cost: 20 });
  for (const more of [{ spec }, {}, {}]) await count(meter, whole, more);
  await expect(meter.reserve(request())).rejects.toBeInstanceOf(AttemptSpent);
});

test('replies that broke off use up money, but not the tokens of the task', async () => {
  const meter = new Meter({ attempt_tokens: 5 });
  await count(meter, events(start, text));
  expect([meter.exhausted(), meter.total.cost]).toEqual([undefined, 1017]);
});

test('an image counts for little, and several choices for more', () => {
  const { bytes, maxOutput } = sizeOf(JSON.stringify({ n: 3, max_tokens: 10, source: { data: 'A'.repeat(5e6) } }));
  expect([bytes < 10_000, maxOutput]).toEqual([true, 30]);
});

test('under the default limit, eight workers with long conversations all ask at once', async () => {
  const budget = runBudget({});
  const body = JSON.stringify({ model: 'claude-sonnet-5-6', max_tokens: 32_000, text: 'word '.repeat(80_000) });
  let waits = 0;
  for (let worker = 0; worker < 8; worker++) {
    const waited = new AbortController();
    const onWait = () => waited.abort(++waits);
    const meter = new Meter({}, { account: budget.open() });
    await meter.reserve(request({ spec, body, onWait, signal: waited.signal })).catch(() => {});
  }
  expect(waits).toBe(0);
});

test('near the limit a request waits for those under way, and is refused only once the money is spent', async () => {
  const budget = new Budget({ limit: 20, whenSpent: 'No more.' });
  const [first, second] = [0, 1].map(() => new Meter({}, { account: budget.open() }));
  const underWay = await first.reserve(request());
  let waits = 0;
  const waiting = count(second, whole, { onWait: () => waits++ });
  while (waits < 2) await sleep(1);
  expect(second.total.cost).toBeNull();
  underWay.reader.read(Buffer.from(whole));
  await underWay.end();

  expect((await waiting).cost).toBe(12);
  await expect(first.reserve(request())).rejects.toMatchObject({ outcome: { reason: 'stopped', message: 'No more.' } });
  expect(first.signal.aborted).toBe(true);
});

test("a job that waits for its own request stays on its clock, so that one which never ends meets the job's limits", async () => {
  const meter = new Meter({});
  const first = await meter.reserve(request());
  const [onWait, clock] = [vi.fn(), { pause: vi.fn(), resume: vi.fn() }];
  const second = count(meter, whole, { onWait, clock });
  await sleep(20);
  expect(meter.total.cost).toBeNull();
  first.cancel();
  await second;
  expect([onWait.mock.calls, clock.pause.mock.calls]).toEqual([[], []]);
});

test('what a lost worker had reserved is charged', async () => {
  const budget = new Budget({ limit: 2 });
  const account = budget.open();
  await account.reserve(3);
  expect([budget.reached, account.close()]).toEqual([undefined, { tokens: null, cost: 3, estimated: true }]);
  expect(budget.reached).toBeDefined();
});

test.each([
  [undefined, false],
  [20, true],
  ['none', false],
])('with run_cost %s, it is %s that a subscription is stopped', async (run_cost, isStopped) => {
  const meter = new Meter({}, { account: runBudget({ run_cost }).open() });
  meter.addReported({ tokens: null, cost: 500 });
  await meter.checkRun();
  expect(meter.signal.aborted).toBe(isStopped);
});

async function ask(agent, meter: Meter) {
  const limits = { meter, idleTime: 60_000, retries: new Retries(0) };
  const conversation = await openConversation({ spec: agent, system: 'Be brief.', tools: [] }, limits);
  return conversation.send({ results: [], text: 'Hello.' }, never);
}

test('an error and a server that is not there cost nothing, but a connection that broke may', async () => {
  const model = await scriptedModel('messages', () => ({ error: { status: 529 } }));
  const { url } = await startServer((incoming) => incoming.resume().on('end', () => incoming.socket.destroy()));
  const costs = [];
  for (const base_url of [model.url, `http://127.0.0.1:${await quietPort()}`, url]) {
    const meter = new Meter({});
    await expect(ask({ ...model.spec, base_url }, meter)).rejects.toMatchObject({ outcome: { reason: 'provider' } });
    costs.push(meter.total.cost);
  }
  expect(costs).toEqual([null, null, expect.any(Number)]);
});

describe('one event', () => {
  test.each(['\n', '\r\n'])('is found wherever the pieces end, with %j', (newline) => {
    const stream = Buffer.from(events(start, { delta: { text: 'é😀' } }).replaceAll('\n', newline));
    for (let size = 1; size < 9; size++) {
      const reader = new ReplyReader('messages');
      const found = [];
      for (let at = 0; at < stream.length; at += size) found.push(...reader.read(stream.subarray(at, at + size)));
      expect([found.length, found.join(''), reader.textBytes]).toEqual([2, String(stream), 6]);
    }
  });

  const tooLarge = { outcome: { reason: 'provider', message: expect.stringContaining('more than 8 MB') } };
  const huge = () => ({ text: 'x'.repeat(4 * largestEvent) });

  test.each(apis)('that is too large is a fault of the built-in agent, over %s', async (api) => {
    const { spec, requests } = await scriptedModel(api, huge);
    await expect(ask(spec, new Meter({}))).rejects.toMatchObject(tooLarge);
    expect(requests).toHaveLength(1);
  });

  test('that is too large is a fault behind the gateway', async () => {
    const { url } = await startServer((_, response) => response.end(events(huge())));
    const stops = [];
    const hooks = { meter: new Meter({}), onLife: () => {}, stop: (cause) => stops.push(cause) };
    const access = new ModelAccess({ spec: { ...spec, base_url: url }, ...hooks });
    const front = await startServer(access.route);
    const reading = fetch(`${front.url}/v1/messages`, { method: 'POST', body: '{}' }).then((reply) => reply.text());
    await expect(reading).rejects.toThrow();
    expect(stops).toMatchObject([tooLarge]);
  });
});

test.each([
  ['a retry gets through', ['transient 100', 'reply 99'], undefined],
  ['only a small request gets through', ['transient 100', 'reply 5'], { kind: 'transient', isAside: false }],
  ['a small request is cut', ['reply 100', 'transient 5'], { kind: 'transient', isAside: true }],
  ['a small request names an unknown model', ['reply 100', 'model 5'], undefined],
  ['the only request names an unknown model', ['model 5'], { kind: 'model', isAside: false }],
  ['a long conversation is shortened', ['too_long 100', 'reply 5'], undefined],
  ['both kinds fail', ['reply 90', 'key 100', 'model 5'], { kind: 'key', isAside: false }],
])('what is left unanswered when %s', (_name, story, expected) => {
  const unanswered = new Unanswered();
  for (const [kind, size] of story.map((step) => step.split(' '))) {
    if (kind === 'reply') unanswered.noteReply(Number(size));
    else unanswered.noteError({ kind, message: '' }, Number(size));
  }
  const left = unanswered.take();
  expect(left && { kind: left.error.kind, isAside: left.isAside }).toEqual(expected);
});
