import { stripVTControlCharacters } from 'node:util';
import { clipMiddle } from '../../lib/text.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import { testRunners } from '../test-runners/all-runners.ts';
import type { TestRunner } from '../test-runners/test-runner.ts';
import { maxDocumentSize } from './junit.ts';
import { packageIn, prefixOf } from './package-prefix.ts';
import { PrintedJUnit } from './printed-junit.ts';
import { ReportTotal, RunCounter } from './tally.ts';

/** Of a longer line, patterns see the two ends: a result can follow a long name, or a test's own output. */
const maxLineLength = 1000;
const maxPackages = 200;

/** Shows each line of one stream to every runner, since a command may run several runners. */
class StreamReader {
  readonly #total: ReportTotal;
  readonly #readers: ({ counter: RunCounter } & ReturnType<TestRunner>)[];
  /** Most lines mean nothing to any runner, and one pattern finds that out soonest. */
  readonly #anyRule: RegExp;

  constructor(total: ReportTotal, inPackage: string) {
    this.#total = total;
    this.#readers = testRunners.map((runner) => {
      const counter = new RunCounter(total, inPackage);
      return { counter, ...runner(counter) };
    });
    this.#anyRule = new RegExp(this.#readers.flatMap(({ rules }) => rules.map(([{ source }]) => source)).join('|'));
  }

  line(line: string): void {
    const quoting = this.#readers.find(({ quotes }) => quotes?.());
    const readers = quoting ? [quoting] : this.#readers;
    for (const { everyLine } of readers) everyLine?.(line);
    if (!this.#anyRule.test(line)) return;
    for (const { rules, counter } of readers) {
      const rule = rules.find(([pattern]) => pattern.test(line));
      if (!rule) continue;
      const [pattern, act] = rule;
      const runs = this.#total.runs;
      act(...(pattern.exec(line) ?? []).slice(1).map((group) => group ?? ''));
      // The ticks that others noted were this runner's.
      if (this.#total.runs > runs) this.#forgetAllBut(counter);
    }
  }

  end(): void {
    for (const { end, counter } of this.#readers) {
      end?.();
      counter.abandon();
    }
  }

  #forgetAllBut(closed: RunCounter): void {
    for (const { counter } of this.#readers) if (counter !== closed && !counter.begun) counter.abandon();
  }
}

/** Counts the tests in a command's output as it streams by, in bounded memory. */
export class ReportReader {
  readonly #total = new ReportTotal();
  readonly #streams = new Map<string, StreamReader>();
  readonly #junit = new PrintedJUnit(new RunCounter(this.#total), (line) => this.#line(line));
  #unfinished = '';

  write(text: string): void {
    let from = 0;
    for (let to = text.indexOf('\n'); to >= 0; to = text.indexOf('\n', from)) {
      this.#junit.line(this.#unfinished + text.slice(from, to));
      this.#unfinished = '';
      from = to + 1;
    }
    // A JUnit document may be a single line.
    if (this.#unfinished.length < maxDocumentSize) this.#unfinished += text.slice(from);
  }

  /** Undefined when no runner was recognised, which is not the same as a run of no tests. */
  end(): TestReport | undefined {
    this.write('\n');
    this.#junit.end();
    for (const stream of this.#streams.values()) stream.end();
    return this.#total.report;
  }

  /** Once it has ended: what failed around the tests, for a report that comes from files instead. */
  get outsideErrors(): number {
    return this.#total.outsideErrors;
  }

  #line(raw: string): void {
    const short = clipMiddle(raw, maxLineLength);
    const plain = (short.includes('\x1b') ? stripVTControlCharacters(short) : short).trimEnd();
    // As on a terminal, what follows a carriage return replaces what came before.
    const line = plain.includes('\r') ? plain.slice(plain.lastIndexOf('\r') + 1) : plain;
    if (!line) return;
    const prefix = prefixOf(line);
    if (!this.#streams.has(prefix) && (!prefix || this.#streams.size < maxPackages)) {
      this.#streams.set(prefix, new StreamReader(this.#total, packageIn(prefix)));
    }
    this.#streams.get(prefix)?.line(line.slice(prefix.length));
  }
}
