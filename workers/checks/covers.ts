// The code that a task of the kind `tests` is to test.

import { isSource } from '../lib/source-files.ts';
import { matcher } from './globs.ts';
import { testMatcher } from './test-files.ts';

/** The globs that match none of `paths`. All of them, if what they match holds no code to plant a fault in. */
export function emptyCovers(covers: string[], paths: string[], testFiles: string[]): string[] {
  const isTest = testMatcher(testFiles);
  const covered = paths.filter(matcher(covers));
  if (!covered.some((path) => isSource(path) && !isTest(path))) return covers;
  return covers.filter((glob) => !covered.some(matcher([glob])));
}
