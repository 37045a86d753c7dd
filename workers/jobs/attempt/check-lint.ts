import type { Flaw } from '../../checks/drafts/flaws.ts';
import { apartFrom, asOne, lintFailure } from '../../checks/lint/blame.ts';
import { zeroTerminated } from '../../git/paths.ts';
import { changesBetween } from '../../git/trees.ts';
import type { VerifyResult } from '../../protocol/jobs.ts';
import type { CheckFailure } from '../../protocol/problems.ts';
import type { SandboxedCheckout } from '../checkout.ts';
import { runLint } from '../lint.ts';
import type { ReusedCheckout } from '../reused-checkout.ts';
import { verify } from '../verify.ts';
import type { FirstRun, Subject } from './context.ts';

/** A failure in the workspace counts only if a fresh checkout has it too: a linter may read what the agent left lying about. */
export async function checkLint(subject: Subject): Promise<FirstRun> {
  const { worker, job, checkout, workspace, work } = subject;
  await workspace.undoCheckOutput();
  const found = await whileStaged(subject, () => lintIn(subject, checkout, work));
  if (counted(subject, found).length === 0) return {};

  const { failure, lint } = await lintAfresh(subject, work);
  if (failure) return { failure: { reason: 'setup_failed', problem: failure } };
  return {
    failure: await lintFailure(worker.stores, counted(subject, lint), {
      parent: job.base,
      commit: work,
      placed: job.task.given,
      lint: async (commit) => (await lintAfresh(subject, commit)).lint,
    }),
  };
}

/**
 * A draft must pass all that it can pass before the code exists. `checkout` was made of `visible`, and only for that
 * commit does its git tell a linter the truth. `whole` has the hidden files too, if there are any.
 */
export async function lintDraft(
  subject: Subject,
  checkout: ReusedCheckout,
  { visible, whole }: { visible: string; whole?: string },
): Promise<Flaw | undefined> {
  if (!subject.job.lint) return undefined;
  const ownFault = (failures?: CheckFailure[]): CheckFailure | undefined =>
    asOne(counted(subject, failures).filter(({ mayNeedCode }) => !mayNeedCode));
  await checkout.switchTo(visible);
  const failure =
    (whole && ownFault((await lintAfresh(subject, whole)).lint)) || ownFault(await lintIn(subject, checkout, visible));
  return failure && { flaw: 'lint', names: [failure.command ?? ''], excerpt: failure.excerpt };
}

function counted({ job }: Subject, failures: CheckFailure[] = []): CheckFailure[] {
  return apartFrom(failures, job.failingLint ?? []);
}

function lintIn(
  { worker, job, signal, round }: Subject,
  { dir, checks }: SandboxedCheckout,
  commit: string,
): Promise<CheckFailure[]> {
  const place = { dir, checks: checks(`lint-first-run-${round}`, signal), base: job.base, commit };
  return runLint(worker.stores, job.lint ?? [], place);
}

function lintAfresh({ worker, job, signal, round }: Subject, commit: string): Promise<VerifyResult> {
  const label = `lint-first-run-${round}-afresh`;
  return verify(worker, { ...job, does: 'test', id: `${job.id}-lint`, commit, label, withoutSuite: true }, { signal });
}

/** Linters such as pre-commit ask git for the files, and would miss the new ones. The agent gets its own index back. */
async function whileStaged<T>({ worker, job, checkout, signal, work }: Subject, use: () => Promise<T>): Promise<T> {
  const changes = await changesBetween(worker.stores.private, job.start.commit, work);
  const within = { timeLimit: job.limits.check_time, signal };
  const stage = 'cp -p .git/index .git/index.unstaged && git update-index --add --remove --replace -z --stdin';
  await checkout.sandbox.run({ ...within, script: stage, input: zeroTerminated(changes.map(({ path }) => path)) });
  const result = await use();
  await checkout.sandbox.run({ ...within, script: 'mv .git/index.unstaged .git/index' });
  return result;
}
