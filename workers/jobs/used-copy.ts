import { holdingFailures } from '../checks/held-failures.ts';
import { copiesIn, findCopies, watchCopies } from '../checks/installed-copies.ts';
import { Fault } from '../protocol/faults.ts';
import type { JobThat, VerifyResult } from '../protocol/jobs.ts';
import { Setup } from './cache/setup.ts';
import { type WorkerContext, withCheckout } from './checkout.ts';

/** Looks for an installed copy of the project. Only if there is one does it run the suite, to see whether that uses it. */
export async function findUsedCopy(
  worker: WorkerContext,
  job: JobThat<'find_copy'>,
  signal: AbortSignal,
): Promise<VerifyResult> {
  const { commit, suite } = job;
  const within = { timeLimit: job.limits.check_time, signal };
  const copies = await withCheckout(worker, job, { commit }, async ({ sandbox }) => {
    const { output } = await sandbox.run({ script: findCopies(job.ownNames, suite, job.sandbox), ...within });
    return copiesIn(output, sandbox.workspace);
  });
  if (copies.length === 0) return { reports: {} };

  return withCheckout(worker, job, { commit }, async (checkout) => {
    const failure = await new Setup(worker, job, checkout, job.label, signal).run(commit);
    if (failure) return { reports: {}, failure };
    const script = watchCopies(copies, job.knownFailures ? holdingFailures(suite) : suite);
    const { status, output } = await checkout.sandbox.run({ script, ...within });
    if (status !== 0) throw new Fault('setup', `nightjar could not tell whether the suite uses ${copies[0]?.path}.`);
    return { reports: {}, usedCopy: copies.find(({ path }) => output.split('\n').includes(path)) };
  });
}
