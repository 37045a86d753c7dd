// The part of the gateway that HTTP_PROXY and HTTPS_PROXY lead to. It cannot see inside HTTPS.

import { once } from 'node:events';
import {
  type ClientRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request,
  type ServerResponse,
} from 'node:http';
import { request as secureRequest } from 'node:https';
import type { Socket } from 'node:net';
import { connect, isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream';
import { messageOf } from '../lib/errors.ts';
import type { Address } from './allow-list.ts';
import { hostOf } from './allow-list.ts';

/** Where an allowed connection goes: to addresses that have been checked, or to the company's proxy. */
export type Route = { addresses: string[] } | { proxy: URL };

const hopByHop = [
  'connection',
  'keep-alive',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'transfer-encoding',
  'upgrade',
];

export function endToEnd(headers: IncomingHttpHeaders, more: string[] = []): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !hopByHop.includes(name) && !more.includes(name)),
  );
}

export function forward(incoming: IncomingMessage, response: ServerResponse, address: Address, route: Route): void {
  const url = new URL(incoming.url ?? '');
  // The Host header could otherwise name another site at the same address.
  const headers = { ...endToEnd(incoming.headers), host: url.host };
  const { method } = incoming;
  const outgoing =
    'proxy' in route
      ? toProxy(route.proxy, { method, path: url.href, headers })
      : request({
          method,
          path: url.pathname + url.search,
          headers,
          createConnection: () => dial(address, route.addresses),
        });
  outgoing.on('response', (answer) => {
    try {
      response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers));
      pipeline(answer, response, () => {});
    } catch (error) {
      // Node reads statuses and headers that it refuses to write.
      outgoing.emit('error', error);
    }
  });
  outgoing.on('error', (error) => {
    if (response.headersSent) response.destroy();
    else response.writeHead(502, 'Bad Gateway').end(`${hostOf(address)} could not be reached: ${messageOf(error)}\n`);
  });
  response.on('close', () => outgoing.destroy());
  incoming.pipe(outgoing);
}

/** Answers a CONNECT. `head` is what the client sent after it. */
export async function tunnel(client: Duplex, head: Buffer, address: Address, route: Route): Promise<void> {
  let server: Socket;
  if ('proxy' in route) {
    const asking = toProxy(route.proxy, {
      method: 'CONNECT',
      path: hostOf(address),
      headers: { host: hostOf(address) },
    }).end();
    client.on('close', () => asking.destroy());
    const [{ statusCode }, socket, early] = (await once(asking, 'connect')) as [IncomingMessage, Socket, Buffer];
    if (statusCode !== 200) {
      socket.destroy();
      throw new Error(`your proxy answered ${statusCode}`);
    }
    server = socket;
    if (early.length > 0) server.unshift(early);
  } else {
    server = dial(address, route.addresses);
    client.on('close', () => server.destroy(new Error('The client has gone.')));
    await once(server, 'connect');
  }
  server.on('error', () => client.destroy());
  client.write('HTTP/1.1 200 Connection established\r\n\r\n');
  server.write(head);
  pipeline(client, server, client, () => {});
}

/** The name is not looked up again, or it could lead elsewhere than when it was checked. */
function dial({ port }: Address, addresses: string[]): Socket {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  return connect({
    host: 'checked',
    port,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_name, _options, done) => process.nextTick(done, null, found),
  });
}

function toProxy(
  proxy: URL,
  { headers, ...rest }: { method?: string; path: string; headers: IncomingHttpHeaders },
): ClientRequest {
  const { protocol, origin, username, password } = proxy;
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  const authorization = username && { 'proxy-authorization': `Basic ${login}` };
  return (protocol === 'https:' ? secureRequest : request)(origin, {
    ...rest,
    agent: false,
    headers: { ...headers, ...authorization },
  });
}
