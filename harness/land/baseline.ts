import { describeFailure } from '../../workers/checks/checks.ts';
import type { CheckFailure, Commit } from '../../workers/protocol/jobs.ts';
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import type { Logs } from '../log/logs.ts';
import type { Verifier } from './verifier.ts';

/** Knows whether the target passes its own suite. Each tree is tested once a run, however many attempts ask. */
export class Baseline {
  readonly #logs: Logs;
  readonly #run: string;
  readonly #byTree = new Map<string, Promise<CheckFailure | undefined>>();

  constructor(logs: Logs, run: string) {
    this.#logs = logs;
    this.#run = run;
  }

  notePassed(tree: string): void {
    this.#byTree.set(tree, Promise.resolve(undefined));
  }

  /** The fault that keeps a task from being judged on this commit, if there is one. */
  async fault(base: Commit, verifier: Verifier): Promise<Ending | undefined> {
    const known = this.#byTree.get(base.tree) ?? this.#test(base, verifier);
    this.#byTree.set(base.tree, known);
    const failure = await known.catch((error: unknown) => {
      this.#byTree.delete(base.tree);
      throw error;
    });
    if (!failure) return undefined;
    const detail = `On the target as it stands (${base.commit.slice(0, 7)}), ${describeFailure(failure)}.`;
    if (failure.check === 'setup') {
      // Most likely the network, so the next attempt tries again.
      this.#byTree.delete(base.tree);
      return ending('fault', 'setup', detail, failure.excerpt);
    }
    if (verifier.task.fixes_suite) return undefined;
    this.#logs.note({ event: 'base_checked', run: this.#run, commit: base.commit, green: false });
    return ending('fault', 'base_red', detail, failure.excerpt);
  }

  /** The same, tested afresh: a suite that was green can turn red with no commit, as when its database goes down. */
  faultNow(base: Commit, verifier: Verifier): Promise<Ending | undefined> {
    this.#byTree.delete(base.tree);
    return this.fault(base, verifier);
  }

  async #test({ commit }: Commit, verifier: Verifier): Promise<CheckFailure | undefined> {
    // Twice, so that one flaky run does not stop the night.
    const failure = (await verifier.suiteOn(commit)).failure && (await verifier.suiteOn(commit)).failure;
    if (!failure) this.#logs.note({ event: 'base_checked', run: this.#run, commit, green: true });
    return failure;
  }
}
