import { stripVTControlCharacters } from 'node:util';
import { clipMiddle } from '../../lib/text.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import { cargo } from '../test-runners/cargo.ts';
import { go } from '../test-runners/go.ts';
import { jest } from '../test-runners/jest.ts';
import { mocha } from '../test-runners/mocha.ts';
import { nodeSpec } from '../test-runners/node-spec.ts';
import { pytest } from '../test-runners/pytest.ts';
import { tap } from '../test-runners/tap.ts';
import type { TestRunner } from '../test-runners/test-runner.ts';
import { unittest } from '../test-runners/unittest.ts';
import { vitest } from '../test-runners/vitest.ts';
import { maxDocumentSize } from './junit.ts';
import { prefixOf } from './package-prefix.ts';
import { PrintedJUnit } from './printed-junit.ts';
import { Tally, Total } from './tally.ts';

const formats: TestRunner[] = [tap, nodeSpec, vitest, jest, mocha, pytest, unittest, go, cargo];

/** Of a longer line, patterns see the two ends: a result can follow a long name, or a test's own output. */
const maxLineLength = 1000;
const maxPackages = 200;

/** Shows each line of one stream to every format, since a command may run several runners. */
class Lane {
  readonly #total: Total;
  readonly #readers: ({ tally: Tally } & ReturnType<TestRunner>)[];
  /** Most lines mean nothing to any format, and one pattern finds that out soonest. */
  readonly #anyRule: RegExp;

  constructor(total: Total) {
    this.#total = total;
    this.#readers = formats.map((format) => {
      const tally = new Tally(total);
      return { tally, ...format(tally) };
    });
    this.#anyRule = new RegExp(this.#readers.flatMap(({ rules }) => rules.map(([{ source }]) => source)).join('|'));
  }

  line(line: string): void {
    if (!this.#anyRule.test(line)) return;
    for (const { rules, tally } of this.#readers) {
      const rule = rules.find(([pattern]) => pattern.test(line));
      if (!rule) continue;
      const [pattern, act] = rule;
      const runs = this.#total.runs;
      act(...(pattern.exec(line) ?? []).slice(1).map((group) => group ?? ''));
      // The ticks that others noted were this runner's.
      if (this.#total.runs > runs) this.#forgetAllBut(tally);
    }
  }

  end(): void {
    for (const { end, tally } of this.#readers) {
      end?.();
      tally.abandon();
    }
  }

  #forgetAllBut(closed: Tally): void {
    for (const { tally } of this.#readers) if (tally !== closed && !tally.begun) tally.abandon();
  }
}

/** Counts the tests in a command's output as it streams by, in bounded memory. */
export class ReportReader {
  readonly #total = new Total();
  readonly #lanes = new Map<string, Lane>();
  readonly #junit = new PrintedJUnit(new Tally(this.#total), (line) => this.#line(line));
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
    for (const lane of this.#lanes.values()) lane.end();
    return this.#total.report;
  }

  #line(raw: string): void {
    const short = clipMiddle(raw, maxLineLength);
    const plain = (short.includes('\x1b') ? stripVTControlCharacters(short) : short).trimEnd();
    // As on a terminal, what follows a carriage return replaces what came before.
    const line = plain.includes('\r') ? plain.slice(plain.lastIndexOf('\r') + 1) : plain;
    if (!line) return;
    const prefix = prefixOf(line);
    if (!this.#lanes.has(prefix) && (!prefix || this.#lanes.size < maxPackages)) {
      this.#lanes.set(prefix, new Lane(this.#total));
    }
    this.#lanes.get(prefix)?.line(line.slice(prefix.length));
  }
}
