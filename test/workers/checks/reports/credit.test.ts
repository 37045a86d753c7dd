import { expect, test } from 'vitest';
import { brokenInSuite, ownCredit } from '../../../../workers/checks/reports/credit.ts';

/** One letter for each test. */
const report = (passed: string, failed: string, errors = 0) => ({
  ...{ passed: passed.length, failed: failed.length, skipped: 0, errors, finished: true, allNamed: true },
  names: { passed: [...passed], failed: [...failed], skipped: [] },
});
const red = (...given: Parameters<typeof report>) => ({ passed: false, report: report(...given) });

test.each([
  ['tests that passed before earn nothing', report('x', 'ab'), red('xa', 'b'), [2, 1, 0]],
  ['nor do tests that the agent added', report('', 'ab'), red('nopq', 'ab'), [2, 0, 0]],
  ['one that passed before can be broken', report('x', 'ab'), red('ab', 'x'), [2, 2, 1]],
  ['a file that did not load is counted once it does', report('', '', 1), red('abc', 'd'), [4, 3, 0]],
  ['one that still does not load earns nothing', report('', '', 1), red('', '', 1), [1, 0, 0]],
  ['a command that fails after its tests is not fully fixed', report('', 'ab'), red('ab', ''), [2, 1, 0]],
  ['unreadable output is one test', undefined, { passed: false }, [1, 0, 0]],
])('%s', (_, before, after, [failing, fixed, broken]) => {
  expect(ownCredit(before, after)).toEqual({ failing, fixed, broken });
});

test("the suite's failures count, but for the task's own and the base's", () => {
  expect(brokenInSuite(red('a', 'bxyz'), red('a', 'b'), report('xy', 'z'))).toBe(2);
  expect(brokenInSuite({ passed: false }, { passed: true }, undefined)).toBe(1);
  expect(brokenInSuite({ passed: false }, red('a', 'b'), undefined)).toBe(0);
});
