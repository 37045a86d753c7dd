// A task with steps is one attempt of several jobs. Each step that passes becomes a commit on the task's branch, from
// which a later attempt can go on.
import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween, commitTree, overlay, type Work } from '../../workers/git/trees.ts';
import { fenced, paragraphs } from '../../workers/lib/markdown.ts';
import type { AttemptJob } from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Project } from '../project/project.ts';
import { stepJobId } from '../queue/names.ts';
import type { ResumePoint } from '../queue/resume-point.ts';
import { readStep, stepMessage } from '../queue/step-commits.ts';
import type { ReadyStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { stepKeys } from '../tasks/revision.ts';
import type { Task } from '../tasks/task.ts';
import type { AttemptJobs } from './attempt-jobs.ts';
import { startingPoint } from './job.ts';
import type { PromptScope } from './prompt.ts';
import { commitAfter, fetchWork, putOnBranch } from './task-branch.ts';

/** The last finished step: its commit, and the work of all steps up to it. */
interface FinishedStep {
  commit: string;
  work: Work;
}

/** The steps that are left, and then the usual job, in which the agent fixes whatever still fails. */
export async function takeSteps(
  context: RunContext,
  status: ReadyStatus,
  earlier: ResumePoint,
  runner: AttemptJobs,
): Promise<Work | Outcome> {
  const { project, queue, dispatcher } = context;
  const { task } = status;
  const total = task.steps.length;
  let { done, last, resume } = await firstStepToTake(project, status, earlier);
  const { id, attempt } = runner.checkpoint({ steps: { done, total, commit: last?.commit } });
  if (done === 0) {
    const job = { ...(await runner.job({})), id: stepJobId(id, 0), agent: undefined };
    const { outcome } = await dispatcher.attempt(job, { signal: runner.signal });
    if (outcome) return outcome;
  }

  let lastWords: string | undefined;
  for (;;) {
    context.tell({ kind: 'step', task: task.id, attempt, done, total });
    const job = forStep(await runner.job(resume, scopeOf(task, done, project.settings.suite, lastWords)), task, done);
    if (done === total) return runner.run(job, resume, true);
    const before = last && (await startingPoint(context, task, runner.tip, { ...last.work, state: 'unfinished' }));
    const work = await runner.run({ ...job, buildsOn: before?.carried }, resume, false);
    if ('reason' in work) return inStep(task, done, work);

    done += 1;
    const commit = await commitAfter(project.stores, last?.commit, work, stepMessage(task, done, work.base));
    project.stores.keepWork(id, work.commit);
    const line = runner.checkpoint({ steps: { done, total, commit }, checks: undefined, credit: undefined });
    project.stores.dropWork(job.id);
    lastWords = line.report ?? undefined;
    await putOnBranch(project, queue.history, line, commit);
    // The steps to come may take hours, and could not land.
    const changed = queue.changeTo(task);
    if (changed) return changed;
    last = { commit, work };
    resume = { work: { ...work, state: done < total ? 'unfinished' : 'finished' } };
  }
}

/** The job for what follows `done` steps. A step is held to its own test and the guards alone. */
function forStep(job: AttemptJob, task: Task, done: number): AttemptJob {
  // Between steps anything may fail, and the agent should not have to find out what.
  const listFailures = job.carried !== undefined && job.carried.state !== 'finished';
  const variables = { ...job.variables, NIGHTJAR_STEP: String(done + 1) };
  const step = task.steps[done];
  if (!step) return { ...job, variables, before: { ...job.before, listFailures } };
  return {
    ...job,
    id: stepJobId(job.id, done + 1),
    attemptId: `${job.attemptId}/step-${done + 1}`,
    task: { ...job.task, spec: `${step.spec}\n${task.spec}`, test: step.test, testName: "the step's test" },
    variables,
    repeat: undefined,
    before: { testMustFail: false, listFailures },
    checks: [
      ...job.checks.filter(({ check }) => check === 'guards'),
      { check: 'tests', suite: false },
      { check: 'citations' },
    ],
    scoreSuite: false,
  };
}

export function inStep({ steps }: Task, done: number, outcome: Outcome): Outcome {
  return { ...outcome, step: { number: done + 1, of: steps.length } };
}

function scopeOf({ steps, test }: Task, done: number, suite: string, lastWords?: string): PromptScope {
  const mark = (at: number): string => (at < done ? 'done' : at === done ? 'yours, now' : 'later');
  const step = steps[done];
  const isLast = done === steps.length - 1;
  const plan = paragraphs(
    '# The plan',
    step
      ? `The task is done in ${steps.length} steps. Do step ${done + 1}${isLast ? ', the last' : ', and leave the later ones'}.`
      : 'All its steps are done. Finish the task: fix what still fails, and clear away what only the steps needed.',
    ...steps.flatMap((each, at) => [`## Step ${at + 1} (${mark(at)})`, each.spec, each.test && fenced(each.test)]),
    lastWords && `## What the agent of step ${done} said\n\n${fenced(lastWords)}`,
  );
  const atEnd = [test, suite].filter((command) => command && command !== step?.test);
  const later =
    atEnd.length > 0 &&
    `${isLast ? 'So must this' : 'Only after the last step must this pass too'}:\n\n${fenced(atEnd.join('\n'))}`;
  return {
    plan: plan.trimEnd(),
    mustPass: step && paragraphs(step.test ? fenced(step.test) : 'This step has no test of its own.', later).trimEnd(),
  };
}

/** Goes on from the work that this revision has left, or else from the last step that still stands. */
async function firstStepToTake(
  project: Project,
  status: ReadyStatus,
  { work, lastFailure }: ResumePoint,
): Promise<{ done: number; last?: FinishedStep; resume: ResumePoint }> {
  const onBranch = await lastOnBranch(project, status);
  const left = work?.source?.steps;
  const stands = left && (await stillStands(project, status.task, left));
  const goesOn = stands && left.done >= (onBranch?.done ?? 0);
  const { done = 0, commit } = (goesOn ? left : onBranch) ?? {};
  const last = commit ? await stepAt(project, status.task, commit) : undefined;
  // Work from before the plan, or from before it was changed, may hold a reply's changes or a person's.
  const from = status.task.stepsBy && work && !stands ? work : last?.work;
  return {
    done,
    last,
    resume: {
      work: goesOn ? work : from && { ...from, state: 'unfinished' },
      // What went wrong in an earlier step has been overcome.
      lastFailure: lastFailure?.steps?.done === done ? lastFailure : undefined,
    },
  };
}

/** The user's steps change only with the revision. An agent's may change after a reply. */
async function stillStands(
  project: Project,
  task: Task,
  { done, commit }: NonNullable<AttemptLine['steps']>,
): Promise<boolean> {
  if (!task.stepsBy || !commit) return done <= task.steps.length;
  if (!(await fetchWork(project, { commit }))) return false;
  const step = readStep(await project.stores.private.text(['cat-file', 'commit', commit]));
  return step !== undefined && step.key === stepKeys(task)[done - 1];
}

/** The latest commit on the task's branch of a step that, with those before it, still reads as it did. */
async function lastOnBranch(
  project: Project,
  { task, kept }: ReadyStatus,
): Promise<{ done: number; commit: string } | undefined> {
  if (!kept) return undefined;
  const log = ['log', '--first-parent', '--no-show-signature', '-z', '--format=%H%n%B'];
  const records = await project.git.text([...log, `refs/heads/${kept}`, `^${project.targetRef}`, '--']);
  const keys = stepKeys(task);
  for (const record of records.split('\0')) {
    const [commit = ''] = record.split('\n', 1);
    const done = keys.indexOf(readStep(record)?.key ?? '') + 1;
    if (done > 0 && (await fetchWork(project, { commit }))) return { done, commit };
  }
  return undefined;
}

/** A file that the task gave then, and gives no more, is no part of the work: it may have been withdrawn or hidden. */
async function stepAt(project: Project, task: Task, commit: string): Promise<FinishedStep | undefined> {
  const { stores } = project;
  const step =
    (await fetchWork(project, { commit })) && readStep(await stores.private.text(['cat-file', 'commit', commit]));
  if (!step) return undefined;
  const { base } = step;
  const withdrawn = step.given.filter((path) => !task.given.some(({ to }) => to === path));
  if (withdrawn.length === 0) return { commit, work: { base, commit } };
  const taken = (await changesBetween(stores.private, base, commit))
    .filter(({ path }) => withdrawn.includes(readablePath(path)))
    .map(({ path, before }) => ({ path, ...before }));
  const tree = await overlay(stores, commit, taken);
  return { commit, work: { base, commit: await commitTree(stores.private, tree, base, `Steps of ${task.id}`) } };
}
