// The end of an attempt whose work has passed its first run: the clean run, the landing, and then mutation.

import { findConcerns } from '../../workers/checks/guards/find-concerns.ts';
import { rawPath } from '../../workers/git/paths.ts';
import { commitTree, type TreeEntry, type Work } from '../../workers/git/trees.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Commit, Phase } from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import { wholeRun } from '../../workers/protocol/test-report.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import type { Change, CleanRunResult } from '../land/clean-run.ts';
import { CleanRun } from '../land/clean-run.ts';
import { mergeQueueFor } from '../land/context.ts';
import type { LandingCommit } from '../land/destination.ts';
import { whoseFailure } from '../land/flaky-or-failed.ts';
import { landChange } from '../land/land-change.ts';
import type { Way } from '../land/proposal-branch.ts';
import { pullRequestText } from '../land/pull-request-text.ts';
import type { Project } from '../project/project.ts';
import { landingMessage } from '../queue/commit-messages.ts';
import { taskBranch } from '../queue/names.ts';
import { isForMerging } from '../queue/proposal.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { editsOfWork } from '../report/test-edits.ts';
import type { RunContext } from '../run/context.ts';
import type { Task } from '../tasks/task.ts';
import { placedPaths, wordsOf } from '../tasks/task-schema.ts';
import { landOf, whyItWaits } from './approval.ts';
import { withCommitsOfPeople } from './commits-of-people.ts';
import { failureToTell } from './failure-to-tell.ts';
import { hasNews } from './follow-proposals.ts';
import { changeOnto } from './given-files.ts';
import { numberConcerns } from './other-changes.ts';
import { type AttemptRecord, fieldsAfterCleanRun } from './record.ts';
import { lookForUntested } from './untested.ts';
import { lintChangesIn } from './weakened-lint.ts';

const passed: Outcome = { reason: 'passed' };

interface AttemptParts {
  record: AttemptRecord;
  checkRunner: CheckRunner;
  /** The task as it stood before this attempt. */
  status: TaskStatus;
  hasAgent: boolean;
  /** It only lands what a person has approved, and has not had its target tested. */
  isApproved: boolean;
  /** The suite has yet to run on this work. */
  isFirstSuiteRun: boolean;
  enter(phase: Phase): void;
  onLanding(landing: LandingCommit): void;
}

export async function landWork(
  context: RunContext,
  parts: AttemptParts,
  work: Work,
  hidden: TreeEntry[],
): Promise<Outcome> {
  const { project, queue, baseline } = context;
  const { record, checkRunner, status, enter } = parts;
  const { task, signal } = checkRunner;
  const { way, waiting } = await wayOf(context, parts, work, hidden);

  const suspects = status.current.flatMap(({ facts }) => facts?.intermittent ?? []);
  const withoutHidden = async (parent: string): Promise<string> =>
    parent === work.base && !task.draft
      ? work.commit
      : commitTree(
          project.stores.private,
          (await changeOnto(context, { task, work, hidden }, parent)).tree,
          parent,
          'The change',
        );
  const { isApproved } = parts;
  const failedTests = record.fields.intermittent;
  const cleanRun = cleanRunOf(context, checkRunner, { work, hidden, failedTests, suspects, isApproved });
  const faultOfTarget = isApproved ? (tip: Commit) => baseline.fault(tip, checkRunner) : undefined;
  if (way !== 'direct') context.mergeQueue.stopExpecting(task.id);
  const { pullRequest, proposal: offered = pullRequest } = status;
  const mergeQueue = mergeQueueFor(context, way, {
    name: taskBranch(task.id),
    stackOn: status.stackOn,
    lookAgain:
      offered &&
      (async () => {
        await queue.history.readBranches(task.id);
        const isOvertaken = isForMerging(offered) && (await hasNews(project, queue, offered, signal));
        if (isOvertaken) throw new Halt({ reason: 'task_changed', how: 'branch' });
      }),
    withHistory: pullRequest && ((landing) => withCommitsOfPeople(context, pullRequest, landing)),
    describe: ({ commit, parent }) =>
      pullRequestText(task, record.line(passed, { base: parent, commit }), status.attempts),
    signal,
  });
  const branchNow = (): string => JSON.stringify(queue.history.branches.get(status.proposal?.branch ?? ''));
  const branchBefore = branchNow();
  const result = await landChange(mergeQueue, baseline, {
    cleanRun,
    faultOfTarget,
    onCleanRun: () => {
      enter('clean_run');
      record.note({ batch: undefined });
    },
    onLanding: way === 'direct' ? parts.onLanding : undefined,
    beforeLanding: async (landing, checked) => {
      if (!checked.isEarlier) baseline.notePassed(landing, checked, way === 'direct');
      beforeLanding(context, parts, { checked, flaky: [...cleanRun.failedTests] });
      if (way !== 'direct' && branchNow() !== branchBefore) throw new Halt({ reason: 'task_changed', how: 'branch' });
      if (way !== 'direct') return;
      const line = record.line(passed, { base: landing.parent, commit: landing.commit });
      project.logs.addToJournal({ event: 'landing', line });
      await project.share?.();
      // An answer that is given from here on finds that line, and says that it came too late.
      haltIfChanged(context, task);
    },
  });

  switch (result.kind) {
    case 'landed':
    case 'proposed': {
      const { landing } = result;
      const { url, head = landing.commit } = result.kind === 'proposed' ? result : {};
      // A change that waits for approval is kept without the hidden files.
      const commit = waiting ? await withoutHidden(landing.parent) : head;
      record.note({ base: landing.parent, commit, url });
      const offer: Outcome = { reason: url ? 'pull_request' : 'branch', url, buildsOn: status.stackOn?.task };
      if (url) {
        // People can act on it from now on, so a kill must not make it unknown.
        project.logs.addToJournal({ event: 'judged', line: record.line(offer) });
        await project.share?.().catch(() => {});
      }
      await mutate(project, parts, landing);
      return result.kind === 'landed' ? passed : (waiting ?? offer);
    }
    case 'in_the_way':
      return { reason: 'checkout_in_the_way', obstacle: result.why };
    case 'empty':
      return { reason: 'test_already_passes', branch: project.branch };
    case 'conflict':
      return { reason: 'conflict', problem: { kind: 'merge_conflict', paths: result.paths } };
    case 'fault':
      return result.fault;
    case 'failed': {
      record.note({ ratchets: result.ratchets ?? record.fields.ratchets });
      if (result.failure.reason === 'flaky_change') {
        record.note({ intermittent: [...cleanRun.suspects] });
        return result.failure;
      }
      const fault = await faultOfTarget?.(result.tip);
      if (fault) return fault;
      // A proposal has passed all its checks once, so this is no agent's failure.
      if (status.proposal && record.fields.rounds === 0)
        return { ...result.failure, reason: 'conflict', cleanRun: { hiddenFiles: cleanRun.hasHiddenFiles } };
      const failure = await failureToTell(cleanRun, result, parts.isFirstSuiteRun, withoutHidden);
      const outcome = await whoseFailure({ failure, tip: result.tip }, cleanRun, baseline);
      // It was cut off before its agent could hear of this.
      const lostItsRepair = outcome === failure && !parts.hasAgent && failure.reason === 'suite_failed';
      return lostItsRepair ? { ...failure, reason: 'conflict' } : outcome;
    }
  }
}

export function cleanRunOf(
  context: RunContext,
  checkRunner: CheckRunner,
  change: Omit<Change, 'onto' | 'message'>,
): CleanRun {
  const { task, attemptId } = checkRunner;
  return new CleanRun(context, checkRunner, {
    ...change,
    onto: (parent) => changeOnto(context, { task, ...change }, parent),
    message: landingMessage(task, attemptId, context.project.settings.commit?.subject),
  });
}

function haltIfChanged({ queue }: RunContext, task: Task): void {
  const changed = queue.changeTo(task);
  if (changed) throw new Halt(changed);
}

async function wayOf(
  context: RunContext,
  { record, checkRunner, status }: AttemptParts,
  work: Work,
  hidden: TreeEntry[],
): Promise<{ way: Way; waiting?: Outcome }> {
  const { task } = checkRunner;
  const { stores, settings } = context.project;
  const { rounds, tests_by: testsBy, left_out: leftOut = [], opened_tests: openedTests } = record.fields;
  const { concerns, remarks } = await findConcerns(stores.private, work, {
    words: wordsOf(task),
    // Without the opened tests, which the user did not ask for.
    mayChange: status.task?.may_change ?? [],
    placed: placedPaths(task),
    hidden: hidden.filter(({ path }) => !task.given.some(({ to }) => rawPath(to) === path)),
    testFiles: settings.test_files,
    lint: await lintChangesIn(context, checkRunner, work),
    leftOut,
  });
  // The writer may have drafted anew since the change was approved.
  const isApproved = status.approval !== undefined && rounds === 0 && task.draft?.approved !== false;
  const land = isApproved && status.approval === 'merge' ? 'direct' : landOf(task.land ?? settings.land, status);
  const change = { id: task.id, landsAtOnce: land === 'direct', isRebuild: rounds === 0 };
  concerns.push(...(await numberConcerns(context, work, change)));
  const edits = await editsOfWork(context.project, task, work, openedTests);
  record.note({
    test_edits: edits.length > 0 ? edits : undefined,
    concerns: concerns.length > 0 ? concerns : undefined,
    placed: placedPaths(task),
    parent: status.stackOn?.task,
  });
  addRemarks(record, remarks);
  const wasWaiting = status.rebuild !== undefined && status.proposal?.waitsFor === 'approval';
  const waiting = whyItWaits({
    task,
    land,
    isApproved,
    wasWaiting,
    testsBy,
    concerns,
    openedTests,
    stackOn: status.stackOn,
  });
  return { way: waiting ? 'approval' : land, waiting };
}

function beforeLanding(
  context: RunContext,
  { record, checkRunner: { task }, enter }: AttemptParts,
  { checked, flaky }: { checked: CleanRunResult; flaky: string[] },
): void {
  const { project, baseline } = context;
  baseline.record.noteFlaked(
    flaky.filter((name) => !baseline.record.isFlaky(name) && (name !== wholeRun || !checked.tests)),
  );
  haltIfChanged(context, task);
  enter('land');
  record.note(fieldsAfterCleanRun(record.fields, project.settings, task, checked, flaky));
}

/** Work that only had to land has been through it, and so have new tests. */
async function mutate(
  project: Project,
  { record, checkRunner, enter }: AttemptParts,
  landing: LandingCommit,
): Promise<void> {
  if (!project.settings.mutation || record.fields.untested) return;
  enter('mutation');
  const { untested, remarks } = await lookForUntested(project, checkRunner, landing);
  record.note({ untested });
  addRemarks(record, remarks);
}

function addRemarks(record: AttemptRecord, remarks: string[]): void {
  if (remarks.length > 0) record.note({ remarks: [...new Set([...(record.fields.remarks ?? []), ...remarks])] });
}
