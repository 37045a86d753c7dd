import { appendFileSync } from 'node:fs';
import { formatDuration } from '../protocol/durations.ts';
import type { CheckFailure } from '../protocol/jobs.ts';
import type { Exit, Sandbox } from '../sandbox/sandbox.ts';
import { failingLines } from './failing-lines.ts';

type Check = CheckFailure['check'];

/** Runs the project's own commands in a sandbox, and keeps their output in one file. */
export class Checks {
  readonly #sandbox: Sandbox;
  readonly #log: string;
  readonly #timeLimit: number;
  readonly #signal: AbortSignal;

  constructor(sandbox: Sandbox, log: string, timeLimit: number, signal: AbortSignal) {
    this.#sandbox = sandbox;
    this.#log = log;
    this.#timeLimit = timeLimit;
    this.#signal = signal;
  }

  note(line: string): void {
    appendFileSync(this.#log, `[nightjar] ${line}\n`);
  }

  async run(check: Check, script: string): Promise<Exit> {
    this.note(`${check}: ${script}`);
    const limits = { timeLimit: this.#timeLimit, signal: this.#signal };
    const exit = await this.#sandbox.run({ script, online: check === 'setup', log: this.#log, ...limits });
    this.note(`${check} ${this.#how(exit)}`);
    return exit;
  }

  /** Runs them in order until one fails. A suite that is the same command as the test is not run twice. */
  async firstFailure(commands: { [C in Check]?: string }): Promise<CheckFailure | undefined> {
    for (const check of ['setup', 'test', 'suite'] as const) {
      const script = commands[check];
      if (script === undefined || (check === 'suite' && script === commands.test)) continue;
      const exit = await this.run(check, script);
      if (exit.status !== 0) return { check, how: this.#how(exit), excerpt: failingLines(exit.output) };
    }
    return undefined;
  }

  /** The program that the shell could not find on PATH, if that is why a command failed. */
  async missingProgram({ status, output }: Exit): Promise<string | undefined> {
    // A name with a slash is a script, which may be just what the task is to create.
    const name = status === 127 ? /: ([^\s:/]+): (?:command )?not found$/m.exec(output)?.[1] : undefined;
    if (!name) return undefined;
    const lookup = { script: 'read -r name; command -v "$name"', input: `${name}\n` };
    const found = await this.#sandbox.run({ ...lookup, timeLimit: this.#timeLimit, signal: this.#signal });
    return found.status === 0 ? undefined : name;
  }

  #how({ status }: Exit): string {
    if (status === 0) return 'passed';
    if (typeof status === 'number') return `exited with ${status}`;
    return `ran past limits.check_time (${formatDuration(this.#timeLimit)})`;
  }
}

const checkNames: Record<Check, string> = { setup: 'setup', test: "the task's test", suite: 'the suite' };

/** As in "the suite exited with 1". */
export function describeFailure({ check, how }: CheckFailure): string {
  return `${checkNames[check]} ${how}`;
}
