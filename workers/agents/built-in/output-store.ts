import { indexRange, linesOf, linesThatFit, listing } from './numbered-lines.ts';

/** Longer lines are folded, so that every character can be recalled. */
const fold = /.{1,500}/gsu;

/** How test runners and compilers start to report a failure. */
const failureLine = /\b(not ok|FAIL(ED|URE)?|\w*Error|error|panic(ked)?|Traceback|[Ee]xpected)\b|[✖✗×]/;
/** Lines kept after such a line, where the details usually are. */
const linesAfterFailure = 4;

/** How a cut result's room is divided. Summaries come last, so the end gets more than the start. */
const shares = { start: 0.15, failures: 0.45, end: 0.4 };

/** Keeps whole what the model was shown only in part. */
export class OutputStore {
  readonly #kept: string[][] = [];

  /** Returns the number by which the text can be recalled. */
  keep(text: string): number {
    return this.#kept.push(linesOf(text).flatMap((line) => line.match(fold) ?? ['']));
  }

  lines(id: number): string[] | undefined {
    return this.#kept[id - 1];
  }

  /** The start, the end and the failures in between, in about `room` characters. */
  cut(text: string, room: number): string {
    if (text.length <= room) return text;
    const id = this.keep(text);
    const lines = this.lines(id) ?? [];
    const last = lines.length - 1;
    const start = linesThatFit(lines, indexRange(0, last), room * shares.start);
    const end = linesThatFit(lines, indexRange(start.length, last).reverse(), room * shares.end).reverse();
    const middleEnd = last - end.length;
    const failures = indexRange(start.length, middleEnd)
      .filter((index) => failureLine.test(lines[index] ?? ''))
      .flatMap((index) => indexRange(index, Math.min(index + linesAfterFailure, middleEnd)));
    const shown = [...start, ...linesThatFit(lines, [...new Set(failures)], room * shares.failures), ...end];
    const body = listing(lines, shown, [0, last], (range) => `[${range} cut]`);
    return `${body}\n[This is result ${id}. Use recall for what was cut.]`;
  }
}
