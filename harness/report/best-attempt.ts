import type { AttemptLine } from '../log/attempt-line.ts';
import { reachedCleanRun, succeeded } from '../log/attempt-line.ts';
import { counted } from './format.ts';

interface Stage {
  fits(line: AttemptLine): boolean;
  /** `partial` is the count of the check that failed, if it shows a failure. */
  words(partial: AttemptLine['tests']): string;
}

const untested: Stage = { fits: () => true, words: () => 'left no change to test' };

/** From the closest to the furthest from merging. */
const stages: Stage[] = [
  {
    fits: ({ reason }) => reason === 'hidden_failed',
    words: () => "passed the task's test but failed the hidden test",
  },
  { fits: ({ reason }) => reason === 'lint_failed', words: () => 'passed the tests but failed lint' },
  { fits: ({ reason }) => reason === 'ratchet', words: () => 'passed the tests but raised a ratchet' },
  {
    fits: (line) => line.reason !== 'tampered' && line.reason !== 'suite_failed' && reachedCleanRun(line),
    words: () => "passed in the agent's workspace but failed the clean run",
  },
  { fits: ({ reached }) => reached === 'review', words: () => 'passed the tests but failed the review' },
  {
    fits: ({ reason }) => reason === 'suite_failed',
    words: (partial) =>
      `passed the task's test ${partial ? `and ${partial.passed} of the suite's ${partial.total} tests` : 'but failed the suite'}`,
  },
  {
    fits: ({ reason }) => reason === 'test_failed',
    words: (partial) => `failed the test${partial ? `, with ${partial.passed} of ${partial.total} passing` : ''}`,
  },
  // What such work passed says nothing of how close it came.
  { fits: ({ reason }) => reason === 'tampered', words: () => 'changed protected files or existing tests' },
  {
    fits: ({ reason, commit, phases }) => reason !== 'no_changes' && commit !== null && 'first_run' in phases,
    // Here the log does not say which check was counted.
    words: (partial) =>
      `failed the checks in the agent's workspace${partial ? `, where ${partial.passed} of ${partial.total} tests passed` : ''}`,
  },
  untested,
];

/** A sentence on the best of these attempts, or null if none failed. */
export function describeBestAttempt(attempts: readonly AttemptLine[]): string | null {
  const best = bestFailure(attempts);
  if (!best) return null;
  const which =
    failuresAmong(attempts).length > 1 || best.candidate ? `The best attempt (#${best.attempt})` : 'The attempt';
  return `${which} ${stepsInWords(best)}${testsInWords(best)}.`;
}

/** The failure that came closest to merging; of equals, the latest. */
export function bestFailure(attempts: readonly AttemptLine[]): AttemptLine | undefined {
  return failuresAmong(attempts).reverse().sort(bestFirst)[0];
}

/** By steps and score, then by the stage that it reached, then by the share of tests passing. No failure comes last. */
export function bestFirst(a: AttemptLine | undefined, b: AttemptLine | undefined): number {
  if (!a || !b) return Number(!a) - Number(!b);
  const stage = (line: AttemptLine): number => stages.indexOf(stageOf(line));
  const share = ({ tests }: AttemptLine): number => (tests?.total ? tests.passed / tests.total : 0);
  return progressOf(b) - progressOf(a) || stage(a) - stage(b) || share(b) - share(a);
}

/** Getting the whole change to pass counts as one more step. A step that went badly takes nothing from finished ones. */
function progressOf({ score = 0, steps }: AttemptLine): number {
  if (!steps) return score;
  return (steps.done + (steps.done > 0 ? Math.max(score, 0) : score)) / (steps.total + 1);
}

/** What failed before a change that passed, and was then declined or reverted, no longer counts. */
function failuresAmong(attempts: readonly AttemptLine[]): AttemptLine[] {
  return attempts.slice(attempts.findLastIndex(succeeded) + 1).filter(({ outcome }) => outcome === 'failed');
}

function stageOf(line: AttemptLine): Stage {
  return stages.find(({ fits }) => fits(line)) ?? untested;
}

function stepsInWords({ steps }: AttemptLine): string {
  if (!steps) return '';
  const { done, total } = steps;
  if (done === total) return 'finished every step, and then ';
  return `finished ${done || 'none'} of ${counted(total, 'step')}, and in step ${done + 1} `;
}

function testsInWords(line: AttemptLine): string {
  const { credit, tests } = line;
  const partial = tests && tests.passed < tests.total ? tests : null;
  // With all fixed and none broken, or with one test to go by, the stage says more.
  if (!credit || (credit.broken === 0 && (credit.fixed === credit.failing || credit.failing === 1)))
    return stageOf(line).words(partial);
  const { failing, fixed, broken } = credit;
  const harm = broken > 0 ? `, ${fixed > 0 ? 'but' : 'and'} broke ${broken} that had passed` : '';
  return `fixed ${fixed} of ${counted(failing, 'failing test')}${harm}`;
}
