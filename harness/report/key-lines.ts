// Shortens a test runner's output for a person. An agent gets the longer text that this starts from.
import { clip, plainText } from '../../workers/lib/text.ts';
import { shortExcerpt } from './plain-text.ts';

/** About half a phone's screen. */
const limits = { failures: 2, linesEach: 8, width: 160, names: 3 };

/** The line that opens one test's failure. It captures the test's name. */
const headings = [
  /^\s*not ok (?:\d+ )?(?:- )?(.+)/, // TAP
  /^\s*✖ (.+?) \([\d.]+ms\)$/, // node:test
  /^ FAIL {2}(.+)/, // Vitest
  /^ {2}● (.+)/, // Jest
  /^_{3,} (.+) _{3,}$/, // pytest
  /^(?:FAIL|ERROR): (\S+) \([\w.]+\)/, // unittest
  /^\s*--- FAIL: (\S+)/, // go test
  /^---- (.+) stdout ----$/, // cargo test
];

/** What follows a failure's message: error fields, a stack, quoted source or the runner's totals. */
const afterMessage =
  /^\s*(?:code: '|stack: |at \S|at: |test at |❯ |>? *\d+ \||goroutine \d|FAIL\t|Test Files |Test Suites: |=+ short test summary|failures:$|Ran \d+ tests? in )/;
const filler =
  /^\s*(?:location: |error: \|-?$|exitCode: |signal: |[-=⎯]{3,}.*[-=⎯]{3}$|=== RUN |✖ failing tests:|test at |\^+$|E(?:\s+\?.*)?$|Traceback \(|$)/;
/** A group of tests that fails only because one of its members did. */
const groupMessage = /^\d+ subtests? failed$/;
const pytestMessage = /^E {3}/;

interface Failure {
  name: string;
  lines: string[];
}

/** The first failing tests, each with its place and its message. Output that names no test keeps its start and end. */
export function keyLines(output: string | undefined): string | null {
  const { before, failures } = split(plainText(output ?? '').split('\n'));
  const explained = failures.filter((failure) => messageOf(failure).length > 0);
  if (explained.length === 0) return shortExcerpt(output);

  // A file that crashed prints the cause before any test is named. pytest's lines there only repeat its messages.
  const isPytest = explained.some(({ lines }) => lines.some((line) => pytestMessage.test(line)));
  const cause = isPytest ? [] : before.filter((line) => !filler.test(line) && !afterMessage.test(line));
  const others = [...new Set(explained.slice(limits.failures).map(({ name }) => name))];
  return [
    ...firstLines(cause),
    ...explained.slice(0, limits.failures).flatMap(describe),
    ...(others.length > 0
      ? [`Also failing: ${others.slice(0, limits.names).join(', ')}${others.length > limits.names ? ' and more' : ''}`]
      : []),
  ]
    .map((line) => clip(line.trimEnd(), limits.width))
    .join('\n');
}

function split(lines: string[]): { before: string[]; failures: Failure[] } {
  const before: string[] = [];
  const failures: Failure[] = [];
  for (const line of lines) {
    const name = headings.map((heading) => heading.exec(line)?.[1]).find(Boolean);
    if (name) failures.push({ name, lines: [] });
    else (failures.at(-1)?.lines ?? before).push(line);
  }
  return { before, failures };
}

function describe(failure: Failure): string[] {
  const message = messageOf(failure);
  const [, place] =
    /^\s*(?:location: |at |❯ )(?:.*[\s/('])?([\w.-]+\.\w+:\d+)/m.exec(failure.lines.join('\n')) ??
    /^(\S+\.py:\d+): /m.exec(failure.lines.join('\n')) ??
    [];
  return [`✖ ${failure.name}${place ? ` (${place})` : ''}`, ...firstLines(message).map((line) => `  ${line}`)];
}

function messageOf({ lines }: Failure): string[] {
  const end = lines.findIndex((line) => afterMessage.test(line));
  const kept = lines.slice(0, end < 0 ? undefined : end).filter((line) => !filler.test(line));
  const marked = kept.filter((line) => pytestMessage.test(line)).map((line) => line.slice(1));
  const message = (marked.length > 0 ? marked : kept).map((line) => line.replace(/^(\s*)error: (['"])(.*)\2$/, '$1$3'));
  const indent = Math.min(...message.map((line) => line.search(/\S/)));
  return message.map((line) => line.slice(indent)).filter((line) => !groupMessage.test(line));
}

function firstLines(lines: string[]): string[] {
  return lines.length > limits.linesEach + 1 ? [...lines.slice(0, limits.linesEach), '…'] : lines;
}
