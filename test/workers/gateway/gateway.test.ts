// Every name here leads to a server of the test's own, or is refused before any connection.
import { once } from 'node:events';
import { request } from 'node:http';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { addressOf, allowedBy, isOwn, isPrivate } from '../../../workers/gateway/allow-list.ts';
import { Gateway } from '../../../workers/gateway/gateway.ts';
import { ModelAccess } from '../../../workers/gateway/model-access.ts';
import { Meter } from '../../../workers/models/meter.ts';
import { Retries } from '../../../workers/models/retries.ts';
import { madeUpKey } from '../../rig/scripted-model.ts';
import { startServer } from '../../rig/servers.ts';

beforeEach(() => {
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY'])
    for (const each of [name, name.toLowerCase()]) vi.stubEnv(each, '');
  return () => vi.unstubAllEnvs();
});

async function open(options = {}) {
  const [hosts, looked] = [{ used: [], blocked: [] }, []];
  const resolve = async (name: string) => {
    looked.push(name);
    if (name.includes('outside')) throw new Error('unknown');
    return ['127.0.0.1'];
  };
  const gateway = new Gateway({ hosts, resolve, ...options });
  const server = createServer((socket) => gateway.accept(socket)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const to = { host: '127.0.0.1', port: server.address().port, agent: false };
  return {
    gateway,
    hosts,
    looked,
    async send(path: string, { body, ...more } = {}) {
      const [response] = await once(request({ ...to, path, ...more }).end(body), 'response');
      return [response.statusCode, await text(response)];
    },
    async tunnel(host: string) {
      const [{ statusCode }, socket] = await once(request({ ...to, method: 'CONNECT', path: host }).end(), 'connect');
      if (statusCode === 200) socket.write('GET /tunnelled HTTP/1.0\r\n\r\n');
      return [statusCode, await text(socket)];
    },
  };
}

test.each([
  ['https://example.com', 'name'],
  ['https://EXAMPLE.com./', 'name'],
  ['http://example.com:22', undefined],
  ['https://example.com.evil.test', undefined],
  ['https://a.b.wild.test', 'wildcard'],
  ['https://wild.test', undefined],
  ['https://notwild.test', undefined],
  ['http://0x7f.1:4873', 'name'],
  ['http://localhost:4874', undefined],
])('%s is allowed by: %s', (url, by) => {
  expect(allowedBy(['example.com', '*.wild.test', 'localhost:4873'], addressOf(url))).toBe(by);
});

test('private addresses are known in each spelling', () => {
  expect(
    ['10.1.2.3', '::1', '::', '::ffff:127.0.0.1', '::ffff:a00:1', 'fd12::1', '192.0.2.1', '2001:db8::1'].map(isPrivate),
  ).toEqual([true, true, true, true, true, true, false, false]);
  expect(['127.0.0.1', '::ffff:127.0.0.1', '198.51.100.7'].map(isOwn)).toEqual([true, true, false]);
});

test('an allowed name is reached; another is not even looked up; a wildcard does not lead to a private address', async () => {
  const { port, seen } = await startServer((incoming, response) => response.end(`for ${incoming.headers.host}`));
  const { send, tunnel, hosts, looked } = await open({ allowed: [`named.test:${port}`, `*.wild.test:${port}`] });

  expect(await send(`http://named.test:${port}/a?b`, { headers: { host: 'other.test' } })).toEqual([
    200,
    `for named.test:${port}`,
  ]);
  expect(await tunnel(`named.test:${port}`)).toEqual([200, expect.stringContaining('for undefined')]);
  for (const name of ['other.test', 'a.wild.test']) {
    expect(await send(`http://${name}:${port}/`)).toEqual([403, expect.stringContaining('sandbox.allow')]);
    expect((await tunnel(`${name}:${port}`))[0]).toBe(403);
  }
  expect(seen).toEqual(['/a?b', '/tunnelled']);
  expect(hosts).toEqual({ used: [`named.test:${port}`], blocked: [`other.test:${port}`, `a.wild.test:${port}`] });
  expect(looked).not.toContain('other.test');
});

test('a host that only setup asks for does not lead to a private address, while it is learnt or later', async () => {
  const { port, seen } = await startServer();
  const names = ['named.test', '127.0.0.1'].map((name) => `${name}:${port}`);
  for (const options of [{ learns: true }, { learnt: names }]) {
    const { send, tunnel, hosts } = await open({ allowed: [], ...options });
    for (const name of names) expect([(await send(`http://${name}/`))[0], (await tunnel(name))[0]]).toEqual([403, 403]);
    expect(hosts).toEqual({ used: [], blocked: names });
  }
  expect(seen).toEqual([]);
});

test('a reply that is not valid HTTP becomes a 502', async () => {
  const { port } = await startServer((incoming) => incoming.socket.end('HTTP/1.1 099 Odd\r\n\r\n'));
  const { send } = await open({ allowed: [`named.test:${port}`] });
  expect((await send(`http://named.test:${port}/`))[0]).toBe(502);
});

test("it chains to a company's proxy, with its login, but for what NO_PROXY names", async () => {
  const logins = [];
  const [site, proxy] = [
    await startServer(),
    await startServer((incoming, response) => response.end(`${logins.push(incoming.headers['proxy-authorization'])}`)),
  ];
  proxy.server.on('connect', (incoming, client) => {
    logins.push(incoming.headers['proxy-authorization']);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(site.port, '127.0.0.1')).pipe(client);
  });
  vi.stubEnv('HTTP_PROXY', `http://me:p%40ss@127.0.0.1:${proxy.port}`);
  vi.stubEnv('NO_PROXY', '.inside.test');
  const { send, tunnel } = await open({ allowed: ['*.outside.test', `a.inside.test:${site.port}`] });

  expect(await send('http://a.outside.test/x')).toEqual([200, '1']);
  expect(await tunnel('a.outside.test:443')).toEqual([200, expect.stringContaining('reached')]);
  expect(await send(`http://a.inside.test:${site.port}/direct`)).toEqual([200, 'reached']);
  expect([proxy.seen, site.seen]).toEqual([['http://a.outside.test/x'], ['/tunnelled', '/direct']]);
  expect(logins).toEqual(Array(2).fill(`Basic ${btoa('me:p@ss')}`));
});

async function withKeyRoute(spec, options = {}) {
  const [{ gateway, send }, spent, stops] = [await open(), [], []];
  const access = new ModelAccess({
    ...{ spec, key: madeUpKey, retries: new Retries(3000), onLife: () => {} },
    ...{
      meter: new Meter({}, { onChange: (spend) => spent.push(spend) }),
      stop: (fault) => stops.push(fault),
      ...options,
    },
  });
  const placeholder = gateway.addKeyRoute(access.route);
  const post = (path: string, body = {}, key = placeholder) =>
    send(path, { method: 'POST', headers: { authorization: `Bearer ${key}` }, body: JSON.stringify(body) });
  return { post, access, spent, stops };
}

test.each([
  [
    'messages',
    '/v1/messages',
    [
      '{"type":"message_start","message":{"model":"m","usage":{"input_tokens":7,"output_tokens":1,"cache_read_input_tokens":3}}}',
      '{"usage":{"output_tokens":5}}',
      '{"type":"message_stop"}',
    ],
  ],
  [
    'responses',
    '/v1/responses',
    [
      '{"type":"response.completed","response":{"error":null,"usage":{"input_tokens":10,"output_tokens":5,"input_tokens_details":{"cached_tokens":3}}}}',
    ],
  ],
  [
    'chat',
    '/chat/completions',
    [
      '{"choices":[{"finish_reason":"stop"}],"usage":null}',
      '{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":3}}}',
      '[DONE]',
    ],
  ],
])('%s: the key is added, an overload is waited out, and the reply is counted', async (api, path, events) => {
  const requests = [];
  const { url } = await startServer(async (incoming, response) => {
    requests.push({ key: incoming.headers.authorization, body: JSON.parse(await text(incoming)) });
    if (requests.length === 1) response.writeHead(529).end('{"error":{"message":"Overloaded"}}');
    else
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(events.map((event) => `data: ${event}\n\n`).join(''));
  });
  const { post, access, spent } = await withKeyRoute({
    api,
    provider: 'openai',
    base_url: url,
    price: { input: 1e6, output: 2e6 },
  });
  const [status, reply] = await post(path, { stream: true });
  await access.settled();

  expect([status, access.unanswered.take(), requests[1].key]).toEqual([200, undefined, `Bearer ${madeUpKey}`]);
  expect(spent).toMatchObject([{ tokens: { input: 7, output: 5, cache_read: 3, cache_write: 0 }, cost: 20 }]);
  // A chat client that did not ask for the counts does not get them.
  expect([reply.includes('_tokens'), requests[1].body.stream_options?.include_usage]).toEqual(
    api === 'chat' ? [false, true] : [true, undefined],
  );
});

test("the key goes with no other attempt's placeholder and to no other path, and does not come back in an error", async () => {
  const { url, seen } = await startServer((incoming, response) =>
    response.writeHead(401).end(`{"error":{"message":"${incoming.headers.authorization} is wrong"}}`),
  );
  const { post, access } = await withKeyRoute({ api: 'chat', provider: 'openai', base_url: url });
  expect((await post('/v1/chat/completions', {}, 'nightjar-placeholder-of-another'))[0]).toBe(401);
  for (const path of ['/v1/files', '/v1/chat/completions/../../files']) expect((await post(path))[0]).toBe(404);
  expect(seen).toEqual([]);
  expect(await post('/v1/chat/completions')).toEqual([401, expect.not.stringContaining(madeUpKey)]);
  expect(access.unanswered.take().error.kind).toBe('key');
});

test('a reply is passed on before it has ended', async () => {
  let finish: () => void;
  const { url } = await startServer((_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: first');
    finish = () => response.end();
  });
  const access = new ModelAccess({
    spec: { api: 'messages', base_url: url },
    retries: new Retries(0),
    meter: new Meter({}),
    onLife: () => {},
  });
  const front = await startServer(access.route);
  const [response] = await once(request(`${front.url}/v1/messages`, { method: 'POST' }).end('{}'), 'response');
  expect(String((await once(response, 'data'))[0])).toBe('data: first');
  finish();
  await access.settled();
  expect(access.unanswered.take().error).toMatchObject({ kind: 'transient' });
});
