import type { TestReport } from '../../protocol/test-report.ts';

export type Status = keyof TestReport['names'];
export type Counts = Record<Status | 'errors', number>;
const statuses = ['passed', 'failed', 'skipped'] as const;

/** For each status. A report travels between processes, and names only add to what the counts show. */
const maxNames = 5000;
const maxNameLength = 200;

function emptyReport(): TestReport {
  const names = { passed: [], failed: [], skipped: [] };
  return { passed: 0, failed: 0, skipped: 0, errors: 0, finished: true, names, allNamed: true };
}

/** The sum of the runs in one command. */
export class ReportTotal {
  /** Undefined until a run is added. */
  report: TestReport | undefined;
  runs = 0;

  add(run: TestReport): void {
    this.runs++;
    this.report ??= emptyReport();
    const sum = this.report;
    for (const status of statuses) {
      const room = maxNames - sum.names[status].length;
      sum[status] += run[status];
      sum.names[status].push(...run.names[status].slice(0, room));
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
  readonly #total: ReportTotal;
  #seen = emptyReport();
  begun = false;

  constructor(total: ReportTotal) {
    this.#total = total;
  }

  get seen(): Readonly<Counts> {
    return this.#seen;
  }

  note(status: Status, name: string): void {
    this.#seen[status]++;
    const names = this.#seen.names[status];
    // A copy, since a slice would keep its whole chunk of output alive.
    if (names.length < maxNames) names.push(Buffer.from(name.trim().slice(0, maxNameLength)).toString());
  }

  error(count = 1): void {
    this.#seen.errors += count;
  }

  /** Starts a new run, whatever became of the last. */
  begin(): void {
    this.abandon();
    this.begun = true;
  }

  /** The runner's own counts overrule what was noted. */
  close(closing: Partial<Counts> & { finished?: boolean } = {}): void {
    const run = { ...this.#seen, ...closing };
    for (const status of statuses) run[status] = Math.max(run[status], 0);
    this.#total.add(run);
    this.#reset();
  }

  abandon(): void {
    if (this.begun) this.close({ finished: false });
    else this.#reset();
  }

  #reset(): void {
    this.#seen = emptyReport();
    this.begun = false;
  }
}
