import type { TestRunner } from './test-runner.ts';

export const unittest: TestRunner = (counter) => {
  let ran: number | undefined;

  function result(name: string, word: string): void {
    if (name.includes('._FailedTest')) return;
    counter.note(word === 'ok' ? 'passed' : /^[A-Z]/.test(word) ? 'failed' : 'skipped', name);
  }

  function close(details: string): void {
    if (ran === undefined) return;
    const counts = new URLSearchParams(details.replaceAll(', ', '&'));
    const sum = (...keys: string[]): number => keys.reduce((total, key) => total + Number(counts.get(key)), 0);
    const skipped = sum('skipped', 'expected failures');
    const executed = ran - skipped - counter.seen.errors;
    // One test can fail once for each of its subtests.
    const failed = Math.min(sum('failures', 'errors', 'unexpected successes') - counter.seen.errors, executed);
    counter.close({ passed: executed - failed, failed, skipped });
    ran = undefined;
  }

  return {
    rules: [
      [/^(\w+ \([\w.]+\)) \.\.\. (ok|FAIL|ERROR|skipped|expected failure)/, result],
      [/^ERROR: \S+ \(unittest\.loader\._FailedTest/, () => counter.error()],
      [/^Ran (\d+) tests? in [\d.]+s$/, (count) => (ran = Number(count))],
      [/^(?:OK|FAILED|NO TESTS RAN)(?: \(((?:[a-z ]+=\d+,?)+)\))?$/, close],
    ],
  };
};
