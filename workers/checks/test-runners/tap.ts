import { createRequire } from 'node:module';
import type * as TapParser from 'tap-parser';
import { Outline } from '../reports/names.ts';
import type { Status } from '../reports/tally.ts';
import { isTestFile, type TestRunner } from './test-runner.ts';

let library: { tap: typeof TapParser; parent: TapParser.Parser } | undefined;

/** Line by line, because tap-parser's stream keeps every result and comment, and stops at the first plan. */
function parsePoint(line: string): TapParser.Result | undefined {
  if (!library) {
    const tap: typeof TapParser = createRequire(import.meta.url)('tap-parser');
    library = { tap, parent: new tap.Parser() };
  }
  const match = `${line}\n`.match(library.tap.lineTypes.testPoint);
  return match ? new library.tap.Result(match, library.parent) : undefined;
}

interface Stream {
  versioned?: boolean;
  numbered?: boolean;
  /** A plan that came first. */
  planned?: number;
  /** Results at the top level, which are what a plan counts. */
  points: number;
  /** tape gives a test's name in a comment, and then a result for each assertion. */
  heading?: string;
  /** Whether the last result was a subtest. */
  nested?: boolean;
  /** The indent of the open block of diagnostics. */
  block?: string;
}

export const tap: TestRunner = (counter) => {
  let stream: Stream = { points: 0 };
  const outline = new Outline();
  /** Held back until its diagnostics have been seen. */
  let held: { status: Status | 'error'; name: string; suite?: boolean } | undefined;

  function release(): void {
    if (held?.status === 'error') counter.error();
    else if (held && !held.suite) counter.note(held.status, held.name);
    held = undefined;
    stream.block = undefined;
  }

  function end(): void {
    release();
    if (stream.planned !== undefined && stream.points >= stream.planned) counter.close();
    else counter.abandon();
    stream = { points: 0 };
  }

  function point(indent: string, line: string): void {
    if (stream.block !== undefined && indent.startsWith(stream.block)) return;
    const result = parsePoint(line);
    // Among numbered results, a bare "ok" is something that a test printed.
    if (!result || (stream.numbered && !result.id)) return;
    if (!indent && stream.points === stream.planned) end();
    release();
    const wholeFile = !indent && !stream.nested && isTestFile(result.name);
    const status = result.skip || result.todo ? 'skipped' : result.ok ? 'passed' : 'failed';
    const title = /^(?:not )?ok \d+ - /.test(line) ? result.name : (stream.heading ?? result.name);
    const name = outline.nameAt(indent.length, title);
    if (!wholeFile) held = { status, name };
    else if (!result.ok) held = { status: 'error', name };
    else counter.total.noteScript();
    stream.numbered ||= result.id > 0;
    stream.nested = indent !== '';
    if (!indent) stream.points++;
  }

  function plan(count: string): void {
    if (stream.planned !== undefined || stream.points < Number(count)) {
      // It comes first. Without a version line it is the only sign that a stream has begun.
      if (stream.planned !== undefined || !stream.versioned) end();
      stream.planned = Number(count);
      counter.begun = true;
    } else {
      stream.planned = Number(count);
      end();
    }
  }

  function version(): void {
    end();
    counter.begin();
    stream.versioned = true;
  }

  function subtest(indent: string, title: string): void {
    if (stream.block === undefined) outline.open(indent.length, title.replace(/\\([#\\])/g, '$1'));
  }

  function comment(text: string): void {
    if (!stream.versioned) return;
    release();
    if (text.startsWith('SKIP ')) counter.note('skipped', text.slice('SKIP '.length));
    else stream.heading = text;
  }

  function diagnostic(indent: string, text: string): void {
    if (text === '---' && held) stream.block ??= indent;
    else if (text === '...' && indent === stream.block) release();
    else if (text === "type: 'suite'" && indent === stream.block && held) held.suite = true;
    // Its subtests have been named, and fixing those fixes it.
    else if (text === "failureType: 'subtestsFailed'" && indent === stream.block && held) held.suite = true;
    // A suite that fails for a reason of its own, such as a hook.
    else if (text.startsWith('failureType') && indent === stream.block && held?.suite && held.status === 'failed')
      held.status = 'error';
    // tape's t.fail(), a missed plan or a timeout: a result that is there only while the test fails.
    else if (text === 'operator: fail' && held?.status === 'failed') held.status = 'error';
  }

  return {
    end,
    rules: [
      [/^TAP version \d+$/, version],
      [/^((?: {4})*)((?:not )?ok(?: \S.*)?)$/, point],
      [/^1\.\.(\d+)(?:\s+#.*)?$/, plan],
      [/^((?: {4})*)# Subtest(?:: (.*))?$/, subtest],
      [/^# (.*)/, comment],
      [/^( +)(---|\.\.\.|type: 'suite'|operator: fail|failureType: '\w+')$/, diagnostic],
    ],
  };
};
