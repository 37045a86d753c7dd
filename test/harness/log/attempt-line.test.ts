import { expect, test } from 'vitest';
import { attemptLineSchema } from '../../../harness/log/attempt-line.ts';
import { Night } from '../report/night.ts';

test('a reason from a later release is read as it was written', () => {
  const line = { ...new Night().start('one').line('a', { outcome: 'failed' }), reason: 'not_known_yet' };
  expect(attemptLineSchema.parse(line).reason).toBe('not_known_yet');
});
