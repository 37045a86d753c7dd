// Each command here stops by itself, well within what any machine has, if the limit does not hold.
import { execFileSync } from 'node:child_process';
import { totalmem } from 'node:os';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { sandboxSchema } from '../../../harness/settings/sandbox-schema.ts';
import { lacks, needs } from '../../rig/needs.ts';
import { Bench } from './bench.ts';

const memory = 200 * 2 ** 20;
/** Holds so many megabytes until the limit has had ample time to act. */
const holds = (megabytes: number, seconds = 30): string =>
  `node -e "const held = Buffer.alloc(${megabytes}e6, 1); setTimeout(() => held.length, ${seconds}e3)"`;

describe.each(['bubblewrap', 'bubblewrap, as an ordinary user', 'docker'])('%s', (where) => {
  const kind = where.startsWith('docker') ? 'docker' : 'bubblewrap';

  async function run(script: string, spec = {}): Promise<unknown> {
    const bench = new Bench(kind);
    const uid = where.includes('user') && process.getuid?.() === 0 ? 54321 : undefined;
    if (uid) execFileSync('chown', ['-R', `${uid}:${uid}`, bench.root]);
    return json(bench.inChild(script, { uid, spec }).stdout as Readable);
  }

  test('the process that takes the sandbox over its memory exits with 137, and the command goes on', async (context) => {
    needs(context, kind);
    // Neither is over the limit alone.
    const two = `${holds(50)} & small=$!; ${holds(160)}; echo "large: $?"; kill $small; wait $small; echo "small: $?"`;
    expect(await run(`${two}; ${holds(300)}`, { memory })).toMatchObject({
      status: 137,
      output: expect.stringMatching(/large: 137.*small: 143/s),
    });
  });

  if (kind === 'docker') return;
  test('a command cannot have 4,200 threads', async (context) => {
    needs(context, kind);
    const threads = `import threading, time
threading.stack_size(65536)
for _ in range(4200): threading.Thread(target=time.sleep, args=[60], daemon=True).start()
time.sleep(30)`;
    expect(await run(`/usr/bin/python3 -c '${threads}'`)).toMatchObject({
      output: expect.stringMatching(/can't start new thread|over 4096 processes and threads/),
    });
  });
});

describe('bubblewrap', () => {
  test('memory that is only reserved, or shared after a fork, does not count', async (context) => {
    needs(context, 'bubblewrap');
    context.skip(lacks('perl'));
    const { sh } = await new Bench('bubblewrap').open({ spec: { memory } });
    const reserves = 'node -e "const held = new WebAssembly.Memory({ initial: 30000 }); setTimeout(() => held, 500)"';
    const forks = `perl -e 'vec($held, 6e7, 8) = 1; fork; fork; fork; sleep 1; 1 while wait > 0'`;
    expect(await sh(`${reserves} && ${forks}`)).toEqual({ status: 0, output: '' });
  });

  test('files that are held in memory count', async (context) => {
    needs(context, 'bubblewrap');
    const { sh } = await new Bench('bubblewrap').open({ spec: { memory } });
    const exit = await sh('for f in /dev/shm/f /f; do head -c 120000000 /dev/zero > $f || exit; done; sleep 30');
    expect(exit).toMatchObject({ status: 137, output: expect.stringContaining('sandbox.memory, 200m') });
  });

  test("with no setting, a command gets half of the machine's memory", async (context) => {
    needs(context, 'bubblewrap');
    const machine = vi.spyOn(process, 'constrainedMemory').mockReturnValue(2 * memory);
    const exit = await (await new Bench('bubblewrap').open()).sh(holds(300)).finally(() => machine.mockRestore());
    expect(exit).toMatchObject({ status: 137, output: expect.stringContaining('sandbox.memory, 200m') });
  });
});

test("with no setting, a container gets half of the engine's memory", async (context) => {
  needs(context, 'docker');
  const bench = new Bench('docker');
  await (await bench.open()).sh('true');
  const [container] = await bench.containers();
  expect((await container?.inspect())?.HostConfig).toMatchObject({ Memory: totalmem() / 2, PidsLimit: 4096 });
});

test('the settings take `memory` wherever there is a sandbox', () => {
  expect(sandboxSchema('/').parse({ memory: '200m' })).toMatchObject({ kind: 'bubblewrap', memory });
  expect(() => sandboxSchema('/').parse({ kind: 'none', memory: '200m' })).toThrow('without a sandbox');
});
