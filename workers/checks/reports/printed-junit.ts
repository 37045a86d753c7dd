import { junitStart, maxDocumentSize, readJUnit } from './junit.ts';
import type { RunCounter } from './tally.ts';

/** Takes JUnit documents out of a command's output, with whatever output they quote, and passes on the rest. */
export class PrintedJUnit {
  readonly #counter: RunCounter;
  readonly #passOn: (line: string) => void;
  #open: { closer: string; lines: string[]; size: number } | undefined;

  constructor(counter: RunCounter, passOn: (line: string) => void) {
    this.#counter = counter;
    this.#passOn = passOn;
  }

  line(line: string): void {
    const start = !this.#open && line.startsWith('<') && junitStart.exec(line)?.[0];
    if (start)
      this.#open = { closer: /<testsuites.$/.test(start) ? '</testsuites>' : '</testsuite>', lines: [], size: 0 };
    const open = this.#open;
    if (!open) {
      this.#passOn(line);
      return;
    }
    const closer = line.indexOf(open.closer);
    open.lines.push(closer < 0 ? line : line.slice(0, closer + open.closer.length));
    open.size += line.length + 1;
    if (open.size >= maxDocumentSize) this.#giveBack();
    else if (closer >= 0) {
      readJUnit(open.lines.join('\n'), this.#counter);
      this.#open = undefined;
    }
  }

  end(): void {
    if (this.#open) this.#counter.close({ finished: false });
    this.#giveBack();
  }

  /** What never became a document may hold another runner's results. */
  #giveBack(): void {
    for (const line of this.#open?.lines ?? []) this.#passOn(line);
    this.#open = undefined;
  }
}
