// The words for every outcome, as the log, the email and an agent's prompt get them. Nothing reads them back.

import { firstFew, formatDuration, oneLine } from '../lib/text.ts';
import { describeDraftFlaw, describeEmptyCovers } from './draft-text.ts';
import type { Failure, LimitReached, Outcome } from './outcomes.ts';
import type { Check, CheckFailure, CommandEnd, FilterObstacle, LostTests, Problem } from './problems.ts';
import { wholeRun } from './test-report.ts';

export function describeOutcome(outcome: Outcome): string {
  const { step } = outcome;
  return `${step ? `In step ${step.number} of ${step.of}: ` : ''}${sentenceFor(outcome)}`;
}

export function describeEditedTests(paths: string[]): string {
  return `The change edits existing tests: ${oneLine(firstFew(paths, pathsNamed), 500)}.`;
}

function sentenceFor(outcome: Outcome): string {
  if ('message' in outcome) return outcome.message;
  if ('workGone' in outcome) return 'The work of its last attempt is gone, so it starts afresh.';
  switch (outcome.reason) {
    case 'passed':
      return 'It passed its checks in a clean checkout.';
    case 'unapproved':
      if ('editedTests' in outcome)
        return `${describeEditedTests(outcome.editedTests)} It passed, and waits for your approval.`;
      return {
        tests: 'It passed, but an agent wrote its tests, so it waits for your approval.',
        chore: 'It passed the suite, but nothing shows that the chore is done, so it waits for your approval.',
        reply: 'It passed after your reply, and waits for your approval.',
        earlier: 'It passed again, and still waits for your approval.',
        needs: `It passed, and lands once ${outcome.buildsOn} has.`,
      }[outcome.what];
    case 'suspicious':
      return `${outcome.signs.join(' ')} It passed its checks, but waits for your approval.`;
    case 'covers_nothing':
      return describeEmptyCovers(outcome.globs);
    case 'questions':
      return `The test writer asks: ${outcome.questions.join(' ')}`;
    case 'test_disputed':
      return `The agent holds a drafted test to be wrong: ${outcome.words}`;
    case 'branch':
    case 'pull_request': {
      const where = outcome.url ? `at ${outcome.url}` : 'on its branch.';
      return `It passed, and waits for you ${where}${outcome.buildsOn ? ` It builds on ${outcome.buildsOn}.` : ''}`;
    }
    case 'checkout_in_the_way':
      return `It passed, but ${outcome.obstacle}. The next run tries again.`;
    case 'timeout':
    case 'budget':
      return `${describeLimit(outcome.reached)} ${describeFailure(outcome.failure)}`;
    case 'gave_up':
      return `${outcome.blocked ? 'The provider blocked this task, so it is not retried' : 'The agent gave up'}: ${outcome.words}`;
    case 'test_already_passes':
      if (outcome.runs) return `Its test passed ${outcome.runs} times in a row before any change. Raise \`repeat\`.`;
      return outcome.branch
        ? `${outcome.branch} already has all of its change.`
        : 'Its test passes before any change. Make the test fail first, or set test_may_pass: true.';
    case 'test_cannot_run':
      return 'filled' in outcome
        ? `Before any change, its test wrote ${megabytes(outcome.filled)} and nearly filled the disk.`
        : `Its test needs ${outcome.program}, which is not on the sandbox's PATH.`;
    case 'test_hangs':
      return `Before any change, ${describeCheck(outcome.check)}. No agent was called.`;
    case 'hidden_exposed':
      return describeExposure(outcome);
    case 'hidden_not_run':
      return `The checks go the same way without the hidden ${firstFew(outcome.paths, pathsNamed)}, so nothing shows that it runs. Give \`hidden.test\` a command that runs it, or make it a given file.`;
    case 'given_conflicts':
      return `Your ${outcome.paths.join(', ')} conflicts with what ${outcome.branch} has that your checkout lacks. Bring the file up to date.`;
    case 'given_lfs':
      return `Your ${outcome.paths.join(', ')} belongs in Git LFS, which is not set up here. Run \`git lfs install\`.`;
    case 'given_lint':
      return `The change passed its tests, but ${describeCheck(outcome.check)} for what came with the task: ${firstFew(outcome.paths, pathsNamed)}.`;
    case 'given_secret':
      if (outcome.namedBy)
        return `${outcome.namedBy} is committed, and would publish your ${outcome.path}, which git ignores. If you want that, move the file into the tasks folder.`;
      return `Your ${outcome.path} holds secrets and git ignores it, but a task's files land. List it under sandbox.copy instead.`;
    case 'branch_taken':
      return `${outcome.branch} on ${outcome.remote} has someone else's commits. Delete or rename it.`;
    case 'base_red':
    case 'setup': {
      const where = outcome.commit ? `On the target branch (${outcome.commit.slice(0, 7)})` : 'Before the agent began';
      const later = outcome.recovered ? ' It has passed since, so the task is tried again.' : '';
      return `${where}, ${describeProblem(outcome.problem)}.${later}`;
    }
    case 'task_changed': {
      if ('plan' in outcome)
        return `The agent found it too large for one go, and planned ${outcome.plan.length} steps.`;
      if (outcome.how === 'tests')
        return 'Its drafted tests conflict with what has landed since. The writer carries them over, and they need a new approval.';
      if (outcome.how === 'lint')
        return 'Now that the code is there, its drafted tests fail lint. The writer mends them, and the work is kept.';
      if (outcome.how === 'branch') return 'Its branch was changed or checked out while this attempt ran.';
      const what = {
        merged: 'merged by someone else',
        closed: 'closed',
        held: 'put on hold',
        edited: 'edited or removed',
        replied: 'replied to',
      };
      return `The task was ${what[outcome.how]} while this attempt ran.`;
    }
    case 'other_candidate':
      return `It passed its first run, but attempt ${outcome.attempt} (${outcome.agent}) was better.`;
    default:
      return describeFailure(outcome);
  }
}

function describeExposure({ path, isTaskFile, how, branch }: Extract<Outcome, { reason: 'hidden_exposed' }>): string {
  const why = {
    mounted: `${isTaskFile ? 'that file' : 'it'} lies under sandbox.mounts`,
    copied: 'sandbox.copy takes it in',
    committed: isTaskFile ? 'that file is committed' : `its contents are in the history of ${branch}`,
    given: 'a task has it as a given file',
  };
  const what = isTaskFile ? `the hidden test in ${path}` : path;
  return `An agent could read ${what}, as ${why[how]}. Change or move it, or make it a given file.`;
}

export function describeLimit({ limit, value = 0, used }: LimitReached): string {
  switch (limit) {
    case 'agent_time':
      return `The agent ran past limits.agent_time (${formatDuration(value)}).`;
    case 'idle_time':
      return `The agent was silent for limits.idle_time (${formatDuration(value)}).`;
    case 'attempt_tokens':
      return `The agent used ${used} tokens, and limits.attempt_tokens is ${value}.`;
    case 'attempt_cost':
      return used === undefined
        ? `The agent reached limits.attempt_cost ($${value}).`
        : `The agent spent $${used.toFixed(2)}, and limits.attempt_cost is $${value}.`;
    case 'context':
      return "The conversation does not fit in the model's context window.";
  }
}

function describeFailure(failure: Failure): string {
  const clause = `${leadFor(failure)}${describeProblem(failure.problem)}`;
  const sentence = `${clause.charAt(0).toUpperCase()}${clause.slice(1)}${/[.!?]$/.test(clause) ? '' : '.'}`;
  const lacked =
    failure.ignored &&
    `A clean checkout lacks what git ignores, and the agent wrote ${firstFew(failure.ignored, pathsNamed)}.`;
  return [failure.crash, sentence, lacked].filter(Boolean).join(' ');
}

/** Says where the problem came up, unless that is plain from the problem. */
function leadFor({ reason, problem, cleanRun }: Failure): string {
  if (cleanRun?.firstSuiteRun && problem.kind === 'check' && problem.check === 'suite')
    return "after the agent's change, in a clean checkout ";
  if (cleanRun && reason === 'conflict')
    return 'the change has passed before, but together with what has changed since, ';
  if (cleanRun) {
    // The suite or the task's test picks up hidden files too, and then the checkout is not what differs.
    const hidden = reason === 'clean_run_failed' && cleanRun.hiddenFiles ? ', with its hidden files,' : '';
    const lost = problem.kind === 'lost_tests' ? 'tests went missing: ' : '';
    return `the change passed in the agent's workspace, but in a clean checkout${hidden} ${lost}`;
  }
  if (reason === 'no_good_test') return "the test writer's draft was refused: ";
  if (reason === 'setup_failed') return 'in a clean checkout ';
  return problem.kind === 'check' || reason === 'ratchet' ? "after the agent's change, " : '';
}

const pathsNamed = 5;

/** A clause, as in "the suite exited with 1". */
export function describeProblem(problem: Problem): string {
  switch (problem.kind) {
    case 'check':
      return describeCheck(problem);
    case 'lost_tests':
      return describeLostTests(problem);
    case 'flaky_change': {
      const what = problem.tests.includes(wholeRun) ? 'the checks' : describeTests(problem.tests);
      return `the change makes ${what} fail now and then: ${problem.failures} of ${problem.failures + problem.passes} runs failed with it, and none without it`;
    }
    case 'disk_filled':
      return `the attempt wrote ${megabytes(problem.bytes)} and nearly filled the disk, so it was stopped and its largest files were deleted: ${problem.paths.join(', ')}`;
    case 'no_changes':
      return 'the agent changed nothing, or only files that git ignores';
    case 'not_only_tests':
      return `only tests may be added or edited, and the change also touches ${firstFew(problem.paths, pathsNamed)}`;
    case 'bad_draft':
      return describeDraftFlaw(problem);
    case 'writer_gave_up':
      return `it gave up, saying: ${problem.words}`;
    case 'weak_tests':
      return problem.planted === 0
        ? 'no fault could be planted in the files under `covers`, so nothing shows that the new tests are of use'
        : `the new tests catch no fault that the old ones miss. Faults planted in the code: ${problem.planted}. Missed by the new tests: ${problem.missed}`;
    case 'guard':
      return describeGuard(problem);
    case 'filter':
      return `${firstFew(problem.paths, pathsNamed)} cannot land: ${describeFilterObstacle(problem.filter, problem.obstacle)}`;
    case 'base_tests':
      return `with ${problem.failure.tests && problem.paths.length > 1 ? 'the existing tests' : firstFew(problem.paths, pathsNamed)} as on the target branch, ${describeCheck(problem.failure)}. Only a task that lists a test under may_change may alter what it checks`;
    case 'ratchet_script':
      return `the change alters ${problem.script}, which the ratchet ${problem.ratchet} may run. Only a task that lists the file under may_change may do that`;
    case 'ratchet_broken':
      return `the ratchet ${problem.ratchet} ${problem.error}`;
    case 'ratchet_rose':
      return problem.rises
        .map(({ ratchet, base, change }) => `the ratchet ${ratchet} rose from ${base} to ${change}`)
        .join(', and ');
    case 'false_citations':
      return `${describeCitations(problem.citations)} The checks passed. Look again, and say what you really changed`;
    case 'defects': {
      const what = problem.count === 1 ? 'a defect' : `${problem.count} defects, the first`;
      return `the review reproduced ${what} at ${problem.path}:${problem.line}: ${problem.claim}`;
    }
    case 'merge_conflict':
      return `it conflicts with what has landed since, in ${problem.paths.join(', ')}`;
    case 'conflict_markers':
      return `conflict markers are still in ${problem.paths.join(', ')}`;
  }
}

/** A clause. */
export function describeFilterObstacle(filter: string, obstacle: FilterObstacle): string {
  switch (obstacle) {
    case 'not_configured':
      return `the git filter ${filter} is not set up in this repository's git configuration`;
    case 'in_repository':
      return `the git filter ${filter} runs a file of the checkout, which an agent could change, so nightjar does not run it`;
    case 'encrypted':
      return `the git filter ${filter} encrypts files, and only those listed under sandbox.decrypt may be read or written`;
    case 'failed':
      return `the git filter ${filter} failed`;
    case 'reassigned':
      return `a change may not alter which files go through the git filter ${filter}`;
  }
}

export function describeCitations(citations: string[]): string {
  return `The agent's closing words cite what is not in the code: ${citations.join(', ')}.`;
}

const checkNames: Record<Check, string> = {
  setup: 'setup',
  test: "the task's test",
  hidden: 'the hidden test',
  suite: 'the suite',
  lint: 'the lint command',
};

const commandShown = 100;

const whyUnexcused =
  '. known_failures excuses a test only where its runner is seen to go on to the end and fail on nothing else. Have `suite` call the runner by its usual name, with no setting that stops at a failure';

function describeCheck(failure: CheckFailure): string {
  const { check, name = checkNames[check], end, tests, cachedSetup, repeated, unexcused } = failure;
  // A hidden test's name is as hidden as its text.
  const failed = tests && check !== 'hidden' ? ` (${describeTests(tests)} failed)` : '';
  const when = repeated ? ` in run ${repeated.run} of ${repeated.of}` : '';
  const cached = cachedSetup ? ", with setup's output taken from the cache" : '';
  const which = failure.command ? ` \`${oneLine(failure.command, commandShown)}\`` : '';
  return `${name}${which} ${describeEnd(end)}${when}${failed}${cached}${unexcused ? whyUnexcused : ''}`;
}

function describeTests(names: string[]): string {
  return firstFew(
    names.map((name) => JSON.stringify(name)),
    testsNamed,
  );
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6)} MB`;
}

/** Completes "The suite …" or "The ratchet …". */
export function describeEnd(end: CommandEnd): string {
  switch (end.kind) {
    case 'exit':
      return `exited with ${end.code}`;
    case 'timeout':
      return end.usual === undefined
        ? `ran past limits.check_time (${formatDuration(end.limit)})`
        : `was stopped after ${formatDuration(end.limit)}, since the project's checks take about ${formatDuration(Math.ceil(end.usual / 1000) * 1000)} (a task's own limits.check_time allows more)`;
    case 'unfinished':
      return 'exited with 0 before its runner had finished';
    case 'rewrote':
      return 'passed only by rewriting files of the change, and so needs its edits in them';
    case 'no_tests':
      return 'exited with 0 but ran no test (a file that declares no test case counts as none)';
  }
}

const testsNamed = 3;

function describeLostTests({ how, before, after, moreSkipped, names }: LostTests): string {
  const tests = (count: number): string => (count === 1 ? '1 test' : `${count} tests`);
  const examples = describeTests(names);
  switch (how) {
    case 'no_results':
      return before > 0
        ? `${tests(before)} ran before this change, and now the output shows no test results`
        : 'the test runner reported its results before this change, and now it does not';
    case 'stopped_early':
      return `the test run now stops before the runner has reported all its results, after ${tests(after)}`;
    case 'skipped':
      return `tests that ran before this change are now skipped: ${examples}`;
    case 'fewer': {
      const skips = moreSkipped > 0 ? `, with ${moreSkipped} more skipped` : '';
      const missing = examples && `. No longer run: ${examples}`;
      return `${tests(before)} ran before this change, and ${after || 'none'} ran after it${skips}${missing}`;
    }
  }
}

function describeGuard({ guard, found, count, limit = 0 }: Extract<Problem, { kind: 'guard' }>): string {
  const what = count > 1 ? `${found[0]} and ${count - 1} more` : found[0];
  switch (guard) {
    case 'protected':
      return `the change touches protected paths, which must be left as they were: ${what}. Only a task that lists them under may_change may change them`;
    case 'build_output':
      return `the change adds build or install output, which must be deleted or ignored by git: ${what}`;
    case 'many_files':
      return `the change adds ${count} files, and must be cut down to ${limit} at most`;
    case 'large_file':
      return `the change adds over ${limit / 1e6} MB to one file, which must be removed or cut down: ${what}`;
    case 'large_change':
      return `the change adds over ${limit / 1e6} MB in all, and must be cut down. Its largest files are ${what}`;
    case 'filter':
      return `the change alters which files go through a git filter. Leave the lines about \`filter\` as they were in ${what}`;
    case 'secret':
      return `the change adds what looks like a secret, which must be taken out: ${what}`;
  }
}
