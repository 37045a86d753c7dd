// Which failures may be chance. The first run and the clean run go by the same rules.
import type { FlakyTests } from '../protocol/jobs.ts';
import type { Check, CheckFailure } from '../protocol/problems.ts';
import { type TestReport, wholeRun } from '../protocol/test-report.ts';
import { ownName } from './reports/names.ts';

export function runsTests(check: Check): boolean {
  return check !== 'setup' && check !== 'lint';
}

export function testsIn(failure: CheckFailure): string[] {
  return failure.tests ?? [wholeRun];
}

/** Whether all that failed is known to fail now and then on the target branch. */
export function isKnownFlaky(failure: CheckFailure, { known }: FlakyTests): boolean {
  if (failure.end.kind !== 'exit' || failure.repeated || !(failure.tests || failure.ofSuite)) return false;
  return testsIn(failure).every((name) => known.some((test) => test.name === name));
}

/** How many runs in a row must fail so before chance is ruled out. `onBase` is the suite's report on the target. */
export function failuresNeeded(failure: CheckFailure, flaky: FlakyTests, onBase: TestReport | undefined): number {
  const names = testsIn(failure);
  if (isKnownFlaky(failure, flaky))
    return Math.min(...flaky.known.filter(({ name }) => names.includes(name)).map(({ inARow }) => inARow));
  if (failure.end.kind !== 'exit' || !failure.ofSuite || failure.repeated) return 1;
  // In a suite that names its tests, this is a lint error or a build error.
  if (!failure.tests) return flaky.named ? 1 : flaky.inARow;
  // A test that came with the change cannot be flaky without it.
  const old = onBase?.allNamed ? new Set([...onBase.names.passed, ...onBase.names.failed].map(ownName)) : undefined;
  return old && names.some((name) => !old.has(ownName(name))) ? 1 : flaky.inARow;
}
