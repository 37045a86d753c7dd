import type { TestRunner } from './test-runner.ts';

/** A test written with `it` is numbered by its place in the file. */
const plain = (name: string): string => name.replace(/#test_\d{4}_/, '#test_');

export const minitest: TestRunner = (counter) => {
  /** Whether the line before announced a failure. */
  let announced = false;
  let announces = false;

  function result(name: string, mark: string): void {
    if (mark === '.' || mark === 'S') counter.note(mark === '.' ? 'passed' : 'skipped', plain(name));
  }

  /** What Minitest calls an error is a test that raised one. */
  function close(...numbers: string[]): void {
    const [runs = 0, failures = 0, errors = 0, skipped = 0] = numbers.map(Number);
    counter.close({ passed: runs - failures - errors - skipped, failed: failures + errors, skipped });
  }

  return {
    everyLine: () => {
      [announced, announces] = [announces, false];
    },
    rules: [
      [/^# Running:$/, () => counter.begin()],
      [/^([A-Za-z].*#test_.*) = [\d.]+ s = ([.FES])$/, result],
      // Rails does not number them.
      [/^(?: *\d+\) )?(?:Failure|Error):$/, () => (announces = true)],
      [/^(\S.*#test_.*?)(?: \[[^[\]]*\])?:$/, (name) => announced && counter.noteOnce('failed', plain(name))],
      [/^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, (\d+) errors, (\d+) skips$/, close],
    ],
  };
};
