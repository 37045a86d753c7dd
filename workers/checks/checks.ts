import { appendFileSync } from 'node:fs';
import { awakeNow } from '../lib/clock.ts';
import { shellExit } from '../lib/shell.ts';
import type { JobBasics, VerifyResult } from '../protocol/jobs.ts';
import { describeEnd } from '../protocol/outcome-text.ts';
import type { Check, CheckFailure, CommandEnd } from '../protocol/problems.ts';
import type { TestReport } from '../protocol/test-report.ts';
import type { Exit, Sandbox } from '../sandbox/sandbox.ts';
import { failingLines } from './failing-lines.ts';
import { runsTests } from './flaky.ts';
import {
  afterHeldFailures,
  heldFailuresIn,
  holdingFailures,
  listHeldFailures,
  printUnfinished,
} from './held-failures.ts';
import { isKnownFailure } from './known-failures.ts';
import { readJUnitFiles } from './reports/junit-files.ts';
import { ranNothing } from './reports/lost-tests.ts';
import { ReportReader } from './reports/reader.ts';
import { endedAsUsual } from './test-runners/commands.ts';
import { withTestNames } from './test-runners/go.ts';

/** `report` is absent if neither the output nor a file that the command wrote could be read as one. */
type Ran = Exit & { report?: TestReport; fromFiles?: boolean; timeLimit: number } & Pick<
    CheckFailure,
    'repeated' | 'unexcused'
  >;

/** A check may take this many times as long as the project's checks usually do, and always the least time. */
export const slowdown = 10;
/** Nothing is known of how long a task's own tests take once they pass. */
const leastTime = { suite: 60_000, test: 300_000, hidden: 300_000, lint: 300_000 };

interface Setting extends Partial<Pick<JobBasics, 'suite' | 'knownFailures' | 'usualTime' | 'repeat'>> {
  sandbox: Sandbox;
  /** The checkout on the host. */
  workspace: string;
  log: string;
  timeLimit: number;
  signal: AbortSignal;
}

/** Runs the project's own commands in a sandbox, and keeps their output in one file. */
export class Checks {
  readonly #setting: Setting;
  /** The suite may hold the task's tests, so their time is added to its usual time. */
  #timeOfOwnTests = 0;

  constructor(setting: Setting) {
    this.#setting = setting;
  }

  note(line: string): void {
    appendFileSync(this.#setting.log, `[nightjar] ${line}\n`);
  }

  async run(check: Check, script: string): Promise<Ran> {
    const { repeat: of } = this.#setting;
    if (check !== 'test' || !of) return this.#runOnce(check, script);
    for (let run = 1; ; run += 1) {
      const ran = await this.#runOnce(check, script);
      if (run === of || this.#failedEnd(check, ran)) return { ...ran, repeated: { run, of } };
    }
  }

  async #runOnce(check: Check, script: string): Promise<Ran> {
    const { suite, knownFailures } = this.#setting;
    this.note(`${check}: ${script}`);
    const began = awakeNow();
    const ran = await (knownFailures && script === suite && runsTests(check)
      ? this.#runPastKnownFailures(check, script, knownFailures)
      : this.#runCommand(check, script));
    if (check === 'test' || check === 'hidden') this.#timeOfOwnTests += awakeNow() - began;
    const end = this.#failedEnd(check, ran);
    this.note(`${check} ${end ? describeEnd(end) : 'passed'}`);
    return ran;
  }

  /** It passes if the suite exits with 0, and each runner that failed ran to its end and failed only on known tests. */
  async #runPastKnownFailures(check: Check, script: string, known: string[]): Promise<Ran> {
    const { sandbox, log, timeLimit, signal } = this.#setting;
    const ran = await this.#runCommand(check, holdingFailures(script));
    if (typeof ran.status !== 'number') {
      const { output } = await sandbox.run({ script: printUnfinished, log, timeLimit, signal });
      return { ...ran, output: ran.output + output };
    }
    let list = '';
    const onStdout = (chunk: Buffer): void => {
      list += chunk.toString();
    };
    const listed = await sandbox.run({ script: listHeldFailures, timeLimit, signal, onStdout });
    if (listed.status !== 0) return { ...ran, ...listed };

    // Only the whole output has the package that a test is in.
    const knownInWhole = ran.report?.names.failed.filter((name) => isKnownFailure(name, known)) ?? [];
    const isKnown = (name: string): boolean =>
      isKnownFailure(name, known) || knownInWhole.some((whole) => whole.endsWith(` > ${name}`));
    let excused = 0;
    const failures = heldFailuresIn(list);
    for (const held of failures) {
      const { status, replay } = held;
      const reader = new ReportReader();
      const { output } = await sandbox.run({
        script: replay,
        timeLimit,
        signal,
        onOutput: (text) => reader.write(text),
      });
      const report = reader.end() ?? (ran.fromFiles && failures.length === 1 ? ran.report : undefined);
      const failed = failedTests({ ...ran, status, report });
      const failure = { ...ran, status: status || 1, output };
      if (!failed?.every(isKnown)) return failure;
      if (!endedAsUsual(held, output)) return { ...failure, unexcused: true };
      this.note(`known_failures excuses: ${failed.join(', ')}`);
      excused += report?.failed ?? 0;
    }
    if (ran.status === 0) return ran;
    return { ...ran, output: afterHeldFailures(ran.output), unexcused: knownInWhole.length > excused || undefined };
  }

  async #runCommand(check: Check, script: string): Promise<Ran> {
    const { sandbox, workspace, log, signal } = this.#setting;
    const timeLimit = this.#timeLimitOf(check);
    const command = { log, signal, timeLimit };
    const reader = new ReportReader();
    const began = Date.now();
    const exit = await sandbox.run(
      runsTests(check)
        ? { ...command, script: withTestNames(script), onOutput: (text) => reader.write(text) }
        : { ...command, script, online: check === 'setup' },
    );
    if (!runsTests(check)) return { ...exit, timeLimit };
    const printed = reader.end();
    const report = printed ?? (await readJUnitFiles(workspace, began, reader.outsideErrors));
    return { ...exit, report, fromFiles: !printed, timeLimit };
  }

  #timeLimitOf(check: Check): number {
    const { timeLimit, usualTime } = this.#setting;
    if (usualTime === undefined || check === 'setup') return timeLimit;
    const seconds = Math.ceil((slowdown * (usualTime + this.#timeOfOwnTests)) / 1000);
    return Math.min(timeLimit, Math.max(leastTime[check], seconds * 1000));
  }

  /** Runs them until one fails. A command that is given twice, as the test and as the suite, runs once. */
  async inOrder(commands: { [C in Check]?: string } & { testMayBeMissing?: boolean }): Promise<VerifyResult> {
    const reports: VerifyResult['reports'] = {};
    const done = new Map<string, Ran>();
    for (const check of ['setup', 'test', 'hidden', 'suite'] as const) {
      const script = commands[check];
      if (script === undefined) continue;
      const ran = done.get(script) ?? (await this.run(check, script));
      if (check !== 'setup') done.set(script, ran);
      if (ran.report) reports[check] = ran.report;
      if (check === 'test' && commands.testMayBeMissing && foundNoTest(ran.report)) continue;
      const failure = this.failureOf(check, script, ran);
      if (failure) return { failure, reports };
    }
    return { reports };
  }

  /** Undefined if the check passed. */
  failureOf(check: Check, script: string, ran: Ran): CheckFailure | undefined {
    const end = this.#failedEnd(check, ran);
    if (!end) return undefined;
    const { suite, knownFailures = [] } = this.#setting;
    const ofSuite = runsTests(check) && script === suite;
    const tests = failedTests(ran)?.filter((name) => !(ofSuite && isKnownFailure(name, knownFailures)));
    const excerpt = failingLines(ran.output);
    return {
      kind: 'check',
      check,
      end,
      excerpt,
      ofSuite,
      tests: tests?.length ? tests : undefined,
      repeated: ran.repeated,
      unexcused: ran.unexcused,
    };
  }

  /** The program that the shell could not find on PATH, if that is why a command failed. */
  async missingProgram({ status, output }: Exit): Promise<string | undefined> {
    // A name with a slash is a script, which may be just what the task is to create.
    const name = status === shellExit.notFound ? /: ([^\s:/]+): (?:command )?not found$/m.exec(output)?.[1] : undefined;
    if (!name) return undefined;
    const { sandbox, timeLimit, signal } = this.#setting;
    const found = await sandbox.run({
      script: 'read -r name; command -v "$name"',
      input: `${name}\n`,
      timeLimit,
      signal,
    });
    return found.status === 0 ? undefined : name;
  }

  /** Undefined if the check passed. */
  #failedEnd(check: Check, { status, report, timeLimit }: Ran): CommandEnd | undefined {
    const { usualTime, timeLimit: checkTime } = this.#setting;
    if (typeof status !== 'number')
      return { kind: 'timeout', limit: timeLimit, usual: timeLimit < checkTime ? usualTime : undefined };
    if (status !== 0) return { kind: 'exit', code: status };
    // The suite is held against what it runs on the target instead.
    if (check === 'suite') return undefined;
    if (report?.finished === false) return { kind: 'unfinished' };
    return ranNothing(report) ? { kind: 'no_tests' } : undefined;
  }
}

/** The names of the failed tests, unless anything else went wrong too, as in a crash or a file that did not load. */
function failedTests({ status, report }: Ran): string[] | undefined {
  // From 126 on, the shell says that a program could not start or was killed.
  if (typeof status !== 'number' || status === 0 || status >= shellExit.notRunnable) return undefined;
  const isWhole = report?.finished && report.errors === 0 && report.names.failed.length === report.failed;
  return isWhole && report.failed > 0 ? [...new Set(report.names.failed)] : undefined;
}

/** Whether a runner came to its end without meeting a test or an error. */
function foundNoTest(report: TestReport | undefined): boolean {
  return report !== undefined && ranNothing(report) && report.finished && report.errors === 0;
}
