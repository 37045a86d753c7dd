import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

interface Listener {
  url: string;
  requests: { path: string; body: string }[];
  /** What it answers; `never` leaves the request open. */
  status: number | 'never';
}

/** An HTTP server on loopback, to stand for a webhook or a monitor. Like many, it quotes the path in its answer. */
export async function startListener(): Promise<Listener> {
  const listener: Listener = { url: '', requests: [], status: 200 };
  const server = createServer(async (request, response) => {
    listener.requests.push({ path: request.url ?? '', body: await text(request) });
    if (listener.status !== 'never') response.writeHead(listener.status, { location: '/' }).end(request.url);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  listener.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/s3cret`;
  return listener;
}
