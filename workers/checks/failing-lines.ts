import { stripVTControlCharacters } from 'node:util';

/** Enough to act on, and few enough for a prompt. */
const maxLines = 60;
const maxLineLength = 300;
/** Runners end with their counts. */
const closingLines = 10;

/** How test runners and compilers begin the report of a failure. */
const failureStarts = [
  /^\s*not ok\b/, // TAP
  /^\s*(?:✖|✗|×|●) /, // node:test, Vitest, Jest
  /^\s*(?:--- )?FAIL\b/, // go test, Vitest, Jest, unittest
  /^=+ (?:FAILURES|ERRORS) =+$/, // pytest
  /^---- .* stdout ----$/, // cargo test
  /^\s*(?:\w*Error\b|error(?:\[\w+\])?:|panic:|Traceback )/,
  /\berror TS\d+:/,
];

/** Stack frames inside the runtime, which say nothing about the project. */
const noise = /^\s*(?:at )?(?:.* \()?node:[\w/]+:\d+:\d+\)?(?: \{)?$/;

/** The part of a command's output that shows why it failed: from the first failure on, and the closing lines. */
export function failingLines(output: string): string {
  const lines = stripVTControlCharacters(output)
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => (line.length > maxLineLength ? `${line.slice(0, maxLineLength)}…` : line))
    .filter((line) => !noise.test(line));
  const first = lines.findIndex((line) => failureStarts.some((pattern) => pattern.test(line)));
  if (first < 0) return lines.slice(-maxLines).join('\n');
  // The line before often names the test.
  const rest = lines.slice(Math.max(0, first - 1));
  if (rest.length <= maxLines) return rest.join('\n');
  return [...rest.slice(0, maxLines - closingLines), '…', ...rest.slice(-closingLines)].join('\n');
}
