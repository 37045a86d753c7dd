import { existsSync, readFileSync, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { needs, sandboxKinds } from '../../rig/needs.ts';
import { Bench, commandLines } from './bench.ts';

describe.each(sandboxKinds)('commands under %s', (kind) => {
  let bench: Bench;
  beforeEach((context) => {
    needs(context, kind);
    bench = new Bench(kind);
  });

  test('give their exit code and both streams in order', async () => {
    const { sh } = await bench.open();
    expect(await sh('echo a; echo b >&2; echo c >/dev/stderr; printf d >/dev/stdout; exit 3')).toEqual({
      status: 3,
      output: 'a\nb\nc\nd',
    });
    expect(await sh('no-such-program')).toMatchObject({ status: 127, output: expect.stringContaining('not found') });
    expect(await sh('if then')).toMatchObject({ status: 2 });
    expect(await sh('kill -9 $$')).toMatchObject({ status: 137 });
    expect(await sh('kill 0')).toMatchObject({ status: 143 });
    expect(await sh('echo \0')).toMatchObject({ status: 126 });
    expect(await sh(`echo ${'x'.repeat(200_000)}`)).toMatchObject({ status: 126 });
  });

  test('read their input to its end, or leave it unread', async () => {
    const { sh } = await bench.open();
    const input = Uint8Array.from({ length: 3_000_000 }, (_, index) => index % 251);
    const chunks: Buffer[] = [];
    await sh('cat; echo aside >&2', { input, onStdout: (chunk) => chunks.push(chunk) });
    expect(Buffer.concat(chunks).equals(input)).toBe(true);
    expect(await sh('echo unread', { input })).toEqual({ status: 0, output: 'unread\n' });
    expect(await sh('cat')).toEqual({ status: 0, output: '' });
  });

  test('work in the workspace, with a HOME and temporary folder that last and are their own', async () => {
    const [first, second] = [await bench.open(), await bench.open()];
    expect(first.workspace).toBe(kind === 'none' ? bench.path('workspace') : '/workspace');
    const files = '~/h "$(node -p "os.tmpdir()")/t"';
    expect(await first.sh(`pwd > here; touch ${files}`, { online: true })).toMatchObject({ status: 0 });
    expect(readFileSync(bench.path('workspace/here'), 'utf8').trim()).toBe(first.workspace);
    expect(statSync(bench.path('workspace/here')).uid).toBe(process.getuid?.());
    expect(await first.sh(`ls ${files}`)).toMatchObject({ status: 0 });
    expect(await second.sh(`for f in ${files}; do test ! -e "$f" || exit 1; done`)).toMatchObject({ status: 0 });
    expect(existsSync(bench.path('home/h'))).toBe(false);
  });

  test('get only the variables meant for them, and none through a command line', async () => {
    const variables = { UNNAMED: 'not-for-you', NAMED: 'named-value-81', LC_TIME: 'C', no_proxy: 'localhost' };
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    vi.stubEnv('SSL_CERT_FILE', bench.write('home/company.pem', 'a certificate\n'));
    const { sh } = await bench.open({ spec: { env: ['NAMED', 'UNSET'] } });
    const exit = sh('env; cat "$SSL_CERT_FILE"; touch ready; until test -e seen; do sleep 0.05; done', {
      env: { OWN: 'own-value-82' },
    });
    await bench.sees('ready');
    expect(commandLines().join()).not.toMatch(/named-value-8\d|own-value-8\d/);
    bench.write('workspace/seen', '');
    const { output } = await exit;
    expect(output.split('\n')).toEqual(
      expect.arrayContaining([
        'NAMED=named-value-81',
        'OWN=own-value-82',
        'LC_TIME=C',
        'no_proxy=localhost',
        'CI=true',
      ]),
    );
    expect(output).toContain('a certificate');
    expect(output).not.toMatch(/UNNAMED|UNSET|DOCKER_HOST/);
    expect((await sh('env')).output).not.toContain('OWN=');
  });

  test('find the mounts and read-only folders', async () => {
    bench.write('home/.config/tool/rc', 'rc\n');
    const [data, store] = [bench.write('data/file', 'data\n'), bench.write('owner/store/object', 'object\n')];
    const { sh } = await bench.open({
      spec: { mounts: ['~/.config/tool/rc', bench.path('data')] },
      readOnly: [bench.path('owner/store')],
      maskedPaths: [bench.path('owner')],
    });
    expect(await sh(`cat ~/.config/tool/rc ${data} ${store} && touch ~/.config/tool/beside`)).toEqual({
      status: 0,
      output: 'rc\ndata\nobject\n',
    });
  });

  test('have secrets hidden in the output and the log, but not from onStdout', async () => {
    const { sh } = await bench.open({ secrets: ['sk-made-up-key'] });
    const log = bench.write('log', 'earlier\n');
    let raw = '';
    const { output } = await sh('printf sk-made; sleep 0.1; echo noise >&2; sleep 0.1; echo -up-key', {
      log,
      onStdout: (chunk) => {
        raw += chunk;
      },
    });
    expect(output.split('\n').sort()).toEqual(['', '[redacted]', 'noise']);
    expect(readFileSync(log, 'utf8')).toBe(`earlier\n${output}`);
    expect(raw).toBe('sk-made-up-key\n');
  });

  test('may print more than fits in memory', async () => {
    const log = bench.path('log');
    const child = bench.inChild('echo first; yes "a line of a noisy test" | head -c 400000000; echo last', { log });
    const exit = (await json(child.stdout as Readable)) as { output: string; peakMegabytes: number };
    expect(exit.peakMegabytes).toBeLessThan(300);
    for (const [text, cap] of [
      [exit.output, 130_000],
      [readFileSync(log, 'utf8'), 5_100_000],
    ] as const) {
      expect(text.length).toBeLessThan(cap);
      expect([text.slice(0, 6), text.slice(-5), /\d{9} characters cut/.test(text)]).toEqual([
        'first\n',
        'last\n',
        true,
      ]);
    }
  });
});
