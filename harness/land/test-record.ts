import { awakeNow } from '../../workers/lib/clock.ts';
import type { FlakyTests } from '../../workers/protocol/jobs.ts';
import type { Logs } from '../log/logs.ts';

/** A test is steady again after this many passes of the suite with no failure of it. */
const passesToRecover = 100;
/** A test may be younger than the record, so no test is credited with more passes than this. */
const mostCredit = 20;

/** For a run of failures: the chance that is accepted of blaming a change wrongly, and the most runs that it may take. */
const forSteady = { chance: 0.01, most: 4 };
const forFlaky = { chance: 0.0001, most: 16 };

/** Both positions count the suite's passes. */
interface Flake {
  failures: number;
  first: number;
  last: number;
  /** When this run found it, on the awake clock. */
  foundAt?: number;
}

/** How often the suite has passed on the target branch, and which tests have failed there by chance. Kept in the journal. */
export class TestRecord {
  readonly #logs: Logs;
  readonly #run: string;
  readonly #flakes = new Map<string, Flake>();
  #passes = 0;

  constructor(logs: Logs, run: string) {
    this.#logs = logs;
    this.#run = run;
    for (const entry of logs.journal.read()) {
      if (entry.event === 'tests_flaked') this.#add(entry.tests);
      else if (
        entry.event === 'landing'
          ? (entry.line.batch ?? entry.line.commit) === entry.line.commit
          : entry.event === 'base_checked' && entry.green
      )
        this.notePass();
    }
  }

  /** The passes that speak for a test which has never been seen to fail. */
  get credit(): number {
    return Math.min(this.#passes, mostCredit);
  }

  notePass(): void {
    this.#passes += 1;
  }

  /** One failure of each. */
  noteFlaked(tests: string[]): void {
    if (tests.length === 0) return;
    this.#logs.addToJournal({ event: 'tests_flaked', run: this.#run, tests });
    this.#add(tests, awakeNow());
  }

  isFlaky(name: string): boolean {
    const flake = this.#flakes.get(name);
    return flake !== undefined && this.#passes - flake.last < passesToRecover;
  }

  /** Whether it became known as flaky only after that time on the awake clock. */
  wasFoundAfter(name: string, time: number): boolean {
    return (this.#flakes.get(name)?.foundAt ?? -1) >= time;
  }

  /** `named`: whether the suite's output names its tests. */
  flakyTests(named: boolean): FlakyTests {
    const known = [...this.#flakes]
      .filter(([name]) => this.isFlaky(name))
      .map(([name, { failures, first }]) => ({ name, inARow: inARow(failures, this.#passes - first, forFlaky) }));
    return { known, inARow: inARow(0, this.credit, forSteady), named };
  }

  #add(tests: string[], foundAt?: number): void {
    for (const name of tests) {
      const flake = (this.isFlaky(name) && this.#flakes.get(name)) || { failures: 0, first: this.#passes, foundAt };
      this.#flakes.set(name, { ...flake, failures: flake.failures + 1, last: this.#passes });
    }
  }
}

/** The first failure is what raised the question, so only those after it are evidence. The rate is Laplace's estimate. */
function inARow(failures: number, passes: number, { chance, most }: typeof forSteady): number {
  const rate = (failures + 1) / (failures + passes + 2);
  return Math.min(1 + Math.ceil(Math.log(chance) / Math.log(rate)), most);
}
