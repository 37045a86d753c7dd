import { fullName } from '../reports/names.ts';
import type { Status } from '../reports/tally.ts';
import type { TestRunner } from './test-runner.ts';

/** Words without colours, and marks with them. */
const statuses: Record<string, Status> = { '(pass)': 'passed', '✓': 'passed', '(fail)': 'failed', '✗': 'failed' };

export const bun: TestRunner = (counter) => {
  let file = '';
  /** A long run tells its failures and skips twice. */
  let repeating = false;
  let counts: Record<string, number> = {};

  function begin(): void {
    counter.begin();
    [file, repeating, counts] = ['', false, {}];
  }

  function result(mark: string, name: string): void {
    if (!counter.begun || repeating) return;
    const status = statuses[mark] ?? 'skipped';
    // A hook has no name.
    if (status === 'failed' && name.endsWith('(unnamed)')) counter.error();
    else counter.note(status, fullName(file, name));
  }

  function close(): void {
    if (!counter.begun) return;
    const { pass = 0, fail = 0, skip = 0, todo = 0, error = 0 } = counts;
    const errors = counter.seen.errors + error;
    // A file that does not load is among both its failures and its errors.
    const failed = Math.max(counter.seen.failed, fail - errors);
    counter.close({ passed: pass, failed, skipped: skip + todo, errors });
  }

  return {
    rules: [
      [/^bun test v\d+\.\d+/, begin],
      [/^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/, (path) => (file = path)],
      [/^(\((?:pass|fail|skip|todo)\)|[✓✗»✎]) (.*?)(?: \(attempt \d+\))?(?: \[[\d.]+m?s\])?$/, result],
      [/^\d+ tests? (?:failed|skipped|todo):$/, () => (repeating = true)],
      [/^ +(\d+) (pass|fail|skip|todo|error)s?$/, (count, word) => (counts[word] = Number(count))],
      [/^Ran \d+ tests? across \d+ files?\.|^The following filters did not match|^No tests found!/, close],
      [/^error: (?:regex .* matched 0 tests|0 test files matching)/, close],
    ],
  };
};
