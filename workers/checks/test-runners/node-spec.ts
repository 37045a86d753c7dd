import { isTestFile, type TestRunner } from './test-runner.ts';

/** node:test's spec reporter. */
export const nodeSpec: TestRunner = (counter) => {
  let closing: Record<string, number> = {};
  let emptyFiles = 0;
  /** Failures are told again after the counts, each under a line that says where it is. */
  let repeat = false;
  /** A group's own result follows its members, which are indented further. */
  let lastIndent = 0;

  function result(indent: string, mark: string, name: string, directive: string): void {
    if (repeat) {
      repeat = false;
      return;
    }
    const group = indent.length < lastIndent;
    lastIndent = indent.length;
    if (mark === '✔') counter.begun = true;
    if (group) return;
    if (directive || mark === '﹣') counter.note('skipped', name);
    else if (indent || !isTestFile(name)) counter.note(mark === '✔' ? 'passed' : 'failed', name);
    else if (mark === '✔') emptyFiles++;
    else counter.error();
  }

  function count(word: string, number: string): void {
    closing[word] = Number(number);
    const { pass, fail = 0, cancelled = 0, skipped = 0, todo } = closing;
    if (pass === undefined || todo === undefined) return;
    counter.close({
      passed: pass - emptyFiles,
      failed: fail + cancelled - counter.seen.errors,
      skipped: skipped + todo,
    });
    closing = {};
    emptyFiles = 0;
  }

  return {
    rules: [
      // The fraction tells these ticks from those of Mocha and of build tools.
      [/^( *)(✔|✖|﹣|⚠) (.*) \(\d+\.\d+ms\)( # .*)?$/, result],
      [/^ℹ (pass|fail|cancelled|skipped|todo) (\d+)$/, count],
      [/^test at .*:\d+:\d+$/, () => (repeat = true)],
    ],
  };
};
