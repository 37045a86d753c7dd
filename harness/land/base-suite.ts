// Runs the suite on the target branch, and tells a branch that is broken from a flaky test and from a short outage.
import { setTimeout as sleep } from 'node:timers/promises';
import { failuresNeeded, isKnownFlaky, testsIn } from '../../workers/checks/flaky.ts';
import { awakeNow } from '../../workers/lib/clock.ts';
import { formatDuration } from '../../workers/lib/text.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Commit, VerifyResult } from '../../workers/protocol/jobs.ts';
import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import type { CheckFailure } from '../../workers/protocol/problems.ts';
import type { Project } from '../project/project.ts';
import type { CheckRunner, Terms } from './check-runner.ts';
import type { TestRecord } from './test-record.ts';

/** Runs in a row before a pause. A tree that has passed before is less likely to be broken. */
const runsPerTry = { untested: 2, passedBefore: 4 };
/** With the default `fault_wait`, these pauses add up to about 8 and 48 minutes. */
const pauses = { sameTests: 4, otherwise: 7 };
const doublings = 5;
/** More tests than this do not fail together by chance. */
const fewTests = 5;
/** In milliseconds: how soon a pause notices that it has become pointless. */
const pollInterval = 1000;

/** Without this, as in `check`, a failing suite is reported at once. */
export interface Waiting {
  /** False once the target has moved, a task that fixes the suite is ready, or the run is ending. */
  isWorthIt(base: Commit): Promise<boolean>;
  say(text: string): void;
}

export class BaseSuite {
  /** The latest failure that a pause outlasted, and when that was seen, on the awake clock. */
  lastOutage: { failure: CheckFailure; endedAt: number } | undefined;
  readonly #project: Project;
  readonly #run: string;
  readonly #record: TestRecord;
  readonly #waiting: Waiting | undefined;
  readonly #passedTrees = new Set<string>();
  #hasBlamedCache = false;

  constructor(project: Project, run: string, record: TestRecord, waiting: Waiting | undefined) {
    this.#project = project;
    this.#run = run;
    this.#record = record;
    this.#waiting = waiting;
  }

  notePassed(tree: string): void {
    this.#passedTrees.add(tree);
    this.#record.notePass();
  }

  /** `staleCache`: the suite failed on setup's cached output, and passed once that was made anew. `lint` runs after a pass. */
  async test(base: Commit, checkRunner: CheckRunner<Terms>, signal: AbortSignal, lint?: string[]): Promise<BaseResult> {
    const failures: CheckFailure[] = [];
    for (let paused = 0; ; paused += 1) {
      const tried = await this.#try(base, checkRunner, signal, lint);
      failures.push(...tried.failures);
      const { failure } = tried.result;
      if (!failure) return { ...tried.result, staleCache: this.#recovered(base, failures, paused > 0) };
      if (failure.check === 'setup') throw new Halt({ reason: 'setup', problem: failure, commit: base.commit });
      const isBroken = !this.#passedTrees.has(base.tree) && failures.every((each) => sameTests(each, failure));
      // A suite that hangs has used up the time that pauses would have taken.
      const allowed = failure.end.kind === 'timeout' ? 1 : isBroken ? pauses.sameTests : pauses.otherwise;
      if (paused >= allowed || !(await this.#pause(base, failure, paused, signal))) return tried.result;
    }
  }

  async #try(
    { commit, tree }: Commit,
    checkRunner: CheckRunner<Terms>,
    signal: AbortSignal,
    lint: string[] | undefined,
  ): Promise<{ result: VerifyResult; failures: CheckFailure[] }> {
    const failures: CheckFailure[] = [];
    for (;;) {
      const result = await checkRunner.verify('base', { commit, base: commit, lint }, signal);
      const { failure } = result;
      if (!failure) return { result, failures };
      const flaky = this.#record.flakyTests(false);
      const mayBeChance = this.#passedTrees.has(tree) && failure.check === 'suite' && failure.end.kind === 'exit';
      const runs = mayBeChance ? runsPerTry.passedBefore : runsPerTry.untested;
      const needed = isKnownFlaky(failure, flaky) ? Math.max(runs, failuresNeeded(failure, flaky, undefined)) : runs;
      if (failures.push(failure) >= needed) return { result, failures };
    }
  }

  /** Returns whether the cache is to blame for the failures. */
  #recovered({ commit, tree }: Commit, failures: CheckFailure[], afterPause: boolean): boolean {
    const last = failures.at(-1);
    if (last && afterPause) this.lastOutage = { failure: last, endedAt: awakeNow() };
    // A bad entry shows as files that do not load. It is dropped, so it cannot be the cause twice.
    const staleCache = !this.#hasBlamedCache && failures.some(({ cachedSetup, tests }) => cachedSetup && !tests);
    this.#hasBlamedCache ||= staleCache;
    const byChance = failures.filter(
      ({ check, end, tests }) =>
        check === 'suite' && end.kind === 'exit' && (afterPause ? tests && tests.length <= fewTests : !staleCache),
    );
    this.#record.noteFlaked([...new Set(byChance.flatMap(testsIn))]);
    this.notePassed(tree);
    this.#project.logs.addToJournal({ event: 'base_checked', run: this.#run, commit, green: true });
    return staleCache;
  }

  /** Returns false if it was cut short, or not begun. */
  async #pause(base: Commit, problem: CheckFailure, earlier: number, signal: AbortSignal): Promise<boolean> {
    const waiting = this.#waiting;
    if (!(await waiting?.isWorthIt(base))) return false;
    const { fault_wait, outage } = this.#project.settings.limits;
    const length = Math.min(fault_wait * 2 ** Math.min(earlier, doublings), outage);
    const what = describeOutcome({ reason: 'base_red', problem, commit: base.commit });
    waiting?.say(`${what} nightjar tries it again in ${formatDuration(length)}.`);
    for (const end = awakeNow() + length; awakeNow() < end; ) {
      await sleep(Math.min(pollInterval, end - awakeNow()));
      signal.throwIfAborted();
      if (awakeNow() < end && !(await waiting?.isWorthIt(base))) return false;
    }
    return true;
  }
}

export interface BaseResult extends VerifyResult {
  staleCache?: boolean;
}

function sameTests(a: CheckFailure, b: CheckFailure): boolean {
  return a.tests !== undefined && a.tests.toSorted().join('\n') === b.tests?.toSorted().join('\n');
}
