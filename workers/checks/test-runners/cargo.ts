import { counted, type TestRunner } from './test-runner.ts';

/** Each test binary, and the doc-tests, make a run of their own. */
export const cargo: TestRunner = (counter) => {
  function result(name: string, word: string): void {
    // A doc-test is named by its line, which moves with any edit.
    counter.note(
      word === 'ok' ? 'passed' : word === 'FAILED' ? 'failed' : 'skipped',
      name.replace(/ \(line \d+\)/, ''),
    );
  }

  function close(summary: string): void {
    const skipped = counted(summary, 'ignored');
    counter.close({ passed: counted(summary, 'passed'), failed: counted(summary, 'failed'), skipped });
  }

  return {
    rules: [
      [/^running \d+ tests?$/, () => counter.begin()],
      [/^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/, result],
      [/^test result: (?:ok|FAILED)\. (.*)/, close],
    ],
  };
};
