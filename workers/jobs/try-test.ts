// Runs a task's test before any change, for an attempt and for `check` alike.

import type { Checks } from '../checks/checks.ts';
import { failingLines } from '../checks/failing-lines.ts';
import { didNotLoad, missingNames } from '../checks/missing-names.ts';
import { ranNothing } from '../checks/reports/lost-tests.ts';
import type { TriedTest } from '../protocol/jobs.ts';
import type { Outcome } from '../protocol/outcomes.ts';
import { diskFilledBy } from './disk-cap.ts';

export async function tryTest(checks: Checks, test: string, mustFail: boolean): Promise<TriedTest> {
  const exit = await checks.run('test', test);
  const { report } = exit;
  const failure = checks.failureOf('test', test, exit);
  if (failure?.end.kind === 'timeout') return { unfit: { reason: 'test_hangs', check: failure } };
  if (exit.status === 0 && mustFail && !ranNothing(report)) {
    // With no runner heard from, its words may show a slip: pnpm exits with 0 when a filter matches no package.
    const excerpt = (!report && failingLines(exit.output)) || undefined;
    return { unfit: { reason: 'test_already_passes', excerpt, runs: exit.repeated?.of } };
  }
  const program = await checks.missingProgram(exit);
  if (program) return { unfit: { reason: 'test_cannot_run', program, excerpt: failingLines(exit.output) } };
  if (!failure) return { report };
  return { report, failure, missingNames: missingNames(exit.output), didNotLoad: didNotLoad(report, exit.output) };
}

/** For a `catch`: a test that fills the disk before any change cannot run. */
export function unfitIfDiskFilled(error: unknown): { unfit: Outcome } {
  const filled = diskFilledBy(error);
  if (!filled) throw error;
  return { unfit: { reason: 'test_cannot_run', filled: filled.bytes } };
}
