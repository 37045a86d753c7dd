import { stripVTControlCharacters } from 'node:util';

/** Enough to act on, and few enough for a prompt. */
const maxLines = 60;
const maxLineLength = 300;
/** Runners end with their counts. */
const closingLines = 10;
/** How far above its result a test's own messages are looked for. */
const leadingLines = 30;

/** The first row that matches anywhere wins, because tests that pass also print errors. */
const failureStarts = [
  // Where a runner explains its failures, after the list of results.
  [
    /^✖ failing tests:$/, // node:test
    /^⎯+ (?:Failed (?:Tests|Suites) \d+|Unhandled Errors) ⎯+$/, // Vitest
    /^ {2}● (?!Console$)/, // Jest
    /^ {2}\d+ failing$/, // Mocha
    /^=+ (?:FAILURES|ERRORS) =+$/, // pytest
    /^(?:FAIL|ERROR): \S+ \([\w.]+\)/, // unittest
    /^---- .* stdout ----$/, // cargo test
  ],
  [/^\s*not ok\b(?!.* # TODO\b)/, /^\s*--- FAIL: /],
  [
    /^\s*(?:✖|✗|✕|×) /,
    /^\s*FAIL\b/,
    /^(?:# )?\s*(?:\w*Error\b|error(?:\[\w+\])?:|panic:|Traceback )/,
    /\berror TS\d+:/,
    /^\S+\.go:\d+:\d+: /,
  ],
];

/** All that node:test says of a file that crashed. The cause is further up. */
const crashedFile = /^\s*(?:error: )?'test failed'$/;
/** Node's last words: the place, its source, a caret under that, the error, and Node's version. */
const [caret, nodeVersion] = [/^(?:# )?\s*\^+$/, /^(?:# )?Node\.js v\d/];
const linesAboveCaret = 2;
/** Python gives the cause last, after a traceback or the whole source of the test. */
const python = /^Traceback |^E {3}/;
const headline = /^(?:FAILED|ERROR) \S+ - |^(?:E {3})?[\w.]*Error: /;
const maxHeadlines = 3;

/** Lines that say nothing about what went wrong in the project. */
const noise = [
  /^(?:# )?\s*(?:at )?(?:.* \()?node:[\w/]+:\d+(?::\d+)?\)?(?: \{)?$/,
  /^\s*at .*\/node_modules\/(?:tape|jest-[\w-]+|mocha)\//,
  /^\s*(?:ok \d|✔ |✓ |--- PASS: |# Subtest: |=== (?:PAUSE|CONT) )|^test .* \.\.\. ok$/,
  /^\s+(?:---|\.\.\.|duration_ms: [\d.]+|type: '\w+'|failureType: '\w+')$/,
];

function startOfFailure(lines: string[]): number {
  if (!lines.some((line) => crashedFile.test(line))) return startBy(failureStarts, lines);
  const end = lines.findIndex((line) => nodeVersion.test(line));
  const crash = lines.findLastIndex((line, at) => at < end && caret.test(line));
  if (crash < 0) return startBy([failureStarts.flat()], lines);
  return Math.min(Math.max(0, crash - linesAboveCaret), startBy(failureStarts.slice(0, -1), lines));
}

function startBy(rows: RegExp[][], lines: string[]): number {
  for (const patterns of rows) {
    const first = lines.findIndex((line) => patterns.some((pattern) => pattern.test(line)));
    if (first < 0) continue;
    // Under -v, go test prints a test's messages first. A subtest's result comes later still.
    const name = /--- FAIL: (\S+)/.exec(lines[first] ?? '')?.[1];
    const run = lines.findIndex((line) => name && `${line}/`.startsWith(`=== RUN   ${name}/`));
    if (run >= 0 && run < first) return Math.max(run, first - leadingLines);
    // Otherwise the line before often names the test.
    return patterns === failureStarts[0] ? first : Math.max(0, first - 1);
  }
  return Math.max(0, lines.length - maxLines);
}

/** The part of a command's output that shows why it failed: from the first failure on, and the closing lines. */
export function failingLines(output: string): string {
  const lines = stripVTControlCharacters(output)
    .split(/\r?\n/)
    .map((line) => (line.length > maxLineLength ? `${line.slice(0, maxLineLength)}…` : line.trimEnd()))
    .filter((line) => line !== '' && !noise.some((pattern) => pattern.test(line)))
    .filter((line, at, all) => !(line.startsWith('=== RUN') && all[at + 1]?.startsWith('=== RUN')));
  const details = lines.slice(startOfFailure(lines));
  const headlines = details.some((line) => python.test(line)) ? details.filter((line) => headline.test(line)) : [];
  const rest = [...new Set(headlines)].slice(0, maxHeadlines).concat(details);
  if (rest.length <= maxLines) return rest.join('\n');
  return [...rest.slice(0, maxLines - closingLines), '…', ...rest.slice(-closingLines)].join('\n');
}
