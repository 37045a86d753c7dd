import { expect, test } from 'vitest';
import { clip, clipAtWord, clipMiddle, clipWithCount } from '../../workers/lib/text.ts';

test.each([
  [clip, 'one two t…'],
  [clipAtWord, 'one two…'],
  [clipWithCount, 'one two th [and 8 more characters]'],
  [clipMiddle, 'one t… four'],
])('%o marks its cut, leaves short text alone and never splits a character', (shorten, expected) => {
  expect(shorten('one two three four', 10)).toBe(expected);
  expect(shorten('just right', 10)).toBe('just right');
  for (const limit of [5, 6, 7, 8]) expect(shorten('😀'.repeat(20), limit)).not.toMatch(/\p{Cs}/u);
});
