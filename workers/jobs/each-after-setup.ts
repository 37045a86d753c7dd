import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitJob } from '../protocol/jobs.ts';
import type { CheckFailure } from '../protocol/problems.ts';
import { Setup } from './cache/setup.ts';
import { type SandboxedCheckout, type WorkerContext, withCheckout } from './checkout.ts';
import { redactorOfJob } from './known-secrets.ts';
import { Leftovers } from './leftovers.ts';
import { askRegistries } from './registries.ts';
import type { Withheld } from './withheld.ts';

/**
 * Takes the steps until one fails. Each finds the checkout, HOME and /tmp as `setup` leaves them in a fresh clone: what
 * the step before it added is deleted, and if that step did more, the next gets a new checkout.
 */
export async function eachAfterSetup(
  worker: WorkerContext,
  job: CommitJob,
  signal: AbortSignal,
  steps: ((checkout: SandboxedCheckout, setup: Setup) => Promise<CheckFailure | undefined>)[],
  withheld?: Withheld,
): Promise<CheckFailure | undefined> {
  const left = [...steps];
  // A container and its services also hold state that cannot be seen from here.
  const commit = withheld?.commit ?? job.commit;
  const canRestore = job.sandbox.kind !== 'docker';
  while (left.length > 0) {
    const failure = await withCheckout(worker, job, { commit }, async (checkout) => {
      const setup = new Setup(worker, job, checkout, job.label, signal);
      let failed = await setup.run(commit);
      if (!failed) await withheld?.place(checkout);
      const leftovers = !failed && canRestore && left.length > 1 ? await Leftovers.fromNowOn(checkout) : undefined;
      do {
        failed ??= await left.shift()?.(checkout, setup);
        if (!failed && job.commit === job.base) await setup.keepCompiled();
      } while (!failed && left.length > 0 && (await leftovers?.remove()));
      if (failed && job.commit === job.base && (await setup.noteTargetFailed(failed))) failed.cachedSetup = true;
      const isLast = failed ? failed.check !== 'setup' : left.length === 0;
      if (job.setupHosts === 'learn' && isLast) await askRegistries(checkout, job, signal);
      return failed;
    });
    if (failure) return failure;
    if (left.length > 0) logOf(worker, job)('the next command gets a fresh checkout');
  }
  return undefined;
}

export function logOf(worker: WorkerContext, job: CommitJob): (line: string) => void {
  const evidence = worker.evidence(job.attemptId);
  const redact = redactorOfJob(job);
  mkdirSync(evidence, { recursive: true });
  return (line) => appendFileSync(join(evidence, `${job.label}.log`), redact(`[nightjar] ${line}\n`));
}
