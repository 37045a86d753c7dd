import type { Flaw } from '../../checks/drafts/flaws.ts';
import { apartFrom, asOne, lintFailure } from '../../checks/lint/blame.ts';
import type { VerifyResult } from '../../protocol/jobs.ts';
import type { CheckFailure } from '../../protocol/problems.ts';
import type { SandboxedCheckout } from '../checkout.ts';
import { runLint } from '../lint.ts';
import type { ReusedCheckout } from '../reused-checkout.ts';
import { verify } from '../verify.ts';
import type { FirstRun, Subject } from './context.ts';

/** A failure in the workspace counts only if a fresh checkout has it too: a linter may read what the agent left lying about. */
export async function checkLint(subject: Subject): Promise<FirstRun> {
  const { worker, job, checkout, workspace, signal, round, work } = subject;
  await workspace.undoCheckOutput();
  if ((await lintIn(subject, checkout, work)).length === 0) return {};

  const afresh = (commit: string): Promise<VerifyResult> => {
    const label = `first-run-${round}-afresh`;
    return verify(
      worker,
      { ...job, does: 'test', id: `${job.id}-lint`, commit, label, withoutSuite: true },
      { signal },
    );
  };
  const { failure, lint = [] } = await afresh(work);
  if (failure) return { failure: { reason: 'setup_failed', problem: failure } };
  return {
    failure: await lintFailure(worker.stores, apartFrom(lint, job.failingLint ?? []), {
      parent: job.base,
      commit: work,
      placed: job.task.given,
      lint: async (commit) => (await afresh(commit)).lint,
    }),
  };
}

/** A draft must pass all that it can pass before the code exists. `commits` hold its files as they will be placed. */
export async function lintDraft(
  subject: Subject,
  checkout: ReusedCheckout,
  commits: string[],
): Promise<Flaw | undefined> {
  for (const commit of subject.job.lint ? new Set(commits) : []) {
    await checkout.switchTo(commit);
    const failure = asOne((await lintIn(subject, checkout, commit)).filter(({ mayNeedCode }) => !mayNeedCode));
    if (failure) return { flaw: 'lint', names: [failure.command ?? ''], excerpt: failure.excerpt };
  }
  return undefined;
}

async function lintIn(
  { worker, job, signal, round }: Subject,
  checkout: SandboxedCheckout,
  commit: string,
): Promise<CheckFailure[]> {
  const checks = checkout.checks(`lint-first-run-${round}`, signal);
  const failures = await runLint(worker.stores, job.lint ?? [], { dir: checkout.dir, checks, base: job.base, commit });
  return apartFrom(failures, job.failingLint ?? []);
}
