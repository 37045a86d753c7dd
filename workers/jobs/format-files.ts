import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin, realPaths } from '../lib/files.ts';
import type { JobThat, VerifyResult } from '../protocol/jobs.ts';
import type { WorkerContext } from './checkout.ts';
import { withReusedCheckout } from './reused-checkout.ts';

/** Runs the formatter on a commit, and returns what it makes of some of the files. */
export function formatFiles(worker: WorkerContext, job: JobThat<'format'>, signal: AbortSignal): Promise<VerifyResult> {
  return withReusedCheckout(worker, job, signal, async (checkout) => {
    // Setup may have failed only to compile tests whose code is yet to come.
    const { status } = await checkout.checks(job.label, signal).run('lint', job.format);
    const [dir = '', ...files] = realPaths([
      checkout.hostWorkspace,
      ...job.paths.map((path) => join(checkout.hostWorkspace, path)),
    ]);
    const isSound = status === 0 && files.length === job.paths.length && files.every((file) => isWithin(file, dir));
    return {
      reports: {},
      formatted: isSound ? files.map((file) => checkout.redact(readFileSync(file, 'utf8'))) : undefined,
    };
  });
}
