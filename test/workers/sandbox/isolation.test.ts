import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { prepareSandboxes } from '../../../workers/sandbox/open.ts';
import { needs } from '../../rig/needs.ts';
import { Bench } from './bench.ts';

let bench: Bench;

describe.each(['bubblewrap', 'docker'] as const)('isolation under %s', (kind) => {
  beforeEach((context) => {
    needs(context, kind);
    bench = new Bench(kind);
  });

  test('the checkout and home are out of reach, even under a mount or on PATH', async () => {
    const files = ['checkout/.env', 'checkout/node_modules/.bin/tool', 'home/.npmrc', 'shared/private/notes'];
    const paths = [...files, 'shared/open'].map((name) => bench.write(name, `${name}\n`));
    vi.stubEnv('PATH', [bench.path('checkout/node_modules/.bin'), bench.path('home'), process.env.PATH].join(':'));
    const { sh } = await bench.open({
      spec: { mounts: [bench.path('shared')] },
      maskedPaths: [bench.path('shared/private')],
    });
    expect((await sh(`cat ${paths.join(' ')} 2>/dev/null; find /run -type s 2>/dev/null`)).output).toBe(
      'shared/open\n',
    );
  });

  test("a mount above nightjar's own folder does not show it", async () => {
    const [hidden, open] = [bench.write('owner/hidden', 'hidden\n'), bench.write('open', 'open\n')];
    const { sh } = await bench.open({ spec: { mounts: [bench.root] } });
    expect((await sh(`cat ${hidden} ${open} 2>/dev/null`)).output).toBe('open\n');
  });

  test('mounts are read-only, and commands have no capabilities', async () => {
    const files = [bench.write('home/.npmrc', 'kept'), bench.write('store/object', 'kept')];
    const { sh } = await bench.open({ spec: { mounts: ['~/.npmrc'] }, readOnly: [bench.path('store')] });
    const { output } = await sh(`echo x > ~/.npmrc; echo x > ${files[1]}; grep CapEff /proc/self/status`);
    expect(output.match(/Read-only file system/g)).toHaveLength(2);
    expect(output).toMatch(/CapEff:\s0+\n/);
    expect(files.map((file) => readFileSync(file, 'utf8'))).toEqual(['kept', 'kept']);
  });

  test.for([
    ['limited', [false, true]],
    ['all', [true, true]],
    ['none', [false, false]],
  ] as const)('network: %s', async ([network, expected]) => {
    const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const address = `${(server.address() as AddressInfo).port}, '127.0.0.1'`;
    const { sh } = await bench.open({ spec: { network } });
    const reaches = async (online: boolean): Promise<boolean> =>
      (await sh(`node -e "net.connect(${address}).resume()"`, { online })).status === 0;
    expect([await reaches(false), await reaches(true)]).toEqual(expected);
    if (network === 'all') return;
    // The host's port is taken, but this loopback is the sandbox's own.
    const talk = `net.createServer().listen(${address}, () => net.connect(${address}, () => process.exit(42)))`;
    expect(await sh(`node -e "${talk}"`)).toMatchObject({ status: 42 });
  });
});

describe('bubblewrap', () => {
  beforeEach((context) => {
    needs(context, 'bubblewrap');
    bench = new Bench('bubblewrap');
  });

  test('shows toolchains in the home folder, but not the credentials beside them', async () => {
    const program = (name: string, body: string): string => bench.write(`home/${name}`, `#!/bin/sh\n${body}\n`);
    const link = (name: string, target: string): void => symlinkSync(target, bench.path(`home/${name}`));
    program('.cargo/bin/rustup', 'exec "$RUSTUP_HOME/toolchains/stable/bin/cargo"');
    link('.cargo/bin/cargo', 'rustup');
    program('.rustup/toolchains/stable/bin/cargo', 'echo cargo');
    program('.pyenv/shims/pytest', 'exec "$PYENV_ROOT/versions/3/bin/pytest"');
    program('.pyenv/versions/3/bin/pytest', 'echo pytest');
    program('.nvm/versions/node/v1/bin/node', 'echo node');
    program('.nvm/versions/node/v1/lib/node_modules/npm/cli', 'echo npm');
    link('.nvm/versions/node/v1/bin/npm', '../lib/node_modules/npm/cli');
    mkdirSync(bench.path('home/.local/bin'), { recursive: true });
    link('.local/bin/agent', program('.local/share/agent/versions/1', 'echo agent'));
    const secrets = ['.cargo/credentials.toml', '.npmrc', '.local/share/keyrings/login', '.local/share/agent/token'];
    const paths = secrets.map((name) => bench.write(`home/${name}`, 'secret\n'));
    const folders = ['.cargo/bin', '.pyenv/shims', '.nvm/versions/node/v1/bin', '.local/bin'];
    vi.stubEnv('PATH', [...folders.map((name) => bench.path(`home/${name}`)), process.env.PATH].join(':'));

    const { output } = await (await bench.open()).sh(
      `cargo; pytest; node; npm; agent; cat ${paths.join(' ')} 2>/dev/null`,
    );
    expect(output).toBe('cargo\npytest\nnode\nnpm\nagent\n');
  });

  test("of the user's own folders on PATH, shows only compiled programs, unless the folder is mounted", async () => {
    const script = '#!/bin/sh\n# password: a-made-up-word\necho ran\n';
    const own = ['bin/deploy', 'bin/notes/hosts', '.local/bin/backup', 'dotfiles/bin/login'];
    const paths = own.map((name) => bench.write(`home/${name}`, script));
    symlinkSync(bench.path('home/dotfiles/bin/login'), bench.path('home/bin/login'));
    symlinkSync(bench.path('home/dotfiles'), bench.path('home/bin/dotfiles'));
    for (const name of ['bin/say', '.local/bin/python3']) copyFileSync('/bin/echo', bench.path(`home/${name}`));
    vi.stubEnv('PATH', `${bench.path('home/bin')}:${bench.path('home/.local/bin')}:${process.env.PATH}`);

    const look = `say one; python3 two; cat ${paths.join(' ')} 2>/dev/null; grep -Rs made-up ${bench.path('home')}`;
    expect((await (await bench.open()).sh(look)).output).toBe('one\ntwo\n');
    expect((await (await bench.open({ spec: { mounts: ['~/bin'] } })).sh('deploy')).output).toBe('ran\n');
  });

  test('shows nothing of /etc that is closed to other users', async () => {
    const { output } = await (await bench.open()).sh(
      'head -c 5 /etc/passwd; find /etc -type f ! -perm -o=r -readable -size +0 2>/dev/null',
    );
    expect(output).toBe('root:');
  });

  test('follows every link on the way to a program, also after an update has moved one', async () => {
    const install = (version: string): void => {
      bench.write(`home/agent/releases/${version}/bin/agent`, `#!/bin/sh\necho ${version}\n`);
      rmSync(bench.path('home/agent/current'), { force: true });
      symlinkSync(`releases/${version}`, bench.path('home/agent/current'));
    };
    install('1');
    const token = bench.write('home/agent/token', 'secret\n');
    mkdirSync(bench.path('home/bin'));
    symlinkSync(bench.path('home/agent/current/bin/agent'), bench.path('home/bin/agent'));
    vi.stubEnv('PATH', `${bench.path('home/bin')}:${process.env.PATH}`);
    const sandboxes = await prepareSandboxes(bench.host());

    const first = await bench.openIn(sandboxes);
    expect((await first.sh(`agent; cat ${token} 2>/dev/null`)).output).toBe('1\n');
    install('2');
    expect((await first.sh('agent')).output).toBe('1\n');
    expect((await (await bench.openIn(sandboxes)).sh('agent')).output).toBe('2\n');
  });

  test('an open sandbox still finds Claude Code after it has replaced itself', async () => {
    const [versions, link] = ['home/.local/share/claude/versions', bench.path('home/bin/claude')];
    mkdirSync(bench.path('home/bin'));
    symlinkSync(bench.write(`${versions}/1`, '#!/bin/sh\necho 1\n'), link);
    vi.stubEnv('PATH', `${bench.path('home/bin')}:${process.env.PATH}`);
    const { sh } = await bench.open();
    for (const old of [link, bench.path(`${versions}/1`)]) rmSync(old);
    symlinkSync(bench.write(`${versions}/2`, '#!/bin/sh\necho 2\n'), link);
    expect((await sh('claude')).output).toBe('2\n');
  });

  test('conceals a folder under a system folder or one on PATH', async () => {
    const [tool, notes] = [bench.write('tools/tool', 'echo tool'), bench.write('tools/checkout/notes', 'notes')];
    vi.stubEnv('PATH', `${bench.path('tools')}:${process.env.PATH}`);
    const { sh } = await bench.open({ maskedPaths: ['/usr/share', bench.path('tools/checkout')] });
    expect((await sh(`sh ${tool}; cat ${notes} 2>/dev/null; ls -A /usr/share`)).output).toBe('tool\n');
  });

  test('failing to start is a fault, not an exit code', async () => {
    bench.write('store/object', '');
    const { sh } = await bench.open({ readOnly: [bench.path('store')] });
    rmSync(bench.path('store'), { recursive: true });
    await expect(sh('true')).rejects.toMatchObject({
      outcome: { reason: 'sandbox', message: expect.stringContaining(bench.path('store')) },
    });
  });

  test('works for an ordinary user, who can then delete read-only folders', async () => {
    const uid = process.getuid?.() === 0 ? 54321 : undefined;
    if (uid) execFileSync('chown', ['-R', `${uid}:${uid}`, bench.root]);
    const child = bench.inChild('mkdir -p ~/go/mod/a && touch ~/go/mod/a/f && chmod -R a-w ~/go && id -u', { uid });
    expect(await json(child.stdout as Readable)).toMatchObject({ status: 0, output: `${uid ?? process.getuid?.()}\n` });
    expect(existsSync(bench.path('sandbox'))).toBe(false);
  });
});
