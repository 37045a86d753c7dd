import type { Credit } from '../../protocol/credit.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import { ownName } from './names.ts';

/** A run of a check. It has no report if its output could not be read. */
export interface CheckRun {
  passed: boolean;
  report?: TestReport;
}

const countShared = (names: string[], others: string[]): number => {
  const set = new Set(others);
  return names.filter((name) => set.has(name)).length;
};

/** Vitest names the groups of a test only when it fails. */
const countTurned = (failed: string[], passed: string[]): number =>
  countShared(failed.map(ownName), passed.map(ownName));

/** A run that stopped early has an error for that alone, which stands for no test. */
const errorsIn = ({ errors, finished }: TestReport): number => Math.max(0, errors - Number(!finished));

/** What a change did to the task's own tests. Where they cannot be counted, the command is one test. */
export function ownCredit(before: TestReport | undefined, { passed, report: after }: CheckRun): Credit {
  if (!after) return { failing: 1, fixed: Number(passed), broken: 0 };
  const broken = countTurned(after.names.failed, before?.names.passed ?? []);
  const gained = Math.max(0, after.passed - (before?.passed ?? 0) + broken);
  // Where a file did not load before, only the later run shows how many tests it has.
  const counted = before && before.failed > 0 && errorsIn(before) === 0 ? before : undefined;
  const failing = counted?.failed ?? Math.max(1, gained + after.failed + errorsIn(after) - broken);
  if (passed) return { failing, fixed: failing, broken: 0 };

  // By name where that can be done, so that tests which the agent added earn nothing.
  const fixed = counted?.allNamed && after.allNamed ? countTurned(counted.names.failed, after.names.passed) : gained;
  // Something still fails, if only a step of the command that is no test.
  return { failing, fixed: Math.min(fixed, broken > 0 ? failing : failing - 1), broken };
}

/** What fails in the suite, beyond the task's own tests and those that failed on the base. */
export function brokenInSuite(suite: CheckRun, test: CheckRun, onBase: TestReport | undefined): number {
  if (suite.passed) return 0;
  const { report } = suite;
  const known = [test.report, onBase].flatMap((each) => each?.names.failed ?? []);
  const knownErrors = (test.report?.errors ?? 0) + (onBase?.errors ?? 0);
  const counted = report
    ? report.failed - countShared(report.names.failed, known) + Math.max(0, report.errors - knownErrors)
    : 0;
  return Math.max(counted, Number(test.passed));
}
