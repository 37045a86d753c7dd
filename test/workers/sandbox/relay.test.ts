// The relay in each of its languages, between real sockets. Every server is the test's own, on loopback.
import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, type TestContext, test, vi } from 'vitest';
import { frame, headerSize, largestBody } from '../../../workers/sandbox/relay/frames.ts';
import { Relay } from '../../../workers/sandbox/relay/relay.ts';
import { lacks, needs } from '../../rig/needs.ts';
import { Bench, eventually } from './bench.ts';

async function serve(onClient: (socket: Socket) => unknown): Promise<number> {
  const server = createServer({ allowHalfOpen: true }, (socket) => onClient(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

const all = (socket: Socket): Promise<Buffer> => buffer(socket.iterator({ destroyOnReturn: false }));
const digest = (bytes: Buffer): string => createHash('sha1').update(bytes).digest('hex');

/** Leaves nothing else on PATH that could run the relay. The test's own Node is there as `client`. */
function withOnly(bench: Bench, programs: Record<string, string>): void {
  const find = (name: string): string =>
    // A version manager's python3 is a script that needs the rest of PATH.
    existsSync(`/usr/bin/${name}`) && name !== 'node'
      ? `/usr/bin/${name}`
      : execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim();
  mkdirSync(bench.path('bin'));
  for (const [name, program] of Object.entries({
    client: 'node',
    bwrap: 'bwrap',
    mkfifo: 'mkfifo',
    rm: 'rm',
    ...programs,
  }))
    symlinkSync(find(program), bench.path(`bin/${name}`));
  vi.stubEnv('PATH', bench.path('bin'));
}

const prelude = `const net = require('net'), { once } = require('events'), { buffer } = require('stream/consumers');
const to = (port) => net.connect({ port, host: '127.0.0.1', allowHalfOpen: true });
const all = (socket) => buffer(socket.iterator({ destroyOnReturn: false }));
const digest = (bytes) => require('crypto').createHash('sha1').update(bytes).digest('hex');`;

describe.each([
  ['perl', { perl: 'perl' }],
  ['node', { node: 'node' }],
  ['a node that is Bun', { node: 'bun' }],
  ['python3', { python3: 'python3' }],
  ['Docker', undefined],
])('%s', (_name, programs) => {
  /** Gives a function that runs an async function's body in the sandbox. */
  async function open(context: TestContext, ports: number[]) {
    const kind = programs ? 'bubblewrap' : 'docker';
    needs(context, kind);
    context.skip(Object.values(programs ?? {}).some(lacks));
    const bench = new Bench(kind);
    if (programs) withOnly(bench, programs);
    const { sh } = await bench.open({ spec: { ports, network: 'none' } });
    const run = async (body: string): Promise<string> => {
      const input = `${prelude} (async () => { ${body} })().then((result) => { console.log(result); process.exit(); })`;
      return (await sh(programs ? 'client' : 'node', { input })).output.trim();
    };
    return { bench, run };
  }

  test('carries many connections at once, large ones, and those that either side has half closed', async (context) => {
    const large = randomBytes(20e6);
    const answersLast = await serve(async (socket) => socket.end(digest(await all(socket))));
    let heard = '';
    const answersFirst = await serve(async (socket) => {
      heard = digest(await all(socket.end(large)));
    });
    const { run } = await open(context, [answersLast, answersFirst]);

    const many = `const sockets = Array.from({ length: 200 }, () => to(${answersLast}));
      await Promise.all(sockets.map((socket) => once(socket, 'connect')));
      const right = await Promise.all(sockets.map(async (socket, n) => {
        const sent = require('crypto').randomBytes(n * 1000);
        return String(await all(socket.end(sent))) === digest(sent);
      }));
      return right.filter(Boolean).length`;
    expect(await run(many)).toBe('200');

    // The command must not end before the server has it all.
    const back = `const socket = to(${answersFirst}), got = await all(socket);
      await once(socket.end(got), 'close');
      return String(await all(to(${answersLast}).end(got)))`;
    expect(await run(back)).toBe(digest(large));
    expect(heard).toBe(digest(large));
  });

  test('a side that does not read holds up its own sender alone, and one that leaves is noticed', async (context) => {
    // The kernel alone may hold 32 MB for each socket on the way.
    const [piece, most] = [Buffer.alloc(1e6), 200];
    let [sent, closed] = [0, false];
    const floods = await serve((socket) => {
      const more = (error?: Error | null): unknown => !error && sent++ < most && socket.write(piece, more);
      socket.on('close', () => (closed = true));
      more();
    });
    const deaf = await serve(() => {});
    const echoes = await serve((socket) => socket.pipe(socket));
    const tells = await serve((socket) => eventually(() => expect(closed).toBe(true)).then(() => socket.end('closed')));
    const { run } = await open(context, [floods, deaf, echoes, tells]);

    // While 60 MB pass each way on another connection, neither flood gets far.
    const stalled = `const download = to(${floods}), upload = to(${deaf}), piece = Buffer.alloc(1e6);
      let sent = 0, echoed = 0;
      const more = (error) => !error && sent++ < ${most} && upload.write(piece, more);
      more();
      await once(to(${echoes}).on('data', (bytes) => (echoed += bytes.length)).end(Buffer.alloc(60e6)), 'end');
      const isHeld = sent < ${most / 2};
      download.destroy();
      return [echoed, isHeld, await all(to(${tells}))].join()`;
    expect(await run(stalled)).toBe('60000000,true,closed');
    expect(sent).toBeLessThan(most / 2);
  });
});

test('a sandbox with no program for the relay is refused, with the remedy', async (context) => {
  needs(context, 'bubblewrap');
  const bench = new Bench('bubblewrap');
  withOnly(bench, {});
  await expect(bench.open({ spec: { network: 'allowlist' } })).rejects.toThrow(
    /the sandbox has none of perl, bun, node, python3\..*on your PATH.*network: limited/,
  );
});

describe('a relay that breaks the rules', () => {
  const frameOf = (id: number, type: number, body = Buffer.alloc(0), size = body.length): Buffer => {
    const header = Buffer.alloc(headerSize, type);
    header.writeUInt32BE(id, 0);
    header.writeUInt32BE(size, 5);
    return Buffer.concat([header, body]);
  };
  function start() {
    const clients: Socket[] = [];
    const relay = new Relay(new Map([[5432, (client) => clients.push(client)]]));
    return {
      relay,
      clients,
      open: (id: number, port = 5432) => relay.receive(frameOf(id, frame.open, Buffer.from(`${port}`))),
    };
  }

  test('gets no port that its command has not, and no more than 1,000 connections', () => {
    const { relay, clients, open } = start();
    open(1, 31_280);
    expect([clients, relay.input.read()]).toEqual([[], frameOf(1, frame.close)]);
    for (let id = 2; id < 1100; id += 1) open(id);
    expect(clients).toHaveLength(1000);
  });

  test('cannot make nightjar hold what nobody reads', () => {
    const { relay, clients, open } = start();
    open(1);
    for (let count = 0; count < 40; count += 1) relay.receive(frameOf(1, frame.data, Buffer.alloc(largestBody)));
    expect([clients[0]?.destroyed, relay.input.writableEnded]).toEqual([true, false]);
    relay.receive(frameOf(2, frame.data, undefined, 2 ** 31));
    expect(relay.input.writableEnded).toBe(true);

    const deaf = start();
    for (let id = 0; id < 110_000; id += 1) deaf.open(id, 1);
    expect(deaf.relay.input.writableEnded).toBe(true);
  });
});
