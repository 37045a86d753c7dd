import { maxNames, type Status } from '../reports/tally.ts';
import { counted, type Rule, type TestRunner } from './test-runner.ts';

const statuses: Record<string, Status> = {
  PASSED: 'passed',
  XPASS: 'passed',
  FAILED: 'failed',
  SKIPPED: 'skipped',
  XFAIL: 'skipped',
};

/** pytest.exit() leaves closing counts that look complete, and a line that may come before or after them. */
const interruption = { passed: 0, failed: 0, skipped: 0, finished: false };

interface Session {
  /** Failures are being shown, with what they printed: for a plugin's tests, whole sessions. */
  explaining?: boolean;
  quoting?: boolean;
  /** These count as failed, but as nothing once they pass. */
  failedSubtests: number;
  /** The tests that those are in, and that pytest itself counts as passed. */
  withFailedSubtests: Set<string>;
  /** As with -x. */
  stopped?: boolean;
}

const newSession = (): Session => ({ failedSubtests: 0, withFailedSubtests: new Set() });

/** A test's id, before the reason that may follow it. Its parameters may hold a dash too. */
const id = String.raw`([^\s:]+::[^[]*?(?:\[.*?\])?)(?: - .*)?$`;

export const pytest: TestRunner = (counter) => {
  let session = newSession();

  function begin(): void {
    if (session.explaining) session.quoting = true;
    else {
      counter.begin();
      session = newSession();
    }
  }

  function close(summary: string): void {
    if (session.quoting) {
      session.quoting = false;
      return;
    }
    const named = counter.seen.failed;
    for (const name of session.withFailedSubtests) {
      counter.unpass(name);
      counter.noteOnce('failed', name);
    }
    const moved = counter.seen.failed - named;
    counter.close({
      finished: !session.stopped,
      passed: counted(summary, 'passed', 'xpassed') - moved,
      failed: counted(summary, 'failed') - session.failedSubtests + moved,
      skipped: counted(summary, 'skipped', 'xfailed'),
      errors: counted(summary, 'error', 'errors'),
    });
    session = newSession();
  }

  function result(name: string, word: string): void {
    counter.noteOnce(statuses[word] ?? 'failed', name);
  }

  function subtest(name: string): void {
    session.failedSubtests++;
    if (name && session.withFailedSubtests.size < maxNames) session.withFailedSubtests.add(name);
  }

  const within: Rule[] = [
    [/^([^\s:]+::.*?) (PASSED|XPASS|FAILED|SKIPPED|XFAIL)\b/, result],
    // The closing list, and pytest-xdist's results.
    [new RegExp(String.raw`^(?:\[gw\d+\] \[ *\d+%\] )?(PASSED|FAILED) ${id}`), (word, name) => result(name, word)],
    [new RegExp(`^SUBFAIL.*? ${id}`), subtest],
    [/^!+ stopping after \d+ failures !+$/, () => (session.stopped = true)],
    [/^=+ (?:FAILURES|ERRORS) =+$/, () => (session.explaining = true)],
    [/^!+ (?:_pytest\.outcomes\.Exit|KeyboardInterrupt)/, () => counter.close(interruption)],
  ];
  return {
    rules: [
      [/^=+ test session starts =+$/, begin],
      [
        /^(?:=+ )?(no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?)(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$/,
        close,
      ],
      ...within.map(([pattern, act]): Rule => [pattern, (...groups) => session.quoting || act(...groups)]),
    ],
  };
};
