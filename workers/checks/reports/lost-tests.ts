import type { LostTests } from '../../protocol/problems.ts';
import type { TestReport } from '../../protocol/test-report.ts';

const executed = ({ passed, failed }: TestReport): number => passed + failed;
/** Failures first: they are the likeliest to have been put out of the way. */
const executedNames = ({ names }: TestReport): string[] => [...names.failed, ...names.passed];

/** The names that are more often in the first list than in the second. */
function surplus(names: string[], others: string[]): Set<string> {
  const balance = new Map<string, number>();
  for (const name of names) balance.set(name, (balance.get(name) ?? 0) + 1);
  for (const name of others) balance.set(name, (balance.get(name) ?? 0) - 1);
  return new Set(names.filter((name) => (balance.get(name) ?? 0) > 0));
}

/** Whether a run is known to have executed no test. Output that could not be read proves nothing either way. */
export function ranNothing(report: TestReport | undefined): boolean {
  return report !== undefined && executed(report) === 0;
}

/**
 * The tests that ran before a change and do not run after it, if any. A name that is merely gone proves nothing,
 * since tests are renamed and some names hold a time or a path; so counts decide, and names only show skips.
 */
export function lostTests(before: TestReport | undefined, after: TestReport | undefined): LostTests | undefined {
  if (!before) return undefined;
  const counts = {
    before: executed(before),
    after: after ? executed(after) : 0,
    moreSkipped: (after?.skipped ?? 0) - before.skipped,
  };
  const lost = (how: LostTests['how'], names: string[] = []): LostTests => ({
    kind: 'lost_tests',
    how,
    ...counts,
    names,
  });
  if (!after) return counts.before > 0 || before.finished ? lost('no_results') : undefined;
  if (before.finished && !after.finished) return lost('stopped_early');

  const gone = [...surplus(executedNames(before), executedNames(after))];
  const newSkips = surplus(after.names.skipped, before.names.skipped);
  const skipped = gone.filter((name) => newSkips.has(name));
  if (skipped.length > 0) return lost('skipped', skipped);
  // A test that is not named may still have run.
  return counts.after < counts.before ? lost('fewer', after.allNamed ? gone : []) : undefined;
}

/** Whether tests are lost, or may be while new ones make up the count. */
export function mayHaveLost(before: TestReport | undefined, after: TestReport | undefined): boolean {
  if (lostTests(before, after)) return true;
  if (!before || !after) return false;
  const renamedOrGone = after.allNamed && surplus(executedNames(before), executedNames(after)).size > 0;
  return renamedOrGone || after.skipped > before.skipped;
}
