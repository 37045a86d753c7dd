// Which lint commands fail on the target branch itself. Those hold nobody up, so this is never taken on trust: nothing
// is kept from one run to the next, and each change that fails one has the target linted again.

import { Halt } from '../../workers/protocol/faults.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { describeProblem } from '../../workers/protocol/outcome-text.ts';
import type { CheckFailure } from '../../workers/protocol/problems.ts';
import type { Project } from '../project/project.ts';
import type { CheckRunner, Terms } from './check-runner.ts';
import { TreeCache } from './tree-cache.ts';

/** In a row, each on a fresh checkout, before a command is first taken to fail on the target. */
const failuresNeeded = { hangs: 2, otherwise: 3 };

export class BaseLint {
  readonly #project: Project;
  readonly #run: string;
  readonly #say: (text: string) => void;
  readonly #failures = new TreeCache<CheckFailure[]>();
  /** By command: the first that was reported in this run. */
  readonly #reported = new Map<string | undefined, CheckFailure>();

  constructor(project: Project, run: string, say: (text: string) => void) {
    this.#project = project;
    this.#run = run;
    this.#say = say;
  }

  /** Those to run: all but any that hangs on the target. They always run together, as one may need another's output. */
  get commands(): string[] | undefined {
    const commands = this.#project.settings.lint?.filter((each) => this.#reported.get(each)?.end.kind !== 'timeout');
    return commands?.length ? commands : undefined;
  }

  async failuresOn(base: Commit, checkRunner: CheckRunner<Terms>): Promise<CheckFailure[]> {
    if (!this.commands) return [];
    return this.#failures.get(base.tree, checkRunner.signal, (signal) => this.#lint(base, checkRunner, signal));
  }

  async failingOn(base: Commit, checkRunner: CheckRunner<Terms>): Promise<string[]> {
    return (await this.failuresOn(base, checkRunner)).flatMap(({ command }) => command ?? []);
  }

  /** By a run that is made now. */
  failingNow(base: Commit, checkRunner: CheckRunner<Terms>): Promise<string[]> {
    this.#failures.forget(base.tree);
    return this.failingOn(base, checkRunner);
  }

  knows(tree: string): boolean {
    return this.#failures.has(tree);
  }

  /** From a run that was made anyway, as of a change that may land and so become the base of others. */
  note(tree: string, failures: CheckFailure[]): void {
    this.#failures.set(tree, failures);
  }

  async #lint({ commit }: Commit, checkRunner: CheckRunner<Terms>, signal: AbortSignal): Promise<CheckFailure[]> {
    let failures: CheckFailure[] | undefined;
    for (let runs = 1; ; runs += 1) {
      // Paths that the user left out of the cache must not be what makes it fail.
      const { cache: usual } = this.#project.settings;
      const cache = usual?.paths && (runs > 1 || this.#reported.size > 0) ? undefined : usual;
      const request = { commit, base: commit, cache, lint: this.commands, withoutSuite: true };
      const { failure, lint = [] } = await checkRunner.verify('base-lint', request, signal);
      // Setup that fails once has met a bad network.
      if (failure && runs > 1) throw new Halt({ reason: 'setup', problem: failure, commit });
      if (failure) continue;
      failures = lint.filter(({ command }) => failures?.some((other) => other.command === command) ?? true);
      const isSure = ({ command, end }: CheckFailure): boolean =>
        this.#reported.has(command) || runs >= failuresNeeded[end.kind === 'timeout' ? 'hangs' : 'otherwise'];
      if (!failures.every(isSure)) continue;
      for (const each of failures) this.#report(each, commit);
      return failures;
    }
  }

  #report(failure: CheckFailure, commit: string): void {
    const { command = '', excerpt } = failure;
    if (this.#reported.has(command)) return;
    this.#reported.set(command, failure);
    const detail = describeFailingLint(failure, commit);
    this.#project.logs.addToJournal({ event: 'lint_failing', run: this.#run, command, detail, excerpt });
    this.#say(detail);
  }
}

export function describeFailingLint(failure: CheckFailure, commit: string): string {
  return `On the target branch (${commit.slice(0, 7)}), ${describeProblem(failure)}. Changes are not held to it until it passes there.`;
}
