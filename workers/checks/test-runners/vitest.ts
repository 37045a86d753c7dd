import { counted, type TestRunner } from './test-runner.ts';

export const vitest: TestRunner = (counter) => {
  function close(summary: string, total: string): void {
    const passed = counted(summary, 'passed');
    const failed = counted(summary, 'failed');
    const skipped = counted(summary, 'skipped', 'todo', 'expected fail');
    // The tests of a worker that died are in the total alone.
    counter.close({ passed, failed, skipped, finished: passed + failed + skipped >= Number(total) });
  }

  return {
    rules: [
      [/^ RUN {2}v\d+\.\d+/, () => counter.begin()],
      [/^ +[✓↓] .* \(\d+ tests?\b/, () => {}], // A whole file.
      [/^ +✓ (.*?)(?: +\d+ms)?$/, (name) => counter.note('passed', name)],
      [/^ +× (.*?)(?: +\d+ms)?$/, (name) => counter.note('failed', name)],
      [/^ +[↓□] (.*)/, (name) => counter.note('skipped', name)],
      [/^⎯+ Failed Suites (\d+) ⎯/, (count) => counter.error(Number(count))],
      [/^ +Tests {2}(.*)\((\d+)\)$/, close],
      [/^ +Tests {2}no tests$|^No test files found, exiting/, () => close('', '0')],
    ],
  };
};
