// Has the test writer draft a task's tests, and freezes a draft that has passed its checks.

import { posix } from 'node:path';
import { isNamedIn } from '../../workers/checks/missing-names.ts';
import { fileRole, isSource, testMatcher } from '../../workers/checks/test-files.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { entriesOf, modes } from '../../workers/git/trees.ts';
import { manifestFile } from '../../workers/protocol/drafts.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { AttemptJob, Commit, Progress } from '../../workers/protocol/jobs.ts';
import { describeLimit } from '../../workers/protocol/outcome-text.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import { excerptOf, failureOf, kindOf } from '../../workers/protocol/outcomes.ts';
import type { AgentSpec } from '../../workers/protocol/specs.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import { checkoutForm } from '../project/filters/checkout-form.ts';
import type { DraftedFile } from '../queue/drafts.ts';
import { saveDraft, withDraft } from '../queue/drafts.ts';
import { ownPaths } from '../queue/own-paths.ts';
import type { RunContext } from '../run/context.ts';
import { receiveSavedWork } from '../run/received-work.ts';
import type { Task } from '../tasks/task.ts';
import { placeFiles } from './given-files.ts';
import { attemptJob } from './job.ts';
import { fetchWork } from './task-branch.ts';
import { writerPrompt } from './writer-prompt.ts';

const testsShown = 8;

interface DraftRequest {
  tip: Commit;
  checkRunner: CheckRunner;
  attempt: number;
  onProgress?: (progress: Progress) => void;
}

/** Candidates for one task share a draft. By the task and its revision. */
const underWay = new Map<string, Promise<Task | Outcome>>();

/** Returns the task with its new tests, or why it has none. */
export function writeTests(context: RunContext, task: Task, request: DraftRequest): Promise<Task | Outcome> {
  const id = `${task.id}-${task.revision}-write-tests`;
  const drafting = underWay.get(id) ?? draft(context, task, id, request).finally(() => underWay.delete(id));
  underWay.set(id, drafting);
  return drafting;
}

/** Whether the task's drafted files can still be merged with the target's. */
export async function draftFits(context: RunContext, task: Task, tip: Commit): Promise<boolean> {
  if (!task.draft || task.draft.base === tip.commit) return true;
  if (!(await fetchWork(context.project, { commit: task.draft.base }))) return false;
  const drafted = [...task.given, ...(task.hidden?.files ?? [])].filter(({ base }) => base);
  return placeFiles(context, drafted, tip.commit).then(
    () => true,
    (error: unknown) => {
      if (outcomeOf(error).reason === 'given_conflicts') return false;
      throw error;
    },
  );
}

/** The job's `id` is the same in every attempt, so that one which is cut off leaves its work to the next. */
async function draft(context: RunContext, task: Task, id: string, request: DraftRequest): Promise<Task | Outcome> {
  const { project, queue, dispatcher } = context;
  const { stores, logs, settings } = project;
  const { tip, checkRunner, onProgress } = request;
  const writer = settings.roles.write_tests;
  if (!writer) throw new Error(`${task.id} has no test, and there is no test writer.`);

  const control = {
    signal: checkRunner.signal,
    onProgress: (progress: Progress) => ('phase' in progress ? undefined : onProgress?.(progress)),
  };
  const result = await dispatcher.attempt(await writerJob(context, task, { ...request, id, writer }), control);
  onProgress?.({ spend: result.spend });
  checkRunner.noteBlocked(result);
  const { outcome, work } = result;
  if (outcome || !work || !result.draft) {
    const ending = writerOutcome(
      outcome ?? { reason: 'internal', message: 'The test writer left no draft.' },
      writer.name,
    );
    if (kindOf(ending) === 'bad_task') stores.dropWork(id);
    return ending;
  }

  const { given, hidden } = result.draft;
  const paths = [...given, ...(hidden?.files ?? [])];
  const files: DraftedFile[] = [];
  // As a checkout has them, since they go through their filters when they are placed.
  const plain = (await checkoutForm(project, work))?.commit ?? work;
  for (const { path, mode, id: blob } of await entriesOf(stores.private, plain)) {
    if (!paths.includes(readablePath(path))) continue;
    const { stdout: bytes } = await stores.private.run(['cat-file', 'blob', blob]);
    files.push({ path: readablePath(path), bytes, isProgram: mode === modes.program });
  }
  saveDraft(logs, task, { ...result.draft, base: tip.commit, agent: writer.name }, files);
  stores.dropWork(id);
  return withDraft(project, task, queue.draftOf(task));
}

async function writerJob(
  context: RunContext,
  task: Task,
  { id, writer, tip, checkRunner, attempt }: DraftRequest & { id: string; writer: AgentSpec },
): Promise<AttemptJob> {
  const { project, queue, baseline } = context;
  const { stores, settings } = project;
  const saved = stores.workOf(id);
  const earlier = saved ? { ...(await receiveSavedWork(project, id, saved)), state: 'cut_off' as const } : undefined;
  const job = await attemptJob(context, checkRunner, { tip, attempt, resume: { work: earlier } });
  const paths = (await entriesOf(stores.private, tip.commit)).map(({ path }) => readablePath(path));
  const near = (path: string): number =>
    Number(isNamedIn(task.spec, posix.basename(path).replace(/^test_|(_test)?\..*/g, '')));
  const tests = paths.filter((path) => isSource(path) && testMatcher(settings.test_files)(path));
  const rank = (path: string): number => 2 * near(path) + Number(fileRole.testCase(path));
  return {
    ...job,
    id,
    attemptId: `${checkRunner.attemptId}/write-tests`,
    task: { ...job.task, may_change: [manifestFile] },
    updateLockfile: undefined,
    agent: writer,
    escalate: undefined,
    prompt: writerPrompt(context, task, {
      tests: tests.sort((a, b) => rank(b) - rank(a)).slice(0, testsShown),
      goesOn: earlier !== undefined,
    }),
    variables: { ...job.variables, NIGHTJAR_ROLE: 'write_tests' },
    checks: [
      {
        check: 'guards',
        protect: [...settings.protect, ...ownPaths(project, queue.recentTasks().tasks)],
        ratchets: settings.ratchets ?? [],
      },
      { check: 'only_tests', testFiles: settings.test_files },
      { check: 'draft', flaky: baseline.flakyTests },
    ],
    baseTests: await baseline.testsOn(tip, checkRunner),
    scoreSuite: false,
  };
}

/** Whatever the writer fails at, the task has no good test. No failure counts against the agent that was to do it. */
function writerOutcome(outcome: Outcome, agent: string): Outcome {
  if (outcome.reason === 'gave_up')
    return { reason: 'no_good_test', problem: { kind: 'writer_gave_up', words: outcome.words } };
  if ('message' in outcome && outcome.reason !== 'stopped')
    return { ...outcome, agent, message: `While writing the tests: ${outcome.message}` };
  const failure = failureOf(outcome);
  // A writer that is broken must not set the whole queue aside.
  if (outcome.reason === 'no_changes')
    return {
      reason: 'agent_crashed',
      agent,
      message: `The test writer (${agent}) wrote nothing.`,
      excerpt: excerptOf(outcome),
    };
  if (!failure) return outcome;
  return {
    ...failure,
    reason: 'no_good_test',
    crash: 'reached' in outcome ? describeLimit(outcome.reached) : failure.crash,
  };
}
