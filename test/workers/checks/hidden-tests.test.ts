import { expect, test } from 'vitest';
import { isRun, runsByName, type Trial } from '../../../workers/checks/hidden-tests.ts';

test.each([
  ['node --test test/a.js', true],
  ['npm run build && python3 -m pytest -q ./test/a.js', true],
  ['./test/a.js', true],
  ['jest test/b.js test/a.js', false],
  ['npm test -- test/a.js', false],
  ['node test/a.js || true', false],
  ['node test/a.js | tee log', false],
  ['node --test test/a.json', false],
])('`%s` plainly runs test/a.js: %s', (script, runs) => {
  expect(runsByName(script, 'test/a.js')).toBe(runs);
});

test.each([
  ['a test that passes', { passed: 2 }, true],
  ['only a skipped test', { skipped: 1 }, false],
  ['a failure that is excused', { passed: 2, failed: 1 }, false],
  ['nothing', {}, false],
])('a hidden file that adds %s (%j) is run: %s', async (_, counts, expected) => {
  const names = { passed: [], failed: [], skipped: [] };
  const suite = { passed: 1, failed: 0, skipped: 0, errors: 0, finished: true, names, allNamed: false };
  const trial = { reports: { suite: { ...suite, ...counts } }, runWith: async () => ({ reports: { suite } }) };
  expect(await isRun({ path: 'edge_test.go', mode: '100644', id: 'a' }, trial as Trial)).toBe(expected);
});
