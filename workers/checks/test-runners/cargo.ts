import { counted, type TestRunner } from './test-runner.ts';

/** A doc-test is named by its line, which moves with any edit. */
const plain = (name: string): string => name.replace(/ \(line \d+\)| - (?:should panic|compile fail|compile)$/g, '');

/** Each test binary, and the doc-tests, make a run of their own. */
export const cargo: TestRunner = (counter) => {
  let binary: string | undefined;
  /** In the closing list of failures, which is whole even where a test's own output broke up its result. */
  let listing = false;
  /** Without --no-fail-fast, the first binary that fails is the last to run. */
  let stopped = false;

  function result(name: string, word: string): void {
    if (word === 'FAILED') counter.noteOnce('failed', plain(name));
    else counter.note(word === 'ok' ? 'passed' : 'skipped', plain(name));
  }

  function close(summary: string): void {
    const [passed, failed, skipped] = ['passed', 'failed', 'ignored'].map((word) => counted(summary, word));
    counter.close({ passed, failed, skipped, place: binary });
    [binary, listing] = [undefined, false];
  }

  return {
    end: () => stopped && counter.close({ finished: false }),
    rules: [
      [/^ +Running .*[( ]\S*\/deps\/(\S+)-[\da-f]{16}\)?$/, (name) => (binary = name)],
      [/^running \d+ tests?$/, () => counter.begin()],
      [/^test (.+?) \.\.\. (ok|FAILED|ignored)\b/, result],
      [/^test result: (?:ok|FAILED)\. (.*)/, close],
      [/^(?:(failures:)|successes:|---- .* ----)$/, (list) => (listing = list !== '')],
      [/^ {4}(\S.*)/, (name) => listing && counter.begun && result(name, 'FAILED')],
      [/^error: (?:doc)?test failed, to rerun pass /, () => (stopped = true)],
      [/^error: \d+ targets? failed:$/, () => (stopped = false)],
    ],
  };
};
