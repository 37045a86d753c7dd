// All that a worker is told. Nothing of the hidden tests is in it.

import { takenSince } from '../../workers/checks/numbered-files.ts';
import { commitTree, mergeWork, overlay, unresolvedFiles } from '../../workers/git/trees.ts';
import type { AttemptJob, Commit, WorkCheck } from '../../workers/protocol/jobs.ts';
import type { AgentSpec } from '../../workers/protocol/specs.ts';
import { type Spend, unknownSpend } from '../../workers/protocol/spend.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { ignoreRules } from '../project/repository.ts';
import { ownPaths } from '../queue/own-paths.ts';
import { takesSteps } from '../queue/plans.ts';
import type { ResumePoint } from '../queue/resume-point.ts';
import type { RunContext } from '../run/context.ts';
import type { AgentSettings } from '../settings/settings.ts';
import { lockfileCommand } from '../settings/update-lockfile.ts';
import type { Task } from '../tasks/task.ts';
import { hasAgentsTests, mayEditTests, testMustFail } from '../tasks/task.ts';
import { wordsOf } from '../tasks/task-schema.ts';
import { placeFiles } from './given-files.ts';
import { type PromptScope, taskPrompt } from './prompt.ts';

/** The agent that an attempt gets, and how it was chosen. */
export interface Assignment {
  agent: AgentSettings;
  assigned: NonNullable<AttemptLine['assigned']>;
  /** Its chance in a draw, where chances change over time. */
  probability?: number;
}

interface JobRequest {
  /** In place of the attempt's. */
  task?: Task;
  tip: Commit;
  attempt: number;
  /** Without one, the job ends after what comes before the agent. */
  agent?: AgentSpec;
  spent?: Spend;
  resume: ResumePoint;
  scope?: PromptScope;
  /** Whether the first run has the suite too. */
  withSuite?: boolean;
}

export async function attemptJob(
  context: RunContext,
  checkRunner: CheckRunner,
  request: JobRequest,
): Promise<AttemptJob> {
  const { project, baseline } = context;
  const { tip, attempt, agent, spent = unknownSpend, resume, scope } = request;
  const { escalate } = project.settings.roles;
  const { attemptId } = checkRunner;
  const { task = checkRunner.task } = request;
  const { id, spec, test, may_change } = task;
  const given = task.given.map(({ to }) => to);
  const replaced = await Promise.all(given.map((path) => project.stores.public.resolve(`${tip.commit}:${path}`)));
  const ownsTests = may_change.length > 0 || replaced.some(Boolean);
  const { start, carried } = await startingPoint(context, task, tip, resume.work);
  const failingLint = await baseline.lint.failingOn(tip, checkRunner);
  const isForEarlierSpec = (resume.work?.source?.revision ?? task.revision) !== task.revision;
  return {
    ...checkRunner.jobBasics,
    id: attemptId,
    attemptId,
    base: tip.commit,
    task: {
      id,
      spec,
      test,
      given,
      may_change,
      isDrafted: hasAgentsTests(task),
      isKindWritten: task.isKindWritten,
      mayEditTests: mayEditTests(task),
      mayPlan: takesSteps(task),
    },
    ignore: ignoreRules(project),
    updateLockfile: lockfileCommand(project.settings),
    format: project.settings.format,
    lint: baseline.lint.commands,
    failingLint,
    start,
    carried,
    before: { testMustFail: testMustFail(task), listFailures: false },
    agent,
    mcp: project.settings.mcp,
    escalate: task.agent || escalate?.name === agent?.name ? undefined : escalate,
    prompt: agent
      ? await taskPrompt(context, task, {
          tip,
          start,
          carried,
          lastFailure: resume.lastFailure,
          scope,
          failingLint,
          isForEarlierSpec,
        })
      : '',
    variables: { NIGHTJAR_TASK: id, NIGHTJAR_ATTEMPT: String(attempt), NIGHTJAR_ROLE: 'implement' },
    spent,
    checks: await checksFor(context, checkRunner, tip, request.withSuite ?? false),
    baseTests: ownsTests ? undefined : await baseline.testsOn(tip, checkRunner),
    scoreSuite: true,
  };
}

/** The reviewer is shown those whose files are unchanged, and older ones seldom are. */
const refutedKept = 200;

/** Those that cost least come first. */
async function checksFor(
  { project, queue, baseline }: RunContext,
  checkRunner: CheckRunner,
  tip: Commit,
  withSuite: boolean,
): Promise<WorkCheck[]> {
  const { protect, ratchets = [], roles, test_files: testFiles } = project.settings;
  const { id, revision, kind, covers } = checkRunner.task;
  const onBase = await baseline.readingsOn(tip, checkRunner);
  const checks: WorkCheck[] = [
    { check: 'guards', protect: [...protect, ...ownPaths(project, queue.recentTasks().tasks)], ratchets },
  ];
  if (kind === 'tests') checks.push({ check: 'only_tests', testFiles });
  checks.push({ check: 'tests', suite: withSuite, flaky: baseline.flakyTests });
  checks.push({ check: 'files', words: allWordsOf(checkRunner.task), testFiles });
  if (baseline.lint.commands) checks.push({ check: 'lint' });
  if (kind === 'tests') checks.push({ check: 'catches_faults', covers, testFiles });
  if (onBase) checks.push({ check: 'ratchets', ratchets, onBase });
  checks.push({ check: 'citations' });
  if (!roles.review) return checks;
  const refuted = project.logs.journalEntries('refuted').flatMap(({ claims }) => claims);
  const proven = project.logs
    .journalEntries('defects_proven')
    .flatMap((entry) => (entry.task === id && entry.revision === revision ? entry.defects : []));
  return [...checks, { check: 'review', reviewer: roles.review, refuted: refuted.slice(-refutedKept), proven }];
}

function allWordsOf(task: Task): string {
  const replies = (task.replies ?? []).map(({ text }) => text);
  return [wordsOf(task), ...replies, task.test ?? '', ...task.given.map(({ to }) => to)].join('\n\n');
}

/** What the agent finds in its workspace: the tip, the given files, and any earlier work. */
export async function startingPoint(
  context: RunContext,
  task: Task,
  tip: Commit,
  work: ResumePoint['work'],
): Promise<Pick<AttemptJob, 'start' | 'carried'>> {
  const { stores } = context.project;
  const given = await placeFiles(context, task.given, tip.commit);
  const withGiven = async (tree: string, message: string): Promise<Commit> => {
    const whole = await overlay(stores, tree, given);
    return whole === tip.tree
      ? tip
      : { tree: whole, commit: await commitTree(stores.private, whole, tip.commit, message) };
  };

  const start = await withGiven(tip.tree, `The files that came with ${task.id}`);
  if (!work) return { start };
  const merged = await mergeWork(stores, work, tip.commit);
  // Markers may also be left over from an attempt that was cut off while it resolved them.
  const marked = await unresolvedFiles(stores.private, tip.commit, merged.tree);
  const taken = await takenSince(stores.private, work, tip.commit);
  const conflicts = [...new Set([...merged.conflicts, ...marked, ...taken])].filter(
    (path) => !task.given.some(({ to }) => to === path),
  );
  // Work that was done needs an agent again where it conflicts.
  const isDone = work.state !== 'cut_off' && conflicts.length === 0;
  const state = work.state === 'unfinished' ? 'unfinished' : isDone ? 'finished' : 'cut_off';
  return { start, carried: { ...(await withGiven(merged.tree, `Earlier work on ${task.id}`)), conflicts, state } };
}
