// Work on large trees is done by the system's own programs, which are several times faster than node:fs at it.
import type { Stores } from '../../git/stores.ts';
import { Fault } from '../../protocol/faults.ts';
import { sandboxStateIn } from '../../sandbox/owner.ts';
import { markVariable } from '../../sandbox/processes.ts';

/** Enough for tens of gigabytes on a slow disk. */
const deadline = 30 * 60_000;

/** Returns its standard output. It bears the mark by which the cleanup finds it. */
export async function runTool(stores: Stores, file: string, args: string[], allow: number[] = []): Promise<string> {
  const { execa } = await import('execa');
  const { exitCode, stdout, stderr, shortMessage } = await execa(file, args, {
    env: { PATH: process.env.PATH, LC_ALL: 'C', [markVariable]: `${sandboxStateIn(stores.dir).id}-cache` },
    extendEnv: false,
    stdin: 'ignore',
    // Ctrl-C must not reach it: the job that waits for it decides how that ends.
    detached: true,
    timeout: deadline,
    reject: false,
  });
  if (exitCode !== undefined && [0, ...allow].includes(exitCode)) return stdout;
  if (/No space left on device|quota exceeded/.test(stderr)) throw new Fault('disk', 'The disk is full.');
  throw new Error(stderr.split('\n')[0] || shortMessage);
}
