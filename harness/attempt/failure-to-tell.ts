import type { Commit } from '../../workers/protocol/jobs.ts';
import type { Failure } from '../../workers/protocol/outcomes.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { CleanRun } from '../land/clean-run.ts';

/**
 * How a clean run failed. Where it had hidden files, a second run without them shows whether it is they that failed,
 * or else gives a failure that the agent may read.
 */
export async function failureToTell(
  cleanRun: CleanRun,
  found: { failure: Failure; tests?: TestReport; tip: Commit },
  firstSuiteRun: boolean,
  withoutHidden: (parent: string) => Promise<string>,
): Promise<Failure> {
  const { failure, tests, tip } = found;
  const { problem } = failure;
  if (!cleanRun.hasHiddenFiles) return visible(failure, tests, firstSuiteRun);
  const hidden = { ...failure, cleanRun: { hiddenFiles: true } };
  if (problem.kind !== 'check' || problem.check === 'lint') return hidden;

  const { given, hidden: { files = [] } = {} } = cleanRun.checkRunner.task;
  // The task's own test also runs the hidden cases of a fuller version.
  const ranFuller = problem.check === 'test' && files.some(({ to }) => given.some((file) => file.to === to));
  if (!ranFuller && !firstSuiteRun) return hidden;
  const again = await cleanRun.runVisible(await withoutHidden(tip.commit), tip.commit, firstSuiteRun);
  if (again.failure) return visible(again.failure, again.tests, firstSuiteRun);
  return ranFuller ? { ...hidden, reason: 'hidden_failed', problem: { ...problem, check: 'hidden' } } : hidden;
}

function visible(failure: Failure, suite: TestReport | undefined, firstSuiteRun: boolean): Failure {
  const { problem, reason } = failure;
  const brokeSuite = firstSuiteRun && problem.kind === 'check' && problem.check === 'suite';
  const cleanRun = { hiddenFiles: false, firstSuiteRun, suite };
  return { ...failure, reason: brokeSuite ? 'suite_failed' : reason, cleanRun };
}
