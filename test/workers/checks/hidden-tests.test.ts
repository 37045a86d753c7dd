import { expect, test } from 'vitest';
import { runsByName } from '../../../workers/checks/hidden-tests.ts';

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
