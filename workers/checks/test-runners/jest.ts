import { counted, type TestRunner } from './test-runner.ts';

export const jest: TestRunner = (counter) => {
  /** A long run tells its failures twice. */
  let repeating = false;

  function close(summary: string): void {
    repeating = false;
    const skipped = counted(summary, 'skipped', 'todo');
    counter.close({ passed: counted(summary, 'passed'), failed: counted(summary, 'failed'), skipped });
  }

  return {
    rules: [
      [/^ +✓ (.*?)(?: \(\d+ m?s\))?$/, (name) => counter.note('passed', name)],
      [/^ +✕ (.*?)(?: \(\d+ m?s\))?$/, (name) => counter.note('failed', name)],
      [/^ +(?:○ skipped|✎ todo) (.*)/, (name) => counter.note('skipped', name)],
      [/^ {2}● Test suite failed to run$/, () => repeating || counter.error()],
      [/^ {2}● {2}process\.exit called with /, () => (counter.begun = true)],
      [/^Summary of all failing tests$/, () => (repeating = true)],
      [/^Tests: +(.*\d+ total)$/, close],
      [/^No tests found, exiting/, () => close('')],
    ],
  };
};
