import { counted, type TestRunner } from './test-runner.ts';

/** Each test binary, and the doc-tests, make a run of their own. */
export const cargo: TestRunner = (tally) => {
  function result(name: string, word: string): void {
    // A doc-test is named by its line, which moves with any edit.
    tally.note(word === 'ok' ? 'passed' : word === 'FAILED' ? 'failed' : 'skipped', name.replace(/ \(line \d+\)/, ''));
  }

  function close(summary: string): void {
    const skipped = counted(summary, 'ignored');
    tally.close({ passed: counted(summary, 'passed'), failed: counted(summary, 'failed'), skipped });
  }

  return {
    rules: [
      [/^running \d+ tests?$/, () => tally.begin()],
      [/^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/, result],
      [/^test result: (?:ok|FAILED)\. (.*)/, close],
    ],
  };
};
