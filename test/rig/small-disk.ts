import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { onTestFinished, type TestContext } from 'vitest';

/** Mounts a file system of this size at `folder` until the test ends. That takes root. */
export function smallDisk(context: Pick<TestContext, 'skip'>, folder: string, size: string) {
  mkdirSync(folder, { recursive: true });
  const { status, stderr } = spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${size}`, 'tmpfs', folder]);
  if (status !== 0 && process.env.NIGHTJAR_TEST_STRICT === '1')
    throw new Error(`This test needs a small disk: ${stderr}`);
  if (status !== 0) context.skip('a file system cannot be mounted');
  onTestFinished(() => void spawnSync('umount', ['--lazy', folder]));
}
