import { expect, test } from 'vitest';
import { failuresIn } from '../../../harness/queue/candidates.ts';
import { Night } from '../report/night.ts';

test.each([
  ['superseded', 'stopped', 0],
  ['fault', 'interrupted', 0],
  ['fault', 'provider', 1],
  ['failed', 'timeout', 1],
] as const)('a failed candidate whose rival ended as %s, %s, makes %d failures', (outcome, reason, failures) => {
  const night = new Night();
  const candidate = { first: 1, of: 2 };
  const set = [
    night.line('a', { candidate, attempt: 1, outcome: 'failed', reason: 'test_failed' }),
    night.line('a', { candidate, attempt: 2, outcome, reason }),
  ];

  expect(failuresIn(set)).toBe(failures);
});
