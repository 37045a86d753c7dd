import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { request } from '../../../harness/notify/http.ts';
import { openConversation } from '../../../workers/models/conversation.ts';
import { Meter } from '../../../workers/models/meter.ts';
import { Retries } from '../../../workers/models/retries.ts';
import type { ModelAgentSpec } from '../../../workers/protocol/specs.ts';
import { startListener } from '../../harness/notify/listener.ts';
import { apis, inOrder, scriptedModel } from '../../rig/scripted-model.ts';

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  return () => void vi.unstubAllEnvs();
});

/** Passes plain HTTP on and refuses tunnels. Gives the hosts that it was asked for. */
async function proxyIn(variable: string): Promise<string[]> {
  const asked: string[] = [];
  const proxy = createServer((incoming, response) => {
    const { url = '', method, headers } = incoming;
    asked.push(new URL(url).host);
    incoming.pipe(
      forward(url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
      ),
    );
  });
  proxy.on('connect', ({ url = '' }, socket) => {
    asked.push(url);
    socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  vi.stubEnv(variable, `127.0.0.1:${(proxy.address() as AddressInfo).port}`);
  return asked;
}

async function ask(spec: ModelAgentSpec): Promise<string> {
  const waitLimits = { meter: new Meter({}), idleTime: 60_000, retries: new Retries(0) };
  const conversation = await openConversation({ spec, system: 'Be brief.', tools: [] }, waitLimits);
  return (await conversation.send({ results: [], text: 'Hello.' }, new AbortController().signal)).text;
}

test.each(apis)('%s goes through the proxy, unless NO_PROXY names the server', async (api) => {
  const asked = await proxyIn('HTTP_PROXY');
  const { spec, url } = await scriptedModel(api, inOrder());
  expect(await ask(spec)).toBe('Done.');
  vi.stubEnv('no_proxy', 'example.com,127.0.0.1');
  expect(await ask(spec)).toBe('Done.');
  expect(asked).toEqual([new URL(url).host]);
});

test('HTTPS asks for a tunnel, and a refusal names the proxy', async () => {
  const asked = await proxyIn('HTTPS_PROXY');
  const { spec, url } = await scriptedModel('messages', inOrder());
  await expect(ask({ ...spec, base_url: url.replace('http', 'https') })).rejects.toMatchObject({
    outcome: { reason: 'auth', message: expect.stringContaining('check HTTPS_PROXY') },
  });
  expect(asked).toEqual([new URL(url).host]);
});

test('a webhook goes through the proxy', async () => {
  const [asked, hook] = [await proxyIn('HTTP_PROXY'), await startListener()];
  expect(await request(hook.url, { method: 'POST', body: 'Hello.' })).toEqual({ status: 200 });
  expect([asked, hook.requests]).toEqual([[new URL(hook.url).host], [{ path: '/s3cret', body: 'Hello.' }]]);
});

test('a proxy that is no URL is named, and not quoted', async () => {
  vi.stubEnv('HTTPS_PROXY', 'http://me:hunter2@');
  const { spec, url } = await scriptedModel('chat', inOrder());
  expect(await request(url)).toEqual({ failure: 'could not be reached (HTTPS_PROXY is not a URL)' });
  await expect(ask(spec)).rejects.toThrow('(HTTPS_PROXY is not a URL)');
});
