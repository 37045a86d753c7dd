import { z } from 'zod';
import { parseJson } from '../../lib/json.ts';
import { fullName } from '../reports/names.ts';
import type { Status } from '../reports/tally.ts';
import type { TestRunner } from './test-runner.ts';

const statuses: Record<string, Status> = { pass: 'passed', fail: 'failed', skip: 'skipped' };

/**
 * Without -v, go test names packages, and "ok" is the same for a thousand tests as for an exit before the first.
 * Such output is unread, unless every package says that it has no tests.
 */
export const go: TestRunner = (counter) => {
  let running = 0;
  /** A package's own last word. One that fails without it has crashed, or failed outside its tests. */
  let saidFail = false;
  const packages = { empty: 0, other: 0 };

  function start(): void {
    counter.begun = true;
    saidFail = false;
    running++;
  }

  function result(word: string, name: string): void {
    if (running === 0) return;
    running--;
    counter.note(statuses[word.toLowerCase()] ?? 'failed', name);
  }

  function close(word: string, place: string): void {
    packages.other++;
    const crashed = word === 'FAIL' && !(saidFail && counter.seen.failed > 0);
    if (counter.begun) counter.close({ place, errors: Number(crashed), finished: running === 0 });
    else if (crashed) counter.total.outsideErrors++;
    running = 0;
  }

  function end(): void {
    if (counter.begun || (packages.empty > 0 && packages.other === 0)) counter.close({ finished: running === 0 });
  }

  return {
    end,
    rules: [
      [/^\{"(?:Time|ImportPath)":/, () => {}],
      // These two follow whatever a test printed, with or without a newline. Indented, a start is only quoted.
      [/^(?:\S.*)?=== RUN {3}\S+$/, start],
      [/--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/, result],
      [/^FAIL$/, () => (saidFail = true)],
      [/^FAIL\t\S+ \[\w+ failed\]$/, () => packages.other++],
      [/^(?:ok|\?) +\t.*\[no (?:test files|tests to run)\]$/, () => packages.empty++],
      [/^(ok {2}|FAIL)\t(\S+)/, close],
    ],
  };
};

const eventSchema = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().optional(),
});

/** Undefined unless the line is one of `go test -json`. */
export function goEvent(line: string): z.infer<typeof eventSchema> | undefined {
  return /^\{"(?:Time|ImportPath)":/.test(line) ? eventSchema.safeParse(parseJson(line)).data : undefined;
}

/** `go test -json`, in which the packages' events are mixed. */
export const goJson: TestRunner = (counter) => {
  const packages = new Map<string, { running: number; failed: boolean; saidFail: boolean; exited?: boolean }>();
  let unfinished = false;

  function event(line: string): void {
    const { Action, Package, Test, Output } = goEvent(line) ?? {};
    if (!Action || !Package) return;
    counter.begun = true;
    const state = packages.get(Package) ?? { running: 0, failed: false, saidFail: false };
    packages.set(Package, state);
    const status = statuses[Action];
    if (Action === 'run') state.running++;
    else if (Output === 'FAIL\n') state.saidFail = true;
    // Go 1.19 gives the package's pass to the test that exited, whose own result never came.
    else if (Test && Output?.startsWith(`ok  \t${Package}\t`)) state.exited = true;
    else if (status && Test && !state.exited) {
      state.running--;
      state.failed ||= status === 'failed';
      counter.note(status, fullName(Package, Test));
    } else if (status) {
      if (status === 'failed' && !(state.failed && state.saidFail)) counter.error();
      unfinished ||= state.running > 0;
      packages.delete(Package);
    }
  }

  function end(): void {
    const finished = !unfinished && [...packages.values()].every(({ running }) => running <= 0);
    if (counter.begun) counter.close({ finished });
  }

  return { end, rules: [[/^(\{"Time":.*\})$/, event]] };
};

/** Makes go test name each test. Unlike -v, this flag means nothing to other go commands; other flags are kept. */
export function withTestNames(script: string): string {
  return `export GOFLAGS="$GOFLAGS -test.v=true"; ${script}`;
}
