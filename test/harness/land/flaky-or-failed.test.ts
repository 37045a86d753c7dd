import { expect, test } from 'vitest';
import { nextStep, type Runs } from '../../../harness/land/flaky-or-failed.ts';

const none: Runs = {
  passes: 0,
  passesInARow: 0,
  failures: 0,
  failuresInARow: 0,
  failuresNeeded: 3,
  hasSuspects: true,
  targetRunsLeft: 8,
};

test.each([
  [{ passes: 1, passesInARow: 1, hasSuspects: false }, 'passed'],
  [{ failures: 2, failuresInARow: 2 }, 'run_change'],
  [{ failures: 3, failuresInARow: 3 }, 'failed'],
  [{ failures: 1, passes: 7, passesInARow: 7 }, 'run_change'],
  [{ failures: 1, passes: 8, passesInARow: 8 }, 'passed'],
  [{ failures: 3, passes: 3, failuresInARow: 3 }, 'run_change'],
  [{ failures: 4, passes: 1 }, 'run_target'],
  [{ failures: 4, passes: 1, targetRunsLeft: 0 }, 'flaky_change'],
])('after %j: %s', (runs, step) => {
  expect(nextStep({ ...none, ...runs })).toBe(step);
});
