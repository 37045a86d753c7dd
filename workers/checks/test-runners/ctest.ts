import type { TestRunner } from './test-runner.ts';

/** CMake's runner. Each of its tests is a program. */
export const ctest: TestRunner = (counter) => {
  function result(name: string, verdict: string): void {
    counter.begun = true;
    if (verdict === 'Passed') counter.note('passed', name);
    else if (/Skipped|Disabled/.test(verdict)) counter.note('skipped', name);
    // A failed assert() aborts. The others are a program that was not built, and a crash.
    else if (/^\*+(?:Not Run|Exception)/.test(verdict)) counter.error();
    else counter.note('failed', name);
  }

  return {
    // It shows the output only of programs that fail, so another runner's counts would fall as tests are fixed.
    quotes: () => counter.begun,
    rules: [
      [/^ +Start +\d+: \S/, () => (counter.begun = true)],
      [/^ *\d+\/\d+ Test +#\d+: (.*?) \.+ *(\S.*?) +[\d.]+ sec$/, result],
      [/^\d+% tests passed\b.* out of \d+$|^No tests were found!!!$/, () => counter.close()],
    ],
  };
};
