import { counted, type TestRunner } from './test-runner.ts';

export const jest: TestRunner = (tally) => {
  /** A long run tells its failures twice. */
  let repeating = false;

  function close(summary: string): void {
    repeating = false;
    const skipped = counted(summary, 'skipped', 'todo');
    tally.close({ passed: counted(summary, 'passed'), failed: counted(summary, 'failed'), skipped });
  }

  return {
    rules: [
      [/^ +✓ (.*?)(?: \(\d+ m?s\))?$/, (name) => tally.note('passed', name)],
      [/^ +✕ (.*?)(?: \(\d+ m?s\))?$/, (name) => tally.note('failed', name)],
      [/^ +(?:○ skipped|✎ todo) (.*)/, (name) => tally.note('skipped', name)],
      [/^ {2}● Test suite failed to run$/, () => repeating || tally.error()],
      [/^ {2}● {2}process\.exit called with /, () => (tally.begun = true)],
      [/^Summary of all failing tests$/, () => (repeating = true)],
      [/^Tests: +(.*\d+ total)$/, close],
      [/^No tests found, exiting/, () => close('')],
    ],
  };
};
