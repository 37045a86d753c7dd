import { stripVTControlCharacters } from 'node:util';
import { clip } from '../lib/text.ts';
import { withoutNoise } from './noise.ts';
import { prefixOf } from './reports/package-prefix.ts';
import { goEvent } from './test-runners/go.ts';

/** Enough to act on, and few enough for a prompt. */
const maxLines = 60;
const maxLineLength = 300;
/** Most runners end by saying what failed. */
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
    /^Failures:$|^An error occurred while loading /, // RSpec
    /^ *(?:\d+\) )?(?:Failure|Error):$/, // Minitest
    /^There (?:was|were) \d+ (?:error|failure)s?:$/, // PHPUnit
    /^ *\d+\/\d+ Test +#\d+: .*\*\*\*(?!Skipped|Not Run \(Disabled)/, // CTest
    /^\[ERROR\] (?:COMPILATION ERROR|.* <<< (?:FAILURE|ERROR)!)/, // Maven
    /^\S+ > .* FAILED$/, // Gradle
  ],
  [/^\s*not ok\b(?!.* # TODO\b)/, /^\s*--- FAIL: /],
  [
    /^\s*(?:✖|✗|✕|×) /,
    /^\s*FAIL\b/,
    /^(?:# )?\s*(?:\w*Error\b|error(?:\[\w+\])?:|panic:|Traceback )/,
    /\berror TS\d+:/,
    /^\S+\.go:\d+:\d+: /,
    /^\S+:\d+(?::\d+)?: (?:fatal )?error: /,
    /^(?:PHP )?(?:Fatal|Parse) error: |^\S+:\d+:in .* \(\w*Error\)$/,
  ],
];

/** All that node:test says of a file that crashed. The cause is further up. */
const crashedFile = /^\s*(?:error: )?'test failed'$/;
/** Node's crash report: the place, its source, a caret under that, the error, and Node's version. */
const [caret, nodeVersion] = [/^(?:# )?\s*\^+$/, /^(?:# )?Node\.js v\d/];
const linesAboveCaret = 2;
/** Python gives the cause last, after a traceback or the whole source of the test. */
const python = /^Traceback |^E {3}/;
const headline = /^(?:FAILED|ERROR) \S+ - |^(?:E {3})?[\w.]*Error: /;
const maxHeadlines = 3;

/** pnpm's last line for a package whose script failed. */
const failedPackage = /^Failed$/;

/** Where packages ran side by side, keeps the one that failed, and without the prefix that would hide its failure. */
function ofFailedPackage(lines: string[]): string[] {
  const parts = lines.map((line) => ({ prefix: prefixOf(line), text: line.slice(prefixOf(line).length) }));
  for (const patterns of [[failedPackage], ...failureStarts]) {
    const failed = parts.find(({ text }) => patterns.some((pattern) => pattern.test(text)))?.prefix;
    if (failed === undefined) continue;
    if (failed === '') break;
    const isOwn = ({ prefix, text }: (typeof parts)[number]): boolean => prefix === failed && !failedPackage.test(text);
    return parts
      .slice(parts.findIndex(isOwn))
      .filter((part) => part.prefix === '' || isOwn(part))
      .map(({ text }) => text);
  }
  return lines;
}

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

function outOfGoJson(line: string): string[] {
  const event = goEvent(line);
  return event ? (event.Output?.split('\n') ?? []) : [line];
}

/** The part of a command's output that shows why it failed: from the first failure on, and the closing lines. */
export function failingLines(output: string): string {
  const all = stripVTControlCharacters(output)
    .split(/\r?\n/)
    .flatMap(outOfGoJson)
    .map((line) => clip(line, maxLineLength + 1).trimEnd());
  const lines = withoutNoise(ofFailedPackage(all));
  const details = lines.slice(startOfFailure(lines));
  const headlines = details.some((line) => python.test(line)) ? details.filter((line) => headline.test(line)) : [];
  const rest = [...new Set(headlines)].slice(0, maxHeadlines).concat(details);
  if (rest.length <= maxLines) return rest.join('\n');
  return [...rest.slice(0, maxLines - closingLines), '…', ...rest.slice(-closingLines)].join('\n');
}
