// Whether a drafted test fails for want of the change, or for a fault of its own.

import type { DraftFlaw } from '../../protocol/drafts.ts';
import type { FlakyTests, TriedTest, VerifyResult } from '../../protocol/jobs.ts';
import { excerptOf } from '../../protocol/outcomes.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import { crashedInSource, isNamedIn } from '../missing-names.ts';
import { lostTests } from '../reports/lost-tests.ts';
import { ownName } from '../reports/names.ts';

export interface Flaw {
  flaw: DraftFlaw;
  names?: string[];
  hidden?: boolean;
  excerpt?: string;
}

export interface Known {
  spec: string;
  /** Of the names that the test's output says are missing, those that the project has somewhere. */
  inProject: string[];
  /** Whether the project's suite names its tests. */
  hasNames: boolean;
}

/** A test that passes has no flaw, unless it was tried as one that must fail. */
export function flawOf(
  { unfit, report, failure, didNotLoad, missingNames = [] }: TriedTest,
  known: Known,
): Flaw | undefined {
  const excerpt = unfit ? excerptOf(unfit) : failure?.excerpt;
  if (unfit?.reason === 'test_already_passes') return { flaw: 'passes' };
  if (unfit)
    return 'program' in unfit ? { flaw: 'no_program', names: [unfit.program], excerpt } : { flaw: 'hangs', excerpt };
  if (!failure) return undefined;

  const unasked = missingNames.filter((name) => !isNamedIn(known.spec, name));
  const invented = unasked.filter((name) => !known.inProject.includes(name));
  if (invented.length > 0) return { flaw: 'unknown_names', names: invented, excerpt };
  const lacksWhatSpecNames = unasked.length < missingNames.length;
  if (lacksWhatSpecNames || crashedInSource(failure.excerpt)) return undefined;
  if (didNotLoad || (report?.errors ?? 0) > 0) return { flaw: 'does_not_load', excerpt };
  return known.hasNames && !report?.failed ? { flaw: 'no_named_test', excerpt } : undefined;
}

export function failsAlike(one: TriedTest, other: TriedTest): boolean {
  const how = ({ failure, report, didNotLoad }: TriedTest): string =>
    JSON.stringify([failure?.end, didNotLoad, report?.names.failed.toSorted()]);
  return how(one) === how(other);
}

/** Whether a run of the suite has failed, and names every test that the draft's own commands do. */
export function showsAll({ failure, reports }: VerifyResult, own: TriedTest[]): boolean {
  const namesIn = (report?: TestReport): string[] =>
    Object.values(report?.names ?? {})
      .flat()
      .map(ownName);
  const inSuite = new Set(namesIn(reports.suite));
  const isShown = (tried: TriedTest): boolean =>
    (!tried.failure || Boolean(tried.report?.names.failed.length)) &&
    namesIn(tried.report).every((name) => inSuite.has(name));
  return failure !== undefined && own.every(isShown);
}

/** What a run of the suite with the draft shows of harm to other tests. `own` are the runs of the draft's commands. */
export function harmTo(
  suite: VerifyResult,
  own: TriedTest[],
  onBase: TestReport | undefined,
  flaky: FlakyTests,
): Flaw | undefined {
  const excused = [...own.flatMap(({ report }) => report?.names.failed ?? []), ...flaky.known.map(({ name }) => name)];
  const names =
    suite.failure?.tests?.filter((name) => !excused.some((other) => ownName(other) === ownName(name))) ?? [];
  if (names.length > 0) return { flaw: 'harms_suite', names, excerpt: suite.failure?.excerpt };
  // A file that cannot load yet takes other tests with it, and a failure may end the run early.
  const isWhole = !suite.failure || (suite.failure.tests && own.every(({ didNotLoad }) => !didNotLoad));
  const lost = isWhole && lostTests(onBase, suite.reports.suite);
  return lost && (!suite.failure || lost.how === 'skipped') ? { flaw: 'harms_suite', names: lost.names } : undefined;
}
