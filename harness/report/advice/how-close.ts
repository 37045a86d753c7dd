import type { AttemptLine } from '../../log/attempt-line.ts';

interface Stage {
  fits(line: AttemptLine): boolean;
  /** `partial` is the count of the check that failed, if it shows a failure. */
  words(partial: AttemptLine['tests']): string;
}

/** From the closest to the furthest from merging. */
const stages: Stage[] = [
  {
    fits: ({ reason }) => reason === 'hidden_failed',
    words: () => 'its own test passed, in the clean run too, but not the hidden test',
  },
  {
    fits: ({ reached }) => reached === 'clean_run' || reached === 'land',
    words: () => 'it passed in its workspace but not in the clean run',
  },
  { fits: ({ reached }) => reached === 'review', words: () => 'it passed in its workspace but not the review' },
  {
    fits: ({ reason }) => reason === 'suite_failed',
    words: (partial) =>
      `its test passed, ${partial ? `and ${partial.passed} of the suite's ${partial.total}` : 'but not the suite'}`,
  },
  {
    fits: ({ reason }) => reason === 'test_failed',
    words: (partial) => `its test still failed${partial ? `, with ${partial.passed} of ${partial.total} passing` : ''}`,
  },
  {
    fits: ({ reason, phases }) => reason !== 'no_changes' && 'first_run' in phases,
    // Here the log does not say which check was counted.
    words: (partial) =>
      `it did not get past the checks in its workspace${partial ? `, where ${partial.passed} of ${partial.total} tests passed` : ''}`,
  },
  { fits: () => true, words: () => 'the agent left no change that was tested' },
];

/** A sentence on the best of these attempts, or null if none failed. */
export function howClose(attempts: readonly AttemptLine[]): string | null {
  const failed = attempts.filter(({ outcome }) => outcome === 'failed');
  const share = ({ tests }: AttemptLine): number => (tests?.total ? tests.passed / tests.total : 0);
  for (const { fits, words } of stages) {
    const best = failed
      .filter(fits)
      .sort((a, b) => share(a) - share(b))
      .at(-1);
    if (!best) continue;
    const partial = best.tests && best.tests.passed < best.tests.total ? best.tests : null;
    return `At its closest${failed.length > 1 ? ` (attempt ${best.attempt})` : ''}, ${words(partial)}.`;
  }
  return null;
}
