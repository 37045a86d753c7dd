import { expect, test } from 'vitest';
import { onlyAddsCases } from '../../../harness/attempt/opened-tests.ts';

test.for([
  [["+test('more', () => {});"], true],
  [["+import { b } from './b.js';", "+\n+  it.each([1])('more', () => {});"], true],
  [['+def test_more():\n+    assert more()'], true],
  [['+func TestMore(t *testing.T) {}'], true],
  [["+test('more', () => {});", "+  'another export',"], false],
  [['+  return;'], false],
  [["-test('old', () => {});\n+test('new', () => {});"], false],
  [[], false],
] as const)('the hunks %j only add cases: %s', ([hunks, expected]) => {
  expect(onlyAddsCases(`--- a\n+++ b\n${hunks.map((hunk) => `@@ -1 +1 @@\n${hunk}\n`).join('')}`)).toBe(expected);
});
