import type { TestReport } from '../../protocol/test-report.ts';
import { fullName, steadyName } from './names.ts';

export type Status = keyof TestReport['names'];
export type Counts = Record<Status | 'errors', number>;
const statuses = ['passed', 'failed', 'skipped'] as const;

/** For each status. A report travels between processes, and names only add to what the counts show. */
export const maxNames = 5000;

function emptyReport(): TestReport {
  const names = { passed: [], failed: [], skipped: [] };
  return { passed: 0, failed: 0, skipped: 0, errors: 0, finished: true, names, allNamed: true };
}

/** The sum of the runs in one command. */
export class ReportTotal {
  runs = 0;
  failedRuns = 0;
  /** What failed around the runs, such as a build. Alone, that says nothing of tests, and makes no report. */
  outsideErrors = 0;
  readonly #sum = emptyReport();

  /** Undefined until a run is added. */
  get report(): TestReport | undefined {
    return this.runs === 0 ? undefined : { ...this.#sum, errors: this.#sum.errors + this.outsideErrors };
  }

  noteScript(): void {
    this.#sum.ranScripts = true;
  }

  /** `place` goes before each of the run's names. */
  add(run: TestReport, place: string): void {
    this.runs++;
    if (run.failed + run.errors > 0) this.failedRuns++;
    const sum = this.#sum;
    for (const status of statuses) {
      const room = maxNames - sum.names[status].length;
      sum[status] += run[status];
      sum.names[status].push(...run.names[status].slice(0, room).map((name) => fullName(place, name)));
      sum.allNamed &&= run.names[status].length === run[status] && run[status] <= room;
    }
    sum.errors += run.errors;
    sum.finished &&= run.finished;
  }
}

/**
 * One runner's current run. Many programs print ticks and crosses, so what is noted counts only once
 * a line that no other program prints has begun or closed the run.
 */
export class RunCounter {
  readonly total: ReportTotal;
  readonly #package: string;
  #seen = emptyReport();
  #told = new Set<string>();
  begun = false;

  constructor(total: ReportTotal, inPackage = '') {
    this.total = total;
    this.#package = inPackage;
  }

  get seen(): Readonly<Counts> {
    return this.#seen;
  }

  note(status: Status, name: string): void {
    this.#seen[status]++;
    const names = this.#seen.names[status];
    const steady = names.length < maxNames && steadyName(name);
    if (steady) names.push(steady);
  }

  /** For a result that the runner may tell several times. */
  noteOnce(status: Status, name: string): void {
    const key = `${status} ${steadyName(name)}`;
    if (this.#told.has(key)) return;
    if (this.#seen[status] < maxNames) this.#told.add(key);
    this.note(status, name);
  }

  /** Takes back a pass. */
  unpass(name: string): void {
    const at = this.#seen.names.passed.indexOf(steadyName(name));
    if (at < 0) return;
    this.#seen.names.passed.splice(at, 1);
    this.#seen.passed--;
  }

  error(count = 1): void {
    this.#seen.errors += count;
  }

  /** Starts a new run, whatever became of the last. */
  begin(): void {
    this.abandon();
    this.begun = true;
  }

  /** The runner's own counts overrule what was noted. `place` is what all its tests are in, such as a Go package. */
  close({ place, ...closing }: Partial<Counts> & { finished?: boolean; place?: string } = {}): void {
    const run = { ...this.#seen, ...closing };
    for (const status of statuses) run[status] = Math.max(run[status], 0);
    // Then a test printed some of them, and none can be trusted.
    if (run.names.failed.length > run.failed) run.names.failed = [];
    // The tests that it never came to may fail too.
    if (!run.finished) run.errors = Math.max(run.errors, 1);
    this.total.add(run, fullName(this.#package, place));
    this.#reset();
  }

  abandon(): void {
    if (this.begun) this.close({ finished: false });
    else this.#reset();
  }

  #reset(): void {
    this.#seen = emptyReport();
    this.#told = new Set();
    this.begun = false;
  }
}
