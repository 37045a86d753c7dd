import { Outline } from '../reports/names.ts';
import { maxNames, type Status } from '../reports/tally.ts';
import { indentOf, type TestRunner } from './test-runner.ts';

const notPassed = / \((?:FAILED - \d+|PENDING: .*)\)$/;

export const rspec: TestRunner = (counter) => {
  /** Whose list is being printed, once the examples have run. */
  let list: Status | 'other' | undefined;
  // The documentation format prints groups and examples alike. An example is a line with none below it.
  const outline = new Outline();
  let last: { indent: number; title: string } | undefined;
  let passed: string[] = [];

  function everyLine(line: string): void {
    if (list || passed.length > maxNames) return;
    const indent = indentOf(line);
    if (last && indent > last.indent) outline.open(last.indent, last.title);
    else if (last && last.indent > 0 && !notPassed.test(last.title)) {
      passed.push([...outline.around(last.indent), last.title].join(' '));
    }
    last = { indent, title: line.trim() };
  }

  function entry(name: string): void {
    if (list && list !== 'other') counter.note(list, name);
  }

  function close(...numbers: string[]): void {
    const [examples = 0, failed = 0, skipped = 0, errors = 0] = numbers.map(Number);
    const count = examples - failed - skipped;
    // Otherwise some of those lines were no examples.
    if (passed.length === count) for (const name of passed) counter.note('passed', name);
    counter.close({ passed: count, failed, skipped, errors });
    [list, last, passed] = [undefined, undefined, []];
  }

  return {
    everyLine,
    rules: [
      [/^Pending: \(Failures listed here are expected/, () => (list = 'skipped')],
      [/^Failures:$/, () => (list = 'failed')],
      [/^Top \d+ slowest example|^Finished in .* \(files took /, () => (list = 'other')],
      [/^ {2}\d+\) (.*)/, entry],
      [
        /^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?(?:, (\d+) errors? occurred outside of examples)?$/,
        close,
      ],
    ],
  };
};
