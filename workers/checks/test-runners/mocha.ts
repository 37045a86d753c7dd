import { fullName, Outline } from '../reports/names.ts';
import type { Counts, Status } from '../reports/tally.ts';
import { indentOf, type TestRunner } from './test-runner.ts';

const noTest = /^"(?:before|after) (?:all|each)" hook|^Uncaught error outside test suite/;

export const mocha: TestRunner = (counter) => {
  const outline = new Outline();
  /** The counts come on up to three lines, and only the first is always there. */
  let closing: Omit<Counts, 'errors'> | undefined;
  /** After the counts, each failure is explained under its number and its titles, one to a line. */
  let explained = 0;
  let titles: string[] = [];

  function noteFailure(): void {
    const own = titles.pop()?.replace(/:$/, '');
    if (own === undefined) return;
    if (noTest.test(own)) counter.error();
    else counter.note('failed', fullName(...titles, own));
    titles = [];
  }

  function end(): void {
    noteFailure();
    if (closing) counter.close({ ...closing, failed: closing.failed - counter.seen.errors });
    [closing, explained] = [undefined, 0];
  }

  function everyLine(line: string): void {
    const indent = indentOf(line);
    if (titles.length > 0 && indent === 5 + 2 * titles.length) titles.push(line.trim());
    else noteFailure();
    if (indent > 0) outline.open(indent, line.trim());
  }

  function note(status: Status, indent: string, name: string): void {
    end();
    counter.note(status, outline.nameAt(indent.length, name));
  }

  function passing(count: string): void {
    end();
    counter.begun = true;
    closing = { passed: Number(count), failed: 0, skipped: 0 };
  }

  function others(count: string, word: string): void {
    if (closing) closing[word === 'failing' ? 'failed' : 'skipped'] = Number(count);
  }

  function explanation(number: string, title: string): void {
    if (!closing || explained === closing.failed || Number(number) !== explained + 1) return;
    explained++;
    titles = [title];
  }

  return {
    end,
    everyLine,
    rules: [
      [/^( {2,})✔ (.*?)(?: \(\d+ms\))?$/, (indent, name) => note('passed', indent, name)],
      [/^( {2,})- (.*)/, (indent, name) => closing || note('skipped', indent, name)],
      [/^ {2}(\d+)\) (.*)/, explanation],
      [/^ {2}(\d+) passing \(\d+\w+\)$/, passing],
      [/^ {2}(\d+) (failing|pending)$/, others],
    ],
  };
};
