// The night makes the clean runs that approving all its proposals would take, and lands nothing. An approval only ever
// uses a pass of its own very tree, so a wrong guess here costs time and no more. No agent hears of these runs.

import type { Commit, Dispatcher } from '../../workers/protocol/jobs.ts';
import { CheckRunner } from '../land/check-runner.ts';
import type { Destination } from '../land/destination.ts';
import { goodFor } from '../land/last-pass.ts';
import { MergeQueue } from '../land/merge-queue.ts';
import { workRunsInSetup } from '../land/runs-in-setup.ts';
import { resumePointOf } from '../queue/resume-point.ts';
import { hasTask, type ReadyStatus, type TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { landOf } from './approval.ts';
import { workToLand } from './earlier-work.ts';
import { hiddenFiles } from './given-files.ts';
import { cleanRunOf } from './land-work.ts';
import { openedTestsOf, withOpened } from './opened-tests.ts';

export function awaitingApproval({ project }: RunContext, statuses: readonly TaskStatus[]): ReadyStatus[] {
  return statuses.filter(hasTask).filter((status) => {
    const { state, proposal, task } = status;
    const lands = landOf(task.land ?? project.settings.land, status) === 'direct';
    return state === 'proposed' && lands && (proposal?.waitsFor === 'approval' || proposal?.waitsFor === 'parent');
  });
}

export async function prepareApprovals(run: RunContext, waiting: ReadyStatus[], signal: AbortSignal): Promise<void> {
  const start = await run.target.tip();
  let tip = start;
  let hasBegun = false;
  const imagined: Destination = {
    lastSeen: start.commit,
    tip: async () => tip,
    async advance({ commit, tree }) {
      tip = { commit, tree };
      return { kind: 'landed' };
    },
  };
  // A job's base is public, and fills the cache. So it must never be a commit that has hidden files.
  const dispatcher: Dispatcher = {
    attempt: (job, control) => run.dispatcher.attempt(job, control),
    verify(job, control) {
      if (!hasBegun) run.say('Testing the proposals together, so that approving them takes no time.');
      hasBegun = true;
      return run.dispatcher.verify({ ...job, base: start.commit }, control);
    },
  };
  const context = { ...run, dispatcher, mergeQueue: new MergeQueue({ ...run, dispatcher }, imagined, keeping) };

  // As in the morning, a task has its turn once those that it needs have landed.
  let left = waiting;
  while (!signal.aborted) {
    const ready = left.filter(({ task }) => !left.some(({ id }) => task.needs.includes(id)));
    if (ready.length === 0) return;
    const parent = tip;
    for (const { id } of ready) context.mergeQueue.expect(id);
    const passed = await Promise.all(
      ready.map((status) =>
        passes(context, status, { tip: parent, waiting }, signal)
          .catch(() => false)
          .finally(() => context.mergeQueue.stopExpecting(status.id)),
      ),
    );
    if (passed.includes(false)) return;
    left = left.filter((status) => !ready.includes(status));
  }
}

/** A pass that is older might not last until the morning. */
const keeping = { keeps: true, oldest: goodFor };

async function passes(
  context: RunContext,
  status: ReadyStatus,
  { tip, waiting }: { tip: Commit; waiting: ReadyStatus[] },
  stop: AbortSignal,
): Promise<boolean> {
  const { project, baseline, mergeQueue, run } = context;
  const work = await workToLand(context, status, resumePointOf(status), tip);
  if ('reason' in work) return false;
  // Nobody has approved it yet, so it is not put online beside another task's hidden tests.
  const isBesideHidden = waiting.some((other) => other !== status && other.task.hidden);
  if (isBesideHidden && (await workRunsInSetup(project, work))) return false;
  const task = withOpened(status.task, await openedTestsOf(project, status, work));
  const cancel = new AbortController();
  const attemptId = `${status.proposal?.line.id}/approval-${run}`;
  const checkRunner = new CheckRunner(context, { task, attemptId, signal: AbortSignal.any([stop, cancel.signal]) });
  const hidden = await hiddenFiles(context, task, tip.commit);
  const cleanRun = cleanRunOf(context, checkRunner, { work, hidden, isApproved: true });
  await cleanRun.prepare();
  const result = await mergeQueue.submit({
    cleanRun,
    onCleanRun: () => {},
    beforeLanding: (landing, checked) => baseline.notePassed(landing, checked, false),
  });
  cancel.abort();
  if (result.kind === 'undecided') await Promise.allSettled([result.result]);
  return result.kind === 'landed';
}
