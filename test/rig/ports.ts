import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below those that the system hands out, which another test may be given at any moment. */
const ports = { first: 20_000, count: 12_000 };

/** A loopback port that is free, and stays free while nothing listens on it. Each test process has its own. */
export async function quietPort(): Promise<number> {
  // In strides, since neighbouring ports belong to neighbouring processes.
  for (let offset = process.pid; ; offset += 1009) {
    const port = ports.first + (offset % ports.count);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch (error) {
      if (error.code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(server.close(), 'close');
    return port;
  }
}
