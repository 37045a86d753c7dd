// A task with steps is one attempt of several jobs. Each step that passes becomes a commit on the task's branch.
import type { Work } from '../../workers/git/trees.ts';
import type { AttemptJob } from '../../workers/protocol/jobs.ts';
import type { Ending } from '../../workers/protocol/outcomes.ts';
import { unknownSpend } from '../../workers/protocol/spend.ts';
import { stepMessage } from '../queue/commit-messages.ts';
import { stepJobId } from '../queue/names.ts';
import type { ReadyStatus } from '../queue/task-status.ts';
import { stepKeys } from '../tasks/revision.ts';
import type { Task } from '../tasks/task.ts';
import { resume } from './finished-steps.ts';
import type { Inheritance } from './resume-point.ts';
import { startingPoint } from './starting-point.ts';
import { jobFor, runJob, type Stint } from './stint.ts';
import { commitAfter, putOnBranch } from './task-branch.ts';
import { taskChanged } from './task-changed.ts';

/** What a job takes over from the steps before it. */
type SoFar = Pick<NonNullable<AttemptJob['plan']>, 'spent' | 'from'>;

/** The steps that are left, and then the usual job, in which the agent has only what is still red to mend. */
export async function takeSteps(stint: Stint, status: ReadyStatus, earlier: Inheritance): Promise<Work | Ending> {
  const { context, record, checkRunner, tip } = stint;
  const { task } = status;
  const total = task.steps.length;
  let { done, last, inherited } = await resume(context.project, status, earlier);
  record.note({ steps: { done, total, commit: last?.commit } });
  context.project.logs.addToJournal({ event: 'started', line: record.line() });
  if (done === 0) {
    const job = { ...(await jobFor(stint, {})), id: stepJobId(record.identity.id, 0), beforeOnly: true };
    const { ending } = await context.dispatcher.attempt(job, { signal: checkRunner.signal });
    if (ending) return ending;
  }

  for (;;) {
    context.tell({ kind: 'step', task: task.id, attempt: record.identity.attempt, done, total });
    const { tokens, cost } = record.facts;
    const earlierSteps = last && done < total ? ({ ...last.work, state: 'unfinished' } as const) : undefined;
    const from = earlierSteps && (await startingPoint(context, task, tip, { work: earlierSteps })).carried;
    const job = planned(await jobFor(stint, inherited), task, done, { spent: { tokens, cost }, from });
    const work = await runJob(stint, job, inherited);
    if (done === total) return work;
    if ('outcome' in work) return inStep({ steps: task.steps, done }, work);

    done += 1;
    last = { commit: await keepStep(stint, task, work, { done, after: last?.commit }), work };
    // The steps to come may take hours, and could not land.
    const changed = taskChanged(context.queue, task);
    if (changed) return changed;
    inherited = { work: { ...work, state: done < total ? 'unfinished' : 'finished' } };
    stint.onProgress({ phase: 'before' });
  }
}

/** The job for what follows `done` steps. A step is judged by its own test and the guards alone. */
export function planned(job: AttemptJob, task: Task, done: number, sofar: SoFar = { spent: unknownSpend }): AttemptJob {
  const plan = { steps: task.steps, done, test: task.test, ...sofar };
  const step = task.steps[done];
  if (!step) return { ...job, plan };
  return {
    ...job,
    plan,
    id: stepJobId(job.id, done + 1),
    attemptId: `${job.attemptId}/step-${done + 1}`,
    task: { ...job.task, test: step.test, test_may_pass: true },
    workspace_suite: false,
    review: undefined,
  };
}

export function inStep({ steps, done }: Pick<Task, 'steps'> & { done: number }, end: Ending): Ending {
  return { ...end, detail: `In step ${done + 1} of ${steps.length}: ${end.detail}` };
}

async function keepStep(
  { context, record }: Stint,
  task: Task,
  work: Work,
  { done, after }: { done: number; after?: string },
): Promise<string> {
  const { project, queue } = context;
  const { id } = record.identity;
  const message = stepMessage(task, done, { key: stepKeys(task)[done - 1] ?? '', base: work.base });
  const commit = await commitAfter(project.stores, after, work, message);
  project.stores.keepWork(id, work.commit);
  record.note({ steps: { done, total: task.steps.length, commit }, checks: undefined, credit: undefined });
  // With no commit in this line, recovery takes the latest work that it finds.
  project.logs.addToJournal({ event: 'started', line: record.line(undefined, { commit: null }) });
  project.stores.dropWork(stepJobId(id, done));
  await putOnBranch(project, queue.history, record.line(), commit);
  return commit;
}
