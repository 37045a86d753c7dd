// Runs tests on wrong versions of the code: to report what no test notices in a change, and to prove `kind: tests`.

import { setTimeout as sleep } from 'node:timers/promises';
import { matcher } from '../checks/globs.ts';
import { withName } from '../checks/guards/difference.ts';
import { didNotLoad } from '../checks/missing-names.ts';
import type { Mutant } from '../checks/mutation/mutants.ts';
import { mutantsOfChange, mutantsOfFile } from '../checks/mutation/mutants.ts';
import { fileRole, testMatcher } from '../checks/test-files.ts';
import { idsOf, isFile, isPresent, sizesOf, textsOf } from '../git/blobs.ts';
import { rawPath, readablePath } from '../git/paths.ts';
import type { Stores } from '../git/stores.ts';
import { changesBetween, entriesOf, modes, overlay } from '../git/trees.ts';
import { awakeNow } from '../lib/clock.ts';
import { takeTurns } from '../lib/collections.ts';
import { isSource } from '../lib/source-files.ts';
import type { Place } from '../protocol/drafts.ts';
import type { AttemptJob, JobThat, VerifyResult } from '../protocol/jobs.ts';
import type { Failure } from '../protocol/outcomes.ts';
import type { CheckFailure } from '../protocol/problems.ts';
import type { WorkerContext } from './checkout.ts';
import type { ReusedCheckout } from './reused-checkout.ts';
import { withReusedCheckout } from './reused-checkout.ts';

const most = { mutants: 24, forNewTests: 60, fileSize: 500_000 };
/** New tests that have proved themselves are tried on this many faults in all, for `untested`. */
const enoughForNewTests = 10;
/** A mutant may loop for ever. It gets this many times what the real code took, and at least the least. */
const mutantTime = { times: 5, least: 5000 };

/** Their compiled forms are kept by the source's size and its time in whole seconds, which two versions may share. */
const cachedBySecond = /\.(?:py|rb|php)$/;
/** In milliseconds. The clock that stamps files may be a little behind. */
const overASecond = 1020;

type Commands = Pick<JobThat<'mutate'>, 'test' | 'hidden'> & { suite?: string };

/** Runs the commands on one tree after another. */
class MutantRunner {
  readonly #stores: Stores;
  readonly #checkout: ReusedCheckout;
  readonly #label: string;
  readonly #signal: AbortSignal;
  #timeLimit: number | undefined;
  /** The checks whose output named its tests, on the real code. */
  #readable: string[] = [];
  /** Whether the tests pass beside what earlier runs left. Unknown until a mutant has failed them. */
  #canKeepBuilds: boolean | undefined;
  #needsNewSecond = false;
  #switchedAt = 0;

  constructor(stores: Stores, checkout: ReusedCheckout, label: string, signal: AbortSignal) {
    this.#stores = stores;
    this.#checkout = checkout;
    this.#label = label;
    this.#signal = signal;
  }

  /** Runs the real code, which sets the time limit for the mutants. Returns how it failed, if it did. */
  async begin(commit: string, commands: Commands): Promise<CheckFailure | undefined> {
    const began = awakeNow();
    const { failure, reports } = await this.run(commit, commands, 'the code as it is');
    this.#timeLimit = Math.ceil(Math.max(mutantTime.least, mutantTime.times * (awakeNow() - began)));
    this.#readable = Object.entries(reports).flatMap(([check, report]) => (report ? check : []));
    return failure;
  }

  async run(tree: string, commands: Commands, what: string): Promise<VerifyResult> {
    if (this.#needsNewSecond) await sleep(Math.max(0, this.#switchedAt + overASecond - awakeNow()));
    await this.#checkout.switchTo(tree, { keepBuilds: this.#canKeepBuilds !== false });
    this.#switchedAt = awakeNow();
    const limit = this.#timeLimit && { timeLimit: this.#timeLimit };
    const checks = this.#checkout.checks(this.#label, this.#signal, { ...limit, repeat: undefined });
    checks.note(`trying ${what}`);
    return checks.inOrder(commands);
  }

  /** `broken`: the mutant does not compile or load, which any test would notice. */
  async try(commit: string, mutant: Mutant, commands: Commands): Promise<'missed' | 'caught' | 'broken'> {
    const git = this.#stores.private;
    this.#needsNewSecond ||= cachedBySecond.test(mutant.file);
    const id = await git.text(['hash-object', '-w', '--stdin'], { input: mutant.text() });
    const [mode = modes.file] = (await git.text(['ls-tree', commit, '--', `:(literal)${mutant.file}`])).split(' ');
    const tree = await overlay(this.#stores, commit, [{ path: rawPath(mutant.file), mode, id }]);
    const { failure, reports } = await this.run(tree, commands, describeMutant(mutant));
    if (!failure) return 'missed';
    if (this.#canKeepBuilds === undefined) {
      this.#canKeepBuilds = !(await this.run(commit, commands, 'the code as it is, once more')).failure;
      if (!this.#canKeepBuilds) return this.try(commit, mutant, commands);
    }
    const report = reports[failure.check];
    const isBroken = didNotLoad(report, failure.excerpt) || (this.#readable.includes(failure.check) && !report);
    return isBroken && failure.end.kind !== 'timeout' ? 'broken' : 'caught';
  }
}

/** What no test notices in a change that has passed. When the time is up, what was found until then is the result. */
export async function findUntested(
  worker: WorkerContext,
  job: JobThat<'mutate'>,
  stop: AbortSignal,
): Promise<VerifyResult> {
  const { stores } = worker;
  const { timeLimit, testFiles, placed } = job;
  const isTest = testMatcher(testFiles);
  const changes = (await changesBetween(stores.private, job.base, job.commit)).map(withName);
  const own = changes.filter(({ name }) => !placed.includes(name));
  const sources = own.filter(({ name, after }) => isSource(name) && !isTest(name) && isFile(after));
  const texts = await smallTexts(stores, idsOf(sources));
  const mutants = takeTurns(
    sources.map(({ name, before, after }) =>
      mutantsOfChange(name, texts.get(before.id) ?? '', texts.get(after.id) ?? ''),
    ),
  ).slice(0, most.mutants);
  const newTests = own.filter(({ name, after }) => isTest(name) && isPresent(after));

  const untested: Place[] = [];
  const remarks: string[] = [];
  if (mutants.length === 0) return { reports: {}, mutation: { untested, remarks } };
  const signal = AbortSignal.any([stop, AbortSignal.timeout(timeLimit)]);
  const commands = { test: job.test, hidden: job.hidden, suite: job.suite };
  let tried = 0;
  await withReusedCheckout(worker, job, signal, async (checkout, broken) => {
    const runner = new MutantRunner(stores, checkout, job.label, signal);
    if (broken || (await runner.begin(job.commit, commands))) return;
    if (newTests.some(({ name }) => fileRole.testCase(name))) {
      const tree = await overlay(
        stores,
        job.base,
        newTests.map(({ path, after }) => ({ path, ...after })),
      );
      const { failure } = await runner.run(tree, { suite: job.suite }, "the agent's tests without its change");
      if (!failure) remarks.push("The agent's own new tests pass without its change too.");
    }
    for (const mutant of mutants) {
      const isKnown = untested.some((place) => isAt(place, mutant));
      if (!isKnown && (await runner.try(job.commit, mutant, commands)) === 'missed') untested.push(placeOf(mutant));
      tried += 1;
    }
  }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (tried < mutants.length) remarks.push(`Mutation tried only ${tried} of ${mutants.length} faults.`);
  return { reports: {}, mutation: { untested: inOrder(untested), remarks } };
}

/** For `kind: tests`. The work must catch a fault in `covers` that the tests of the job's start miss. */
export async function checkCatchesFaults(
  {
    worker,
    job,
    work,
    round,
    signal,
  }: { worker: WorkerContext; job: AttemptJob; work: string; round: number; signal: AbortSignal },
  { covers, testFiles }: { covers: string[]; testFiles: string[] },
): Promise<{ failure?: Failure; untested?: Place[] }> {
  const { stores } = worker;
  const [isCovered, isTest] = [matcher(covers), testMatcher(testFiles)];
  const files = (await entriesOf(stores.private, work))
    .map((entry) => ({ ...entry, name: readablePath(entry.path) }))
    .filter((file) => isFile(file) && isCovered(file.name) && isSource(file.name) && !isTest(file.name));
  const texts = await smallTexts(
    stores,
    files.map(({ id }) => id),
  );
  const words = `${job.task.spec}\n${await stores.private.text(['diff-tree', '--patch', '-U0', job.start.commit, work])}`;
  const perFile = files.map(({ name, id }) => mutantsOfFile(name, texts.get(id) ?? '', words));
  const mutants = [...takeTurns(perFile.map(({ named }) => named)), ...takeTurns(perFile.map(({ others }) => others))];

  const label = `first-run-${round}-mutation`;
  const missed: Mutant[] = [];
  let [planted, newlyCaught] = [0, 0];
  const { suite } = job;
  const withNewTests = job.task.test ? { test: job.task.test } : { suite };
  const problem = await withReusedCheckout(
    worker,
    { ...job, id: `${job.id}-mutation`, commit: work, label },
    signal,
    async (checkout, broken) => {
      const runner = new MutantRunner(stores, checkout, label, signal);
      const all = { ...withNewTests, suite };
      // Twice, in case a test is flaky.
      const problem = broken ?? ((await runner.begin(work, all)) && (await runner.begin(work, all)));
      if (problem) return problem;
      const deadline = awakeNow() + job.limits.check_time;
      for (const mutant of mutants.slice(0, most.forNewTests)) {
        if (awakeNow() > deadline || (newlyCaught > 0 && planted >= enoughForNewTests)) break;
        const result = await runner.try(work, mutant, withNewTests);
        if (result === 'broken') continue;
        planted += 1;
        const needsOld = result === 'caught' ? newlyCaught === 0 : job.task.test !== undefined;
        const old = needsOld ? await runner.try(job.start.commit, mutant, { suite }) : 'missed';
        if (old === 'missed' && result === 'missed') missed.push(mutant);
        else if (old === 'missed') newlyCaught += 1;
      }
      return undefined;
    },
  );
  if (problem) return { failure: { reason: 'clean_run_failed', problem, cleanRun: { hiddenFiles: false } } };
  if (newlyCaught > 0) return { untested: inOrder(missed.map(placeOf)) };
  const excerpt =
    missed.length > 0
      ? `No test fails when the code reads:\n${missed.slice(0, enoughForNewTests).map(describeMutant).join('\n')}`
      : undefined;
  return {
    failure: { reason: 'weak_tests', problem: { kind: 'weak_tests', planted, missed: missed.length, excerpt } },
  };
}

async function smallTexts(stores: Stores, ids: string[]): Promise<Map<string, string>> {
  const sizes = await sizesOf(stores.private, ids);
  return textsOf(
    stores.private,
    ids.filter((id) => (sizes.get(id) ?? 0) <= most.fileSize),
  );
}

function describeMutant({ file, line, shown }: Mutant): string {
  return `${file}:${line}: ${shown}`;
}

function placeOf({ file, line }: Place): Place {
  return { file, line };
}

function isAt(one: Place, other: Place): boolean {
  return one.file === other.file && one.line === other.line;
}

/** Each place once. */
function inOrder(places: Place[]): Place[] {
  return places
    .filter((place, at) => places.findIndex((other) => isAt(place, other)) === at)
    .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
}
