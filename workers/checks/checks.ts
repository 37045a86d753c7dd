import { appendFileSync } from 'node:fs';
import { shellExit } from '../lib/shell.ts';
import type { VerifyResult } from '../protocol/jobs.ts';
import { describeEnd } from '../protocol/outcome-text.ts';
import type { Check, CommandEnd } from '../protocol/problems.ts';
import type { TestReport } from '../protocol/test-report.ts';
import type { Exit, Sandbox } from '../sandbox/sandbox.ts';
import { failingLines } from './failing-lines.ts';
import { readJUnitFiles } from './reports/junit-files.ts';
import { ranNothing } from './reports/lost-tests.ts';
import { ReportReader } from './reports/reader.ts';
import { withTestNames } from './test-runners/go.ts';

/** `report` is absent if neither the output nor a file that the command wrote could be read as one. */
type Ran = Exit & { report?: TestReport };

interface Setting {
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

  constructor(setting: Setting) {
    this.#setting = setting;
  }

  note(line: string): void {
    appendFileSync(this.#setting.log, `[nightjar] ${line}\n`);
  }

  async run(check: Check, script: string): Promise<Ran> {
    const { sandbox, workspace, ...command } = this.#setting;
    this.note(`${check}: ${script}`);
    const reader = new ReportReader();
    const began = Date.now();
    const exit = await sandbox.run(
      check === 'setup'
        ? { ...command, script, online: true }
        : { ...command, script: withTestNames(script), onOutput: (text) => reader.write(text) },
    );
    const report =
      check === 'setup' ? undefined : (reader.end() ?? (await readJUnitFiles(workspace, began, reader.outsideErrors)));
    const end = this.#failedEnd(check, { ...exit, report });
    this.note(`${check} ${end ? describeEnd(end) : 'passed'}`);
    return { ...exit, report };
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
      const end = this.#failedEnd(check, ran);
      if (end) return { failure: { kind: 'check', check, end, excerpt: failingLines(ran.output) }, reports };
    }
    return { reports };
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
  #failedEnd(check: Check, { status, report }: Ran): CommandEnd | undefined {
    if (typeof status !== 'number') return { kind: 'timeout', limit: this.#setting.timeLimit };
    if (status !== 0) return { kind: 'exit', code: status };
    // A suite may be empty. It is held against what it ran before instead.
    if (check === 'suite') return undefined;
    if (report?.finished === false) return { kind: 'unfinished' };
    return ranNothing(report) ? { kind: 'no_tests' } : undefined;
  }
}

/** Whether a runner came to its end without meeting a test or an error. */
function foundNoTest(report: TestReport | undefined): boolean {
  return report !== undefined && ranNothing(report) && report.finished && report.errors === 0;
}
