import type { Status } from '../reports/tally.ts';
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
  verbose?: boolean;
  /** Failures are being shown, with what they printed: for a plugin's tests, whole sessions. */
  explaining?: boolean;
  quoting?: boolean;
  /** These count as failed, but as nothing once they pass. */
  failedSubtests: number;
}

export const pytest: TestRunner = (counter) => {
  let session: Session = { failedSubtests: 0 };

  function begin(): void {
    if (session.explaining) session.quoting = true;
    else {
      counter.begin();
      session = { failedSubtests: 0 };
    }
  }

  function close(summary: string): void {
    if (session.quoting) {
      session.quoting = false;
      return;
    }
    counter.close({
      passed: counted(summary, 'passed', 'xpassed'),
      failed: counted(summary, 'failed') - session.failedSubtests,
      skipped: counted(summary, 'skipped', 'xfailed'),
      errors: counted(summary, 'error', 'errors'),
    });
    session = { failedSubtests: 0 };
  }

  function result(name: string, word: string): void {
    session.verbose = true;
    counter.note(statuses[word] ?? 'failed', name);
  }

  const within: Rule[] = [
    [/^([^\s:]+::.*?) (PASSED|XPASS|FAILED|SKIPPED|XFAIL)\b/, result],
    [/^FAILED ([^\s:]+::.*?)(?: - .*)?$/, (name) => session.verbose || counter.note('failed', name)],
    [/^SUBFAIL/, () => session.failedSubtests++],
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
