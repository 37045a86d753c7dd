import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { cleanUpSandboxes } from '../../../workers/sandbox/open.ts';
import { sandboxStateIn } from '../../../workers/sandbox/owner.ts';
import { markVariable } from '../../../workers/sandbox/processes.ts';
import { needs, sandboxKinds } from '../../rig/needs.ts';
import { Bench, eventually, sleeper } from './bench.ts';

/** Four children that each leave the usual ways of being found. */
function strays(sleep: string): string {
  const detach = `require('child_process').spawn('sleep', ['${sleep.slice(6)}'], { detached: true, stdio: 'inherit' }).unref()`;
  return `${sleep} & nohup ${sleep} >/dev/null 2>&1 & env -i ${sleep} & node -e "${detach}"`;
}

describe.each(sandboxKinds)('ending under %s', (kind) => {
  let bench: Bench;
  beforeEach((context) => {
    needs(context, kind);
    bench = new Bench(kind);
  });

  test('an exit ends the children, though they hold the output open', async () => {
    const { sh } = await bench.open();
    const { sleep, count } = sleeper();
    const exit = sh(`${strays(sleep)}; until test -e seen; do sleep 0.05; done; echo done`);
    await eventually(() => expect(count()).toBe(4));
    bench.write('workspace/seen', '');
    expect(await exit).toEqual({ status: 0, output: 'done\n' });
    expect(count()).toBe(0);
  });

  test('limits end a command, and the sandbox goes on', async () => {
    const { sh } = await bench.open();
    const { sleep, count } = sleeper();
    expect(await sh(`${sleep} & ${sleep}; touch after`, { timeLimit: 300 })).toMatchObject({ status: 'timeout' });
    expect(await sh(sleep, { idleLimit: 300 })).toMatchObject({ status: 'idle' });
    expect(await sh(sleep, { timeLimit: 1 })).toMatchObject({ status: 'timeout' });
    expect(count()).toBe(0);
    expect(await sh('ls')).toEqual({ status: 0, output: '' });
  });

  test('an abort sends SIGINT, then SIGTERM, then SIGKILL', async () => {
    const { sh } = await bench.open();
    const { sleep, count } = sleeper();
    bench.write(
      'workspace/stubborn.cjs',
      `for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => console.log(name));
       require('fs').writeFileSync('ready', '');
       setInterval(() => {}, 1000);`,
    );
    const controller = new AbortController();
    let heard = '';
    const exit = sh(`(trap '' INT TERM; ${sleep}) & node stubborn.cjs; touch after`, {
      signal: controller.signal,
      onStdout: (chunk) => {
        heard += chunk;
      },
    });
    await bench.sees('ready');
    controller.abort(new Error('enough'));
    await expect(exit).rejects.toThrow('enough');
    expect(heard).toBe('SIGINT\nSIGTERM\n');
    expect(count()).toBe(0);
    await expect(sh('touch after', { signal: controller.signal })).rejects.toThrow('enough');
    expect((await sh('ls')).output).toBe('ready\nstubborn.cjs\n');
  });

  test('closing ends the running command', async () => {
    const { sh, close } = await bench.open();
    const { sleep, count } = sleeper();
    const rejected = expect(sh(sleep)).rejects.toMatchObject({ outcome: { reason: 'sandbox' } });
    await eventually(() => expect(count()).toBe(1));
    await close();
    await rejected;
    expect(count()).toBe(0);
  });

  test('a sweep ends what a killed run left, and nothing of another owner', async () => {
    const [ours, theirs] = [sleeper(), sleeper()];
    const child = bench.inChild(`${strays(ours.sleep)}; wait`);
    const other = new Bench(kind);
    const otherExit = (await other.open()).sh(`${theirs.sleep} & until test -e seen; do sleep 0.05; done`);
    await eventually(() => expect([ours.count(), theirs.count()]).toEqual([4, 1]));
    child.kill('SIGKILL');
    await once(child, 'exit');

    await cleanUpSandboxes(bench.path('owner'));
    expect([ours.count(), theirs.count()]).toEqual([0, 1]);
    if (kind === 'docker') expect(await bench.containers()).toEqual([]);
    other.write('workspace/seen', '');
    expect(await otherExit).toMatchObject({ status: 0 });
  });
});

test("a sweep spares the user's job that shares a session with a marked process", async () => {
  const bench = new Bench('none');
  const [marked, job] = [sleeper(), sleeper()];
  const mark = `${markVariable}=${sandboxStateIn(bench.path('owner')).id}`;
  const terminal = spawn('sh', ['-c', `${mark} ${marked.sleep} & ${job.sleep} &`], { detached: true, stdio: 'ignore' });
  onTestFinished(() => void process.kill(-Number(terminal.pid), 'SIGKILL'));
  await once(terminal, 'exit');
  await eventually(() => expect([marked.count(), job.count()]).toEqual([1, 1]));
  await cleanUpSandboxes(bench.path('owner'));
  expect([marked.count(), job.count()]).toEqual([0, 1]);
});

test('output holds off the idle limit', async () => {
  const { sh } = await new Bench('none').open();
  const exit = await sh('while echo busy; do sleep 0.05; done', { idleLimit: 3000, timeLimit: 3500 });
  expect(exit.status).toBe('timeout');
});

test('time spent stopped counts toward no limit', async () => {
  const bench = new Bench('none');
  const child = bench.inChild('touch ready; until test -e seen; do sleep 0.05; done', { timeLimit: 5000 });
  const exit = json(child.stdout as Readable);
  await bench.sees('ready');
  child.kill('SIGSTOP');
  await delay(5500);
  child.kill('SIGCONT');
  await delay(200);
  bench.write('workspace/seen', '');
  expect(await exit).toMatchObject({ status: 0 });
});

test('a reader that throws ends the command with its error', async () => {
  const bench = new Bench('none');
  const onStdout = (): never => {
    throw new Error('bad event');
  };
  await expect((await bench.open()).sh('echo x; sleep 600; touch after', { onStdout })).rejects.toThrow('bad event');
  expect(existsSync(bench.path('workspace/after'))).toBe(false);
});
