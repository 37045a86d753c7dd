import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { needs, sandboxKinds } from '../../rig/needs.ts';
import { Bench } from './bench.ts';

let bench: Bench;

/** On the host's loopback. It answers with the length of what it was sent, once that has ended. */
async function startServer(): Promise<number> {
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    socket.end(`${(await text(socket.iterator({ destroyOnReturn: false }))).length}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

const ask = (port: number): string =>
  `node -e "net.connect(${port}, '127.0.0.1').end('x'.repeat(1e6)).on('error', (e) => console.log(e.code)).pipe(process.stdout)"`;

test.for(sandboxKinds)('under %s, a test can commit in a repository of its own', async (kind, context) => {
  needs(context, kind);
  const { sh } = await new Bench(kind).open();
  const commit = 'git init -q ~/r && cd ~/r && git commit -q --allow-empty -m x && git log --format=%an';
  expect((await sh(`${commit} && git config safe.directory`)).output).toMatch(/nightjar\n\*\n$/);
});

test.for(['none', 'bubblewrap'] as const)('under %s, a mounted ~/.gitconfig wins', async (kind, context) => {
  needs(context, kind);
  bench = new Bench(kind);
  bench.write('home/.gitconfig', '[user]\nname = Me\n');
  expect((await (await bench.open({ spec: { mounts: ['~/.gitconfig'] } })).sh('git config user.name')).output).toBe(
    'Me\n',
  );
});

test.for(['bubblewrap', 'docker'] as const)(
  "under %s, `ports` opens those of the host's and no other",
  async (kind, context) => {
    needs(context, kind);
    const [first, second, other] = [await startServer(), await startServer(), await startServer()];
    const { sh } = await new Bench(kind).open({ spec: { ports: [first, second] } });
    expect((await sh([first, second, other].map((port) => ask(port)).join('; echo; '))).output).toBe(
      '1000000\n1000000\nECONNREFUSED\n',
    );
    expect(await sh(`${ask(first)}; cat; exit 3`, { input: '!' })).toEqual({ status: 3, output: '1000000!' });
    expect((await sh(ask(first), { online: true })).output).toBe('1000000');
  },
);

describe('Docker', () => {
  beforeEach((context) => {
    needs(context, 'docker');
    bench = new Bench('docker');
  });

  test('each command has an input file of its own, and a locale that the image has', async () => {
    vi.stubEnv('LANG', 'de_DE.UTF-8');
    const { sh } = await bench.open();
    const [first, second] = [await sh('ls /sandbox/input'), await sh('ls /sandbox/input')];
    expect(second.output).toMatch(/^\S+\n$/);
    expect(second.output).not.toBe(first.output);
    expect((await sh('echo $LANG')).output).toBe('C.UTF-8\n');
  });

  test("a project's own Rust toolchain outlasts setup, beside the image's", async () => {
    bench.write('rustup/toolchains/stable/cargo', '');
    vi.stubEnv('RUSTUP_HOME', bench.path('rustup'));
    const { sh } = await bench.open({ spec: { env: ['RUSTUP_HOME'], mounts: [bench.path('rustup')] } });
    expect((await sh('echo $RUSTUP_HOME')).output).toBe(`${bench.path('rustup')}\n`);

    bench.write('workspace/rust-toolchain.toml', '');
    await sh('mkdir $RUSTUP_HOME/toolchains/1.80 && touch $RUSTUP_HOME/toolchains/1.80/cargo', { online: true });
    expect((await sh('cd $RUSTUP_HOME/toolchains && ls */cargo')).output).toBe('1.80/cargo\nstable/cargo\n');
  });
});
