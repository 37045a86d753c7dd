import { fullName } from '../reports/names.ts';
import type { TestRunner } from './test-runner.ts';

export const phpunit: TestRunner = (counter) => {
  /** What the list that is being printed holds, as in "There were 2 failures". */
  let list = '';
  /** With --testdox, tests are named in sentences, under their class. */
  let testdox = false;
  let heading = '';

  function entry(name: string): void {
    if (testdox || !/^(?:error|failure)$/.test(list)) return;
    // A data set is followed by its values, which may hold anything.
    const test = /^\S+::\w+(?: with data set (?:#\d+|".*?"(?= \(|$)))?/.exec(name)?.[0];
    if (test) counter.noteOnce('failed', test);
    else if (/^(?:Error|Warning)$/.test(name)) counter.error();
  }

  function sentence(mark: string, name: string): void {
    if (!counter.begun) return;
    testdox = true;
    const status = mark === '✘' ? 'failed' : mark === '↩' || mark === '∅' ? 'skipped' : 'passed';
    if (heading.includes('ErrorTestCase')) counter.error();
    else counter.noteOnce(status, fullName(heading, name));
  }

  /** What PHPUnit calls an error is a test that threw one. */
  function close(tests: string, others = ''): void {
    const sum = (...words: string[]): number =>
      words.reduce((total, word) => total + Number(new RegExp(`, ${word}: (\\d+)`).exec(others)?.[1] ?? 0), 0);
    const [bad, skipped] = [sum('Errors', 'Failures'), sum('Skipped', 'Incomplete')];
    counter.close({ passed: Number(tests) - bad - skipped, failed: bad - counter.seen.errors, skipped });
    [list, testdox] = ['', false];
  }

  return {
    everyLine: (line) => {
      if (counter.begun && !line.startsWith(' ')) heading = line;
    },
    rules: [
      [/^PHPUnit \d+\.\d+.* by Sebastian Bergmann/, () => (counter.begun = true)],
      [/^There (?:was|were) \d+ (.*?)s?:$/, (what) => (list = what)],
      [/^\d+\) (.*)/, entry],
      [/^ ([✔✘↩∅☢⚠]) (.*?)(?: +[\d.]+ ms)?$/, sentence],
      [/^OK \((\d+) tests?, \d+ assertions?\)$/, close],
      [/^Tests: (\d+), Assertions: \d+(.*)\.$/, close],
      [/^No tests executed!$/, () => close('0')],
    ],
  };
};
