import type { Counts, Status } from '../reports/tally.ts';
import type { TestRunner } from './test-runner.ts';

export const mocha: TestRunner = (counter) => {
  /** The counts come on up to three lines, and only the first is always there. */
  let closing: Omit<Counts, 'errors'> | undefined;

  function end(): void {
    if (closing) counter.close({ ...closing, failed: closing.failed - counter.seen.errors });
    closing = undefined;
  }

  function note(status: Status, name: string): void {
    end();
    counter.note(status, name);
  }

  function passing(count: string): void {
    end();
    counter.begun = true;
    closing = { passed: Number(count), failed: 0, skipped: 0 };
  }

  function others(count: string, word: string): void {
    if (closing) closing[word === 'failing' ? 'failed' : 'skipped'] = Number(count);
  }

  /** After the counts, the same numbers head the details of each failure. */
  function failure(name: string): void {
    if (closing) return;
    if (/^"(?:before|after) (?:all|each)" hook/.test(name)) counter.error();
    else counter.note('failed', name);
  }

  return {
    end,
    rules: [
      [/^ {2,}✔ (.*?)(?: \(\d+ms\))?$/, (name) => note('passed', name)],
      [/^ {2,}- (.*)/, (name) => closing || note('skipped', name)],
      [/^ {2,}\d+\) (.*)/, failure],
      [/^ {2}(\d+) passing \(\d+\w+\)$/, passing],
      [/^ {2}(\d+) (failing|pending)$/, others],
    ],
  };
};
