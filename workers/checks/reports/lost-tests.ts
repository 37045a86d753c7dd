import { firstFew } from '../../lib/text.ts';
import type { TestReport } from '../../protocol/test-report.ts';

/** Enough to find the place, in one sentence. */
const maxExamples = 3;

const executed = ({ passed, failed }: TestReport): number => passed + failed;
/** Failures first: they are the likeliest to have been put out of the way. */
const executedNames = ({ names }: TestReport): string[] => [...names.failed, ...names.passed];
const tests = (count: number): string => (count === 1 ? '1 test' : `${count} tests`);

/** The names that are more often in the first list than in the second. */
function surplus(names: string[], others: string[]): Set<string> {
  const balance = new Map<string, number>();
  for (const name of names) balance.set(name, (balance.get(name) ?? 0) + 1);
  for (const name of others) balance.set(name, (balance.get(name) ?? 0) - 1);
  return new Set(names.filter((name) => (balance.get(name) ?? 0) > 0));
}

function examples(names: string[]): string {
  const quoted = names.map((name) => JSON.stringify(name));
  return firstFew(quoted, maxExamples);
}

/** Whether a run is known to have executed no test. Output that could not be read proves nothing either way. */
export function ranNothing(report: TestReport | undefined): boolean {
  return report !== undefined && executed(report) === 0;
}

/**
 * A sentence, if tests that ran before a change do not run after it. A name that is merely gone proves nothing,
 * since tests are renamed and some names hold a time or a path; so counts decide, and names only show skips.
 */
export function lostTests(before: TestReport | undefined, after: TestReport | undefined): string | undefined {
  if (!before) return undefined;
  const ran = executed(before);
  if (!after) {
    if (ran > 0) return `${tests(ran)} ran before this change, and now the output shows no test results.`;
    return before.finished
      ? 'The test runner reported its results before this change, and now it does not.'
      : undefined;
  }
  if (before.finished && !after.finished) {
    return `The test run now stops before the runner has reported all its results, after ${tests(executed(after))}.`;
  }

  const gone = [...surplus(executedNames(before), executedNames(after))];
  const newSkips = surplus(after.names.skipped, before.names.skipped);
  const skipped = gone.filter((name) => newSkips.has(name));
  if (skipped.length > 0) return `Tests that ran before this change are now skipped: ${examples(skipped)}.`;
  if (executed(after) >= ran) return undefined;

  const skips = after.skipped > before.skipped ? `, with ${after.skipped - before.skipped} more skipped` : '';
  // A test that is not named may still have run.
  const missing = after.allNamed && gone.length > 0 ? ` No longer run: ${examples(gone)}.` : '';
  return `${tests(ran)} ran before this change, and ${executed(after) || 'none'} ran after it${skips}.${missing}`;
}

/** Whether tests are lost, or may be while new ones make up the count. */
export function mayHaveLost(before: TestReport | undefined, after: TestReport | undefined): boolean {
  if (lostTests(before, after)) return true;
  if (!before || !after) return false;
  const renamedOrGone = after.allNamed && surplus(executedNames(before), executedNames(after)).size > 0;
  return renamedOrGone || after.skipped > before.skipped;
}
