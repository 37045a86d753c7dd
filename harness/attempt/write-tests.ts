// Has the test writer draft a task's tests, and freezes a draft that has passed its checks.

import { posix } from 'node:path';
import { stringify } from 'yaml';
import { isNamedIn } from '../../workers/checks/missing-names.ts';
import { fileRole, testMatcher } from '../../workers/checks/test-files.ts';
import { rawPath, readablePath } from '../../workers/git/paths.ts';
import { commitTree, entriesOf, modes, overlay, type Work } from '../../workers/git/trees.ts';
import { isSource } from '../../workers/lib/source-files.ts';
import { manifestFile, writtenPaths } from '../../workers/protocol/drafts.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { AttemptJob, Commit, Progress } from '../../workers/protocol/jobs.ts';
import { describeLimit } from '../../workers/protocol/outcome-text.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import { excerptOf, failureOf, kindOf } from '../../workers/protocol/outcomes.ts';
import type { AgentSpec } from '../../workers/protocol/specs.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import { workRunsInSetup } from '../land/runs-in-setup.ts';
import { redactorOfProject } from '../project/copied-files.ts';
import { checkoutForm } from '../project/filters/checkout-form.ts';
import type { Answers } from '../queue/answers.ts';
import type { DraftedFile } from '../queue/drafts.ts';
import { contentOf, filesIn, keysOf, markOutdated, saveDraft, voidDraft } from '../queue/drafts.ts';
import { ownPaths } from '../queue/own-paths.ts';
import type { ResumePoint } from '../queue/resume-point.ts';
import type { RunContext } from '../run/context.ts';
import { receiveSavedWork } from '../run/received-work.ts';
import type { Task } from '../tasks/task.ts';
import { wordsWithReplies } from '../tasks/task-schema.ts';
import { draftAsWritten, draftedFiles, placeFiles } from './given-files.ts';
import { attemptJob, startingPoint } from './job.ts';
import { fetchWork } from './task-branch.ts';
import { writerPrompt } from './writer-prompt.ts';

const testsShown = 8;

interface DraftRequest {
  tip: Commit;
  checkRunner: CheckRunner;
  attempt: number;
  /** The change so far, which a reply may be about. */
  work?: ResumePoint['work'];
  answers: Pick<Answers, 'ownVersions'>;
  /** The tests that were revised for the reply pass with `work`. */
  passesAlready?: boolean;
  onProgress?: (progress: Progress) => void;
}

/** Candidates for one task share a draft. By the task and its revision. */
const underWay = new Map<string, Promise<Task | Outcome>>();

/** Returns the task with its new tests, or why it has none. */
export function writeTests(context: RunContext, task: Task, request: DraftRequest): Promise<Task | Outcome> {
  const id = `${task.id}-${task.revision}-write-tests`;
  const drafting = underWay.get(id) ?? draftAndTry(context, task, id, request).finally(() => underWay.delete(id));
  underWay.set(id, drafting);
  return drafting;
}

/** The task, with its draft marked as outdated if its files can no longer be merged with the target's. */
export async function withDraftChecked(context: RunContext, task: Task, tip: Commit): Promise<Task> {
  const { project, queue } = context;
  const { draft } = task;
  if (!draft || draft.base === tip.commit) return task;
  if (!(await fetchWork(project, { commit: draft.base }))) {
    voidDraft(project.logs, task);
    return queue.withLatestDraft(task);
  }
  try {
    if (!draft.outdated) await placeFiles(context, draftedFiles(task), tip.commit);
    return task;
  } catch (error) {
    if (outcomeOf(error).reason !== 'given_conflicts') throw error;
    markOutdated(project.logs, task, draft);
    return queue.withLatestDraft(task);
  }
}

/** After a reply, tests that were changed should fail on the work so far. If they do not, the writer is told once. */
async function draftAndTry(
  context: RunContext,
  task: Task,
  id: string,
  request: DraftRequest,
): Promise<Task | Outcome> {
  const { tip, work, checkRunner } = request;
  const drafted = await draft(context, task, id, request);
  if ('reason' in drafted || !drafted.draft) return drafted;
  const isRevised = task.draft && !task.draft.outdated && contentOf(drafted.draft) !== contentOf(task.draft);
  // A chore that has become a change may well be done already.
  if (!isRevised || !work || task.test === undefined || drafted.test === undefined) return drafted;
  const { carried } = await startingPoint(
    context,
    { ...drafted, given: [...drafted.given, ...(drafted.hidden?.files ?? [])] },
    tip,
    work,
  );
  if (!carried || carried.conflicts.length > 0) return drafted;
  const unseen = drafted.hidden?.files.map(({ to }) => rawPath(to)) ?? [];
  const withheld = unseen.length > 0 && (await workRunsInSetup(context.project, work)) ? unseen : undefined;
  const tests = { test: drafted.test, hidden: drafted.hidden?.test, withoutSuite: true, withheld };
  const { failure } = await checkRunner.verify('reply', { commit: carried.commit, base: tip.commit, ...tests });
  return failure ? drafted : draft(context, drafted, id, { ...request, passesAlready: true });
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

  const paths = writtenPaths(result.draft);
  const files: DraftedFile[] = [];
  // As a checkout has them, since they go through their filters when they are placed.
  const plain = (await checkoutForm(project, work))?.commit ?? work;
  for (const { path, mode, id: blob } of await entriesOf(stores.private, plain)) {
    if (!paths.includes(readablePath(path))) continue;
    const { stdout: bytes } = await stores.private.run(['cat-file', 'blob', blob]);
    files.push({ path: readablePath(path), bytes, isProgram: mode === modes.program });
  }
  saveDraft(
    logs,
    task,
    { ...result.draft, base: tip.commit, agent: writer.name, replies: task.replies?.length || undefined },
    files,
  );
  stores.dropWork(id);
  return queue.withLatestDraft(task);
}

async function writerJob(
  context: RunContext,
  drafted: Task,
  request: DraftRequest & { id: string; writer: AgentSpec },
): Promise<AttemptJob> {
  const { id, writer, tip, checkRunner, attempt, work, passesAlready, answers } = request;
  const task = {
    ...drafted,
    kind: 'change' as const,
    covers: [],
    ...(drafted.stepsBy && { steps: [], stepsBy: undefined }),
    test: undefined,
    draft: undefined,
    given: drafted.given.filter(({ base }) => !base),
    may_change: [],
  };
  const { project, queue, baseline } = context;
  const { stores, settings } = project;
  const saved = stores.workOf(id);
  const soFar = saved ? await receiveSavedWork(project, id, saved) : await draftAsWork(context, drafted, tip, answers);
  const earlier = soFar && { ...soFar, state: saved ? ('cut_off' as const) : ('unfinished' as const) };
  const job = await attemptJob(context, checkRunner, { task, tip, attempt, resume: { work: earlier } });
  const change =
    work && task.replies?.length
      ? await stores.private.text(['diff-tree', '-p', '-M', work.base, work.commit])
      : undefined;
  const paths = (await entriesOf(stores.private, tip.commit)).map(({ path }) => readablePath(path));
  const near = (path: string): number =>
    Number(isNamedIn(task.spec, posix.basename(path).replace(/^test_|(_test)?\..*/g, '')));
  const tests = paths.filter((path) => isSource(path) && testMatcher(settings.test_files)(path));
  const rank = (path: string): number => 2 * near(path) + Number(fileRole.testCase(path));
  return {
    ...job,
    id,
    attemptId: `${checkRunner.attemptId}/write-tests${passesAlready ? '-2' : ''}`,
    task: { ...job.task, may_change: [manifestFile], mayEditTests: false, mayPlan: false },
    updateLockfile: undefined,
    agent: writer,
    escalate: undefined,
    prompt: await writerPrompt(context, task, {
      tests: tests.sort((a, b) => rank(b) - rank(a)).slice(0, testsShown),
      soFar: drafted.draft ? 'draft' : earlier && 'unfinished',
      conflicts: job.carried?.conflicts ?? [],
      change: change && (await redactorOfProject(project))(change),
      passesAlready,
      failingLint: job.failingLint,
      finding: drafted.draft?.finding,
    }),
    variables: { ...job.variables, NIGHTJAR_ROLE: 'write_tests' },
    checks: [
      {
        check: 'guards',
        protect: [...settings.protect, ...ownPaths(project, queue.recentTasks().tasks)],
        ratchets: settings.ratchets ?? [],
      },
      { check: 'only_tests', testFiles: settings.test_files },
      { check: 'draft', words: wordsWithReplies(task), flaky: baseline.flakyTests },
    ],
    baseTests: await baseline.testsOn(tip, checkRunner),
    scoreSuite: false,
  };
}

/** The task's draft as its writer left it, with what a person has since made of its files. */
async function draftAsWork(
  context: RunContext,
  task: Task,
  tip: Commit,
  { ownVersions }: DraftRequest['answers'],
): Promise<Work | undefined> {
  const { project } = context;
  const { stores } = project;
  const { draft } = await withDraftChecked(context, task, tip);
  if (!draft) return undefined;
  const { kind, covers, steps, notes, test, cases } = draft;
  const manifest = stringify({ kind, covers, ...(test !== undefined && { ...keysOf(draft), cases }), steps, notes });
  // On the tip, a fuller version gets what has landed in its file too.
  const base = draft.outdated || ownVersions.size > 0 ? draft.base : tip.commit;
  const id = await stores.private.text(['hash-object', '-w', '--stdin'], { input: manifest });
  const entries = [{ path: manifestFile, mode: modes.file, id }, ...(await draftAsWritten(context, task, base))];
  for (const { path } of filesIn(draft)) {
    const commit = ownVersions.get(path)?.head;
    if (commit && (await fetchWork(project, { commit })))
      entries.push(...(await entriesOf(stores.private, commit)).filter((entry) => entry.path === rawPath(path)));
  }
  return { base, commit: await commitTree(stores.private, await overlay(stores, base, entries), base, 'The draft') };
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
