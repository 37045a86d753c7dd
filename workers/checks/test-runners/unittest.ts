import { fullName } from '../reports/names.ts';
import type { TestRunner } from './test-runner.ts';

/** Since Python 3.11, the method is named in the brackets too. */
const nameOf = (method: string, owner: string): string =>
  fullName(owner.endsWith(`.${method}`) ? owner.slice(0, -method.length - 1) : owner, method);

export const unittest: TestRunner = (counter) => {
  let ran: number | undefined;
  /** Under -v. A docstring or the test's own output may come between its name and its result. */
  let started: string | undefined;
  /** One test is explained once for each subtest that fails. */
  let explained = 0;
  /** Errors that are not among the tests that ran. */
  let fixtures = 0;

  function result(words: string): void {
    const word = /(?:^| \.\.\. )(ok$|skipped ['"]|expected failure$)/.exec(words)?.[1];
    if (!word || !started) return;
    counter.note(word === 'ok' ? 'passed' : 'skipped', started);
    started = undefined;
  }

  function start(method: string, owner: string, rest: string): void {
    started = nameOf(method, owner);
    result(rest);
  }

  function failure(method: string, owner: string): void {
    explained++;
    started = undefined;
    const isFixture = /^(?:setUp|tearDown)(?:Class|Module)$/.test(method);
    if (isFixture) fixtures++;
    if (isFixture || owner.includes('._FailedTest')) counter.error();
    else counter.noteOnce('failed', nameOf(method, owner));
  }

  function close(details: string): void {
    if (ran === undefined) return;
    const counts = new URLSearchParams(details.replaceAll(', ', '&'));
    const sum = (...keys: string[]): number => keys.reduce((total, key) => total + Number(counts.get(key)), 0);
    const skipped = sum('skipped', 'expected failures');
    const executed = ran - skipped - (counter.seen.errors - fixtures);
    const failed = counter.seen.failed + sum('failures', 'errors', 'unexpected successes') - explained;
    counter.close({ passed: executed - failed, failed, skipped });
    [ran, started, explained, fixtures] = [undefined, undefined, 0, 0];
  }

  return {
    rules: [
      [/^(\w+) \(([\w.]+)\)( \.\.\..*)?$/, start],
      [/^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([\w.]+)\)/, failure],
      [/^(ok|skipped ['"].*|expected failure|\S.* \.\.\. (?:ok|skipped .*|expected failure))$/, result],
      [/^Ran (\d+) tests? in [\d.]+s$/, (count) => (ran = Number(count))],
      [/^(?:OK|FAILED|NO TESTS RAN)(?: \(((?:[a-z ]+=\d+,?)+)\))?$/, close],
    ],
  };
};
