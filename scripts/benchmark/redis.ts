import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { execa, type ResultPromise } from 'execa';
import { cli, type Machine } from './machine.ts';

/** Runs `use` while a redis-server of its own and a worker on each of these machines are up. */
export async function withWorkers<T>(
  server: Machine,
  workers: { machines: Machine[]; jobs: number },
  use: (url: string) => Promise<T>,
): Promise<T> {
  const [port, password] = [String(await freePort()), randomUUID()];
  const url = `redis://:${password}@127.0.0.1:${port}`;
  const started: ResultPromise[] = [];
  const start = (machine: Machine, file: string, args: string[], ready: string): Promise<void> => {
    const child = execa(file, args, { ...machine.options, stdin: 'ignore', reject: false });
    started.unshift(child);
    return new Promise((resolve, reject) => {
      child.stdout.on('data', (text: Buffer) => text.includes(ready) && resolve());
      void child.then(({ message, stdout }) => reject(new Error(message ?? stdout)));
    });
  };
  try {
    const settings = ['--bind', '127.0.0.1', '--port', port, '--save', '', '--requirepass', password];
    await start(server, 'redis-server', settings, 'Ready to accept');
    const serve = [cli, 'worker', '--redis', url, '--jobs', String(workers.jobs)];
    await Promise.all(workers.machines.map((machine) => start(machine, process.execPath, serve, 'is taking jobs')));
    return await use(url);
  } finally {
    for (const child of started) {
      child.kill();
      await child;
    }
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
