import { z } from 'zod';

/** For each check that a change can go through: `passed`, or a word for why it was not made. */
export const checksMadeSchema = z.record(z.string(), z.string());
export type ChecksMade = z.infer<typeof checksMadeSchema>;

const names: Record<string, string> = {
  test: "the task's test",
  suite: 'the suite',
  lint: 'lint',
  guards: 'the guards',
  count: 'the test count',
  base_tests: 'the existing tests as they were before the change',
  hidden: 'the hidden tests',
  review: 'the review',
  ratchets: 'the ratchets',
};

/** By check and result. Null where there was nothing to check. */
const gaps: Record<string, string | null> = {
  'base_tests untouched': null,
  'hidden none': null,
  'test none': 'The task has no test of its own.',
  'hidden in_suite': 'The hidden tests have no command of their own, so they ran only if the suite includes them.',
  'review off': 'No reviewer is set up.',
  'count unreadable': "The suite's output gave no test count, so a skipped test could go unnoticed.",
  'lint broken_base': 'A lint command did not count, because it fails on the target branch too.',
  'ratchets broken_base': 'A ratchet was skipped, because it gave no number on the target branch.',
  'sandbox off': 'Commands ran without a sandbox.',
};

/** A sentence for the checks that passed, then one for each that was left out. */
export function checksInWords(checks: ChecksMade): string[] {
  // The sandbox is where checks run, so it is mentioned only when there was none.
  const passed = Object.keys(checks).filter((check) => checks[check] === 'passed' && check !== 'sandbox');
  const list = passed.map((check) => names[check] ?? check).join(', ');
  return [...(list ? [`Checks passed: ${list}.`] : []), ...skippedChecks(checks)];
}

export function skippedChecks(checks: ChecksMade): string[] {
  return Object.entries(checks).flatMap(([check, result]) => {
    const gap = gaps[`${check} ${result}`];
    if (result === 'passed' || gap === null) return [];
    return gap ?? `Not checked: ${names[check] ?? check} (${result}).`;
  });
}
