import type { RunCounter } from '../reports/tally.ts';

/** A line without colours, and what to do with its groups. A group that took no part is an empty string. */
export type Rule = [pattern: RegExp, act: (...groups: string[]) => void];

/** How one runner's output is read. The first rule that matches a line takes it. Patterns have no flags. */
export type TestRunner = (counter: RunCounter) => {
  rules: Rule[];
  /** Sees each line before the rules do. For what has no pattern, such as a group's title. */
  everyLine?: (line: string) => void;
  /** Whether the lines that come now are for no other runner to read. */
  quotes?: () => boolean;
  /** For a runner with no line that is surely its last. */
  end?: () => void;
};

export function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

/** The sum of the numbers before these words, in a line such as "1 failed, 2 passed". */
export function counted(summary: string, ...words: string[]): number {
  const parts = [...summary.matchAll(/(\d+) ([a-z]+(?: [a-z]+)?)/g)];
  return parts.reduce((sum, [, number, word = '']) => sum + (words.includes(word) ? Number(number) : 0), 0);
}

/**
 * node:test reports a file in which no test ran as a test named after the file, by its full path or (Node 24)
 * a relative one. A real test may be named after the module that it tests.
 */
export function isTestFile(name: string): boolean {
  return /\.[cm]?[jt]sx?$/.test(name) && /^\/|^(?=\S+$).*(?:test|spec)/.test(name);
}
