import { fullName, Outline } from '../reports/names.ts';
import type { Status } from '../reports/tally.ts';
import { counted, indentOf, type TestRunner } from './test-runner.ts';

export const jest: TestRunner = (counter) => {
  let file = '';
  const outline = new Outline();
  /** A long run tells its failures twice. */
  let repeating = false;
  let bailed = false;

  function heading(name: string): void {
    file = name.replace(/(^| )\.\//, '$1');
    outline.around(0);
  }

  const result =
    (status: Status) =>
    (indent: string, name: string): void =>
      counter.note(status, fullName(file, outline.nameAt(indent.length, name)));

  function close(summary: string): void {
    const skipped = counted(summary, 'skipped', 'todo');
    const [passed, failed] = [counted(summary, 'passed'), counted(summary, 'failed')];
    counter.close({ passed, failed, skipped, finished: !bailed });
    [file, repeating, bailed] = ['', false, false];
  }

  function files(summary: string, ran: string, all: string): void {
    bailed = counted(summary, 'failed') > 0 && Number(ran) + counted(summary, 'skipped') < Number(all);
  }

  return {
    everyLine: (line) => file && outline.open(indentOf(line), indentOf(line) > 0 ? line.trim() : ''),
    rules: [
      [/^ ?(?:PASS|FAIL) +(\S.*?)(?: \((?:[\d.]+ m?s|\d+ MB heap size)[^()]*\))?$/, heading],
      [/^( +)✓ (.*?)(?: \([\d.]+ m?s\))?$/, result('passed')],
      [/^( +)(?:○ skipped|✎ todo) (.*)/, result('skipped')],
      [/^ {2}● Test suite failed to run$/, () => repeating || counter.error()],
      [/^ {2}● {2}process\.exit called with /, () => (counter.begun = true)],
      // Only here is a failure named in a run of several files. Each of a test's errors has this heading.
      [/^ {2}● (?!Console$)(\S.*)/, (name) => counter.noteOnce('failed', fullName(file, ...name.split(' › ')))],
      [/^Summary of all failing tests$/, () => (repeating = true)],
      [/^Test Suites: (.*), (\d+) of (\d+) total$/, files],
      [/^Tests: +(.*\d+ total)$/, close],
      [/^No tests found, exiting/, () => close('')],
    ],
  };
};
