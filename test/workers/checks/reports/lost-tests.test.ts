import { expect, test } from 'vitest';
import { lostTests, ranNothing } from '../../../../workers/checks/reports/lost-tests.ts';
import type { TestReport } from '../../../../workers/protocol/test-report.ts';
import { wordedLoss } from '../../../rig/outcomes.ts';

/** A letter is a test that passed; after ! it failed, and after - it was skipped. */
function run(tests: string, changes: Partial<TestReport> = {}): TestReport {
  const marked = (mark: string): string[] =>
    [...tests.matchAll(/(\W?)(\w)/g)].flatMap(([, m, name = '']) => (m === mark ? [name] : []));
  const names = { passed: marked(''), failed: marked('!'), skipped: marked('-') };
  const counts = { passed: names.passed.length, failed: names.failed.length, skipped: names.skipped.length };
  return { ...counts, errors: 0, finished: true, names, allNamed: true, ...changes };
}
const unnamed = { names: { passed: [], failed: [], skipped: [] }, allNamed: false };

test.for([
  ['tests are added, one of them skipped', run('a!b'), run('abc-d')],
  ['names change', run('a!b'), run('xy')],
  ['a skipped test is deleted or revived', run('a-b-c'), run('ab')],
  ['a new skipped test has the name of one that still runs', run('a'), run('a-a')],
  ['a file did not load before', run('', { errors: 3 }), run('a-b')],
  ['the first run was cut short', run('a!b', { finished: false }), run('abc')],
  ['neither run finishes', run('a', { finished: false }), run('a', { finished: false })],
  ['the first run was unread', undefined, run('a')],
  ['both are unread', undefined, undefined],
] as const)('nothing is lost when %s', ([, before, after]) => {
  expect(lostTests(before, after)).toBeUndefined();
});

test.for([
  [run('a!b'), run('a'), '2 tests ran before this change, and 1 ran after it. No longer run: "b".'],
  [
    run('abcd!e'),
    run(''),
    '5 tests ran before this change, and none ran after it. No longer run: "e", "a", "b" and 2 more.',
  ],
  [run('a!b'), run('a-bxyz'), 'Tests that ran before this change are now skipped: "b".'],
  [run('aa'), run('a-ax'), 'Tests that ran before this change are now skipped: "a".'],
  [run('a!b'), run('a-b', unnamed), '2 tests ran before this change, and 1 ran after it, with 1 more skipped.'],
  [run('ab', { finished: false }), run('a', unnamed), '2 tests ran before this change, and 1 ran after it.'],
  [run('a'), undefined, '1 test ran before this change, and now the output shows no test results.'],
  [run('', { errors: 1 }), undefined, 'The test runner reported its results before this change, and now it does not.'],
  [
    run('a'),
    run('ab', { finished: false }),
    'The test run now stops before the runner has reported all its results, after 2 tests.',
  ],
] as const)('loss %#', ([before, after, sentence]) => {
  expect(wordedLoss(lostTests(before, after))).toBe(sentence);
});

test('skips and errors are not executed tests', () => {
  expect([run('-a', { errors: 1 }), run('!a'), run('a')].map(ranNothing)).toEqual([true, false, false]);
});
