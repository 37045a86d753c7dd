import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { onTestFinished } from 'vitest';

/** An HTTP server on loopback, until the test ends. `seen` has the path of each request. */
export async function startServer(answer: RequestListener = (_, response) => response.end('reached')) {
  const seen: string[] = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    answer(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { server, port, url: `http://127.0.0.1:${port}`, seen };
}
