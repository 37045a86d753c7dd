import type { TestRunner } from './test-runner.ts';

/**
 * Without -v, go test names packages, and "ok" is the same for a thousand tests as for an exit before the first.
 * Such output is unread, unless every package says that it has no tests.
 */
export const go: TestRunner = (counter) => {
  let running = 0;
  const packages = { empty: 0, other: 0, unbuilt: 0 };

  function start(): void {
    if (!counter.begun) counter.begin();
    running++;
  }

  function result(word: string, name: string): void {
    if (running === 0) return;
    running--;
    counter.note(word === 'PASS' ? 'passed' : word === 'FAIL' ? 'failed' : 'skipped', name);
  }

  function end(): void {
    const allEmpty = packages.empty > 0 && packages.other + packages.unbuilt === 0;
    if (counter.begun || allEmpty) counter.close({ errors: packages.unbuilt, finished: running === 0 });
  }

  return {
    end,
    rules: [
      // These two follow whatever a test printed, with or without a newline. Indented, a start is only quoted.
      [/^(?:\S.*)?=== RUN {3}\S+$/, start],
      [/--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/, result],
      [/^FAIL\t\S+ \[(?:build|setup) failed\]$/, () => packages.unbuilt++],
      [/^(?:ok|\?) +\t.*\[no (?:test files|tests to run)\]$/, () => packages.empty++],
      [/^(?:ok {2}|FAIL)\t/, () => packages.other++],
    ],
  };
};

/** Makes go test name each test. Unlike -v, this flag means nothing to other go commands; other flags are kept. */
export function withTestNames(script: string): string {
  return `export GOFLAGS="$GOFLAGS -test.v=true"; ${script}`;
}
