import { fullName } from '../reports/names.ts';
import type { Status } from '../reports/tally.ts';
import { counted, type TestRunner } from './test-runner.ts';

const measures = /(?: +(?:\d+ms|\((?:retry|repeat) x\d+\)|\d+ MB heap used))+$/;
/** Without colours, a project's name stands between bars. */
const plain = (name: string): string => name.replace(measures, '').replace(/^ *\|(\S+)\| /, '$1 ');

export const vitest: TestRunner = (counter) => {
  let file = '';
  /** Only the closing list of failures has their groups. */
  let listingTests = false;

  const result =
    (status: Status) =>
    (indent: string, name: string): void =>
      counter.note(status, fullName(indent.length > 1 ? file : '', plain(name)));

  function close(summary: string, total: string): void {
    const passed = counted(summary, 'passed');
    const failed = counted(summary, 'failed');
    const skipped = counted(summary, 'skipped', 'todo', 'expected fail');
    // The tests of a worker that died are in the total alone.
    counter.close({ passed, failed, skipped, finished: passed + failed + skipped >= Number(total) });
    [file, listingTests] = ['', false];
  }

  return {
    rules: [
      [/^ RUN {2}v\d+\.\d+/, () => counter.begin()],
      [/^ [✓↓❯] (.*) \(\d+ tests?\b/, (name) => (file = plain(name))],
      [/^ +[✓↓] .* \(\d+ tests?\b/, () => {}], // A whole group.
      [/^( +)✓ (.*)/, result('passed')],
      [/^( +)[↓□] (.*)/, result('skipped')],
      [/^⎯+ Failed Suites (\d+) ⎯/, (count) => counter.error(Number(count))],
      [/^⎯+ Failed Tests \d+ ⎯/, () => (listingTests = true)],
      [/^ FAIL {2}(.* > .*)/, (name) => listingTests && counter.noteOnce('failed', plain(name))],
      [/^Vitest caught (\d+) unhandled errors? /, (count) => counter.error(Number(count))],
      [/^ +Tests {2}(.*)\((\d+)\)$/, close],
      [/^ +Tests {2}no tests$|^No test files found, exiting/, () => close('', '0')],
    ],
  };
};
