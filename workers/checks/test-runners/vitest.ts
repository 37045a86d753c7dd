import { counted, type TestRunner } from './test-runner.ts';

export const vitest: TestRunner = (tally) => {
  function close(summary: string, total: string): void {
    const passed = counted(summary, 'passed');
    const failed = counted(summary, 'failed');
    const skipped = counted(summary, 'skipped', 'todo', 'expected fail');
    // The tests of a worker that died are in the total alone.
    tally.close({ passed, failed, skipped, finished: passed + failed + skipped >= Number(total) });
  }

  return {
    rules: [
      [/^ RUN {2}v\d+\.\d+/, () => tally.begin()],
      [/^ +[✓↓] .* \(\d+ tests?\b/, () => {}], // A whole file.
      [/^ +✓ (.*?)(?: +\d+ms)?$/, (name) => tally.note('passed', name)],
      [/^ +× (.*?)(?: +\d+ms)?$/, (name) => tally.note('failed', name)],
      [/^ +[↓□] (.*)/, (name) => tally.note('skipped', name)],
      [/^⎯+ Failed Suites (\d+) ⎯/, (count) => tally.error(Number(count))],
      [/^ +Tests {2}(.*)\((\d+)\)$/, close],
      [/^ +Tests {2}no tests$|^No test files found, exiting/, () => close('', '0')],
    ],
  };
};
