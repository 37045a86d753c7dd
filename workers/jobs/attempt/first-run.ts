// Makes the job's checks on the agent's work, where it was done. What they find goes back to the agent.

import { failuresNeeded, isKnownFlaky, testsIn } from '../../checks/flaky.ts';
import { matcher } from '../../checks/globs.ts';
import { falseCitations } from '../../checks/guards/citations.ts';
import { withName } from '../../checks/guards/difference.ts';
import { guard } from '../../checks/guards/guards.ts';
import { holdRatchets } from '../../checks/ratchets/hold.ts';
import { guardRatchetScripts } from '../../checks/ratchets/scripts.ts';
import { lostTests } from '../../checks/reports/lost-tests.ts';
import type { ReviewCheckout } from '../../checks/review/request.ts';
import { testMatcher } from '../../checks/test-files.ts';
import { isPresent } from '../../git/blobs.ts';
import { changesBetween, unresolvedFiles } from '../../git/trees.ts';
import { Fault, Halt } from '../../protocol/faults.ts';
import type { AttemptJob, AttemptResult, VerifyResult, WorkCheck } from '../../protocol/jobs.ts';
import { describeCitations } from '../../protocol/outcome-text.ts';
import { checkFailureOf, type Failure } from '../../protocol/outcomes.ts';
import type { CheckFailure } from '../../protocol/problems.ts';
import type { RatchetSpec } from '../../protocol/ratchets.ts';
import { Setup } from '../cache/setup.ts';
import { withCheckout } from '../checkout.ts';
import { measure } from '../verify.ts';
import { checkFiles, describeUnasked } from './check-files.ts';
import { checkLint } from './check-lint.ts';
import type { AfterRound, AttemptContext, Findings, FirstRun, Subject } from './context.ts';
import { formatWork } from './format.ts';

type Options<Name> = Extract<WorkCheck, { check: Name }>;

export async function firstRun(context: AttemptContext, afterRound: AfterRound): Promise<FirstRun> {
  const { job, checkout, workspace, enter } = context;
  enter('first_run');
  const formatter = await formatWork(context, afterRound.earlier);
  const { work } = workspace;
  if (!work) {
    // Its words are all that can say why.
    const excerpt = checkout.redact(afterRound.words) || undefined;
    return { failure: { reason: 'no_changes', problem: { kind: 'no_changes', excerpt } } };
  }
  let run: FirstRun = { formatter };
  for (const check of job.checks) {
    run = { ...run, ...(await makeCheck({ ...context, ...afterRound, work }, check)) };
    if (run.isReworked) return firstRun(context, { ...afterRound, round: afterRound.round + 1 });
    if (!run.failure && !run.ending) continue;
    await workspace.undoCheckOutput();
    break;
  }
  return run;
}

/** What the job's result says of all its first runs, oldest first. */
export function summarizeRuns(runs: readonly FirstRun[]): Findings & Pick<AttemptResult, 'remarks'> {
  const review = runs.findLast((run) => run.review)?.review;
  const { falseCitations: cited = [], wordsToCorrect } = runs.findLast((run) => run.falseCitations) ?? {};
  return {
    tests: runs.findLast((run) => run.reports)?.tests,
    ratchets: runs.at(-1)?.ratchets,
    excusedTests: [...new Set(runs.flatMap((run) => run.excusedTests ?? []))],
    review: review && {
      ...review,
      refuted: runs.flatMap((run) => run.review?.refuted ?? []),
      proven: runs.flatMap((run) => run.review?.proven ?? []),
    },
    draft: runs.at(-1)?.draft,
    untested: runs.at(-1)?.untested,
    remarks: [
      ...(cited.length > 0 && wordsToCorrect === undefined ? [describeCitations(cited)] : []),
      ...describeUnasked(runs.at(-1)?.unasked),
      ...runs.slice(-1).flatMap(({ formatter }) => formatter?.remark ?? []),
    ],
  };
}

/** The failure, with the name that the job has for its test. */
export function named({ task }: AttemptJob, failure: CheckFailure): CheckFailure {
  return failure.check === 'test' ? { ...failure, name: task.testName } : failure;
}

async function makeCheck(subject: Subject, options: WorkCheck): Promise<FirstRun> {
  switch (options.check) {
    case 'guards':
      return checkGuards(subject, options);
    case 'tests':
      return checkTests(subject, options);
    case 'ratchets':
      return checkRatchets(subject, options);
    case 'files':
      return checkFiles(subject, options);
    case 'lint':
      return checkLint(subject);
    case 'citations':
      return checkCitations(subject);
    case 'review':
      return checkReview(subject, options);
    case 'only_tests':
      return checkOnlyTests(subject, options);
    case 'draft':
      return (await import('./check-draft.ts')).checkDraft(subject, options);
    case 'catches_faults':
      return (await import('../mutation.ts')).checkCatchesFaults(subject, options);
  }
}

async function checkGuards({ worker, job, checkout, work }: Subject, options: Options<'guards'>): Promise<FirstRun> {
  const { stores } = worker;
  const paths = job.carried ? await unresolvedFiles(stores.private, job.start.commit, work) : [];
  if (paths.length > 0) return { failure: { reason: 'conflict', problem: { kind: 'conflict_markers', paths } } };
  const change = { from: job.start.commit, to: work, mayChange: job.task.may_change };
  const failure =
    (await guard(stores, { ...change, protect: options.protect, redact: checkout.redact })) ??
    (await guardRatchetScripts(stores.private, options.ratchets, change));
  return { failure };
}

async function checkOnlyTests({ worker, job, work }: Subject, { testFiles }: Options<'only_tests'>): Promise<FirstRun> {
  const [isTest, isAllowed] = [testMatcher(testFiles), matcher(job.task.may_change)];
  const paths = (await changesBetween(worker.stores.private, job.start.commit, work))
    .map(withName)
    .filter(({ name, after }) => !isAllowed(name) && !(isTest(name) && isPresent(after)))
    .map(({ name }) => name);
  return paths.length > 0 ? { failure: { reason: 'tampered', problem: { kind: 'not_only_tests', paths } } } : {};
}

const reasons = {
  setup: 'setup_failed',
  test: 'test_failed',
  hidden: 'hidden_failed',
  suite: 'suite_failed',
  lint: 'lint_failed',
} as const;

async function checkTests(subject: Subject, options: Options<'tests'>): Promise<FirstRun> {
  const { job, testBefore } = subject;
  const { suite } = options;
  const { failure, reports, excusedTests } = await runTests(subject, options);
  const found = { reports, excusedTests, tests: reports[failure?.check ?? 'suite'] };
  if (failure) return { ...found, failure: { reason: reasons[failure.check], problem: named(job, failure) } };
  // A task that may change tests is held against the right count in its clean run.
  const lost =
    !job.task.mayEditTests &&
    ((job.task.may_change.length === 0 && lostTests(testBefore, reports.test)) ||
      (suite && lostTests(job.baseTests, reports.suite)));
  return { ...found, failure: lost ? { reason: 'tampered', problem: lost } : undefined };
}

/** A failure that may be chance is not sent to the agent. The clean run decides whose it is. */
async function runTests(
  { job, checkout, signal, round, setupIsPending, earlier }: Subject,
  { suite, flaky }: Options<'tests'>,
): Promise<VerifyResult & Pick<FirstRun, 'excusedTests'>> {
  const checks = checkout.checks(`first-run-${round}`, signal);
  const setup = setupIsPending ? job.setup : undefined;
  let result = await checks.inOrder({ setup, test: job.task.test, suite: suite ? job.suite : undefined });
  const lastRound = earlier.at(-1)?.failure;
  const confirmed = lastRound && checkFailureOf(lastRound);
  const failed = new Set<string>();
  for (let runs = 1; flaky && result.failure?.ofSuite && !result.failure.repeated; runs += 1) {
    const { failure, reports } = result;
    const names = testsIn(failure);
    const isFlaky = isKnownFlaky(failure, flaky);
    if (isFlaky && failure.tests) {
      const excusedTests = [...new Set([...failed, ...names])];
      return { reports: { ...reports, suite: reports[failure.check] }, excusedTests };
    }
    const failsStill = !isFlaky && confirmed?.ofSuite && testsIn(confirmed).some((name) => names.includes(name));
    // Where the task's test is the suite and has no names, a failure most likely means that the work is not done.
    const failsAsBefore = failure.check === 'test' && !isFlaky && !failure.tests;
    if (failsStill || failsAsBefore || runs >= failuresNeeded(failure, flaky, job.baseTests)) return result;
    for (const name of names) failed.add(name);
    checks.note('the suite runs again, in case a test is flaky');
    const again = await checks.inOrder({ [failure.check]: job.suite });
    result = { failure: again.failure, reports: { ...reports, ...again.reports } };
    if (suite && failure.check === 'test') result.reports.suite = again.reports.test;
  }
  return { ...result, excusedTests: [...failed] };
}

/** Measures a clean copy of the work, since the agent's own workspace may say anything. */
async function checkRatchets(subject: Subject, { ratchets, onBase }: Options<'ratchets'>): Promise<FirstRun> {
  const { worker, job, signal, round, work } = subject;
  const label = `first-run-${round}-ratchets`;
  const on = (commit: string, some: RatchetSpec[]): Promise<VerifyResult> =>
    measure(worker, { ...job, does: 'measure', id: `${job.id}-ratchets`, ratchets: some, commit, label }, signal);

  const { failure, readings = {} } = await on(work, ratchets);
  if (failure) return { failure: { reason: 'setup_failed', problem: failure } };
  const { moves, problem } = await holdRatchets(worker.stores, {
    ratchets,
    parent: { commit: job.base, readings: onBase },
    change: { commit: work, readings },
    placed: job.task.given,
    measure: async (commit, some) => (await on(commit, some)).readings ?? {},
  });
  return { ratchets: moves, failure: problem && { reason: 'ratchet', problem } };
}

/** A false citation is corrected once. After that it is only a remark: the work may be good all the same. */
async function checkCitations({ worker, checkout, work, words, mayCorrect, earlier }: Subject): Promise<FirstRun> {
  const citations = await falseCitations(worker.stores, work, words, checkout.sandbox.workspace);
  const wasAsked = earlier.some(({ wordsToCorrect }) => wordsToCorrect !== undefined);
  if (citations.length === 0 || !mayCorrect || wasAsked) return { falseCitations: citations };
  const failure: Failure = { reason: 'review', problem: { kind: 'false_citations', citations } };
  return { falseCitations: citations, wordsToCorrect: words, failure };
}

/** Only a defect that was reproduced fails the work. */
async function checkReview(subject: Subject, { reviewer, refuted, proven }: Options<'review'>): Promise<FirstRun> {
  const { worker, job, checkout, meter, signal, enter, round, work, earlier } = subject;
  enter('review');
  const { review } = await import('../../checks/review/review.ts');
  const found = await review({
    reviewer,
    refuted: [...refuted, ...earlier.flatMap((run) => run.review?.refuted ?? [])],
    proven: [...proven, ...earlier.flatMap((run) => run.review?.proven ?? [])],
    task: job.task,
    stores: worker.stores,
    from: job.start.commit,
    to: work,
    round,
    limits: job.limits,
    meter,
    evidence: checkout.evidence,
    redact: checkout.redact,
    signal,
    say: subject.say,
    atCopy: ({ setup }, use) => inReviewCheckout(subject, setup, use),
  }).catch((error: unknown) => {
    if (!(error instanceof Fault)) throw error;
    throw new Halt({ ...error.outcome, message: `The review failed. ${error.message}`, holdsAll: true });
  });
  return { review: found, failure: found.defect };
}

function inReviewCheckout<T>(
  subject: Subject,
  withSetup: boolean,
  use: (copy: ReviewCheckout) => Promise<T>,
): Promise<T> {
  const { worker, job, signal, work } = subject;
  // A reviewer's command has no network, whatever the checks have.
  const network = job.sandbox.network === 'all' ? 'limited' : job.sandbox.network;
  const confined: AttemptJob = {
    ...job,
    id: `${job.id}-${withSetup ? 'probe' : 'review'}`,
    sandbox: { ...job.sandbox, network },
  };
  return withCheckout(worker, confined, { commit: work }, async (checkout) => {
    const problem = withSetup && (await new Setup(worker, job, checkout, 'clean-run-review', signal).run(work));
    if (problem) throw new Halt({ reason: 'setup_failed', problem });
    return use(checkout);
  });
}
