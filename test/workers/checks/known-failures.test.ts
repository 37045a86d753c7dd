import { expect, test } from 'vitest';
import { isKnownFailure } from '../../../workers/checks/known-failures.ts';

test.each([
  ['export.test.js > old > reads it', 'reads it', true],
  ['tests/test_io.py::test_read[a/b]', 'test_read[a/b]', true],
  ['tests/test_io.py::test_read[a/b]', 'tests/test_io.py::*', true],
  ['reads it twice', 'reads it', false],
  ['ab', 'ab*b', false],
])('%s against %s: %s', (name, pattern, fits) => {
  expect(isKnownFailure(name, [pattern])).toBe(fits);
});
