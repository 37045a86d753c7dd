import { expect, test } from 'vitest';
import { deadline } from '../../../harness/cli/options.ts';

test('--until is the next time that the clock shows it', () => {
  const evening = new Date(2026, 11, 31, 22, 30);

  expect(deadline('7:00', undefined, evening)).toEqual(new Date(2027, 0, 1, 7));
  expect(deadline('23:15', undefined, evening)).toEqual(new Date(2026, 11, 31, 23, 15));
  expect(() => deadline('24:00')).toThrow('07:00');
});
