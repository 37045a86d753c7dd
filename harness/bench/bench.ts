// Replays the repository's own commits as tasks, each on its parent, through the real run.

import { copyCommits } from '../../workers/git/packs.ts';
import { commitTree, overlay } from '../../workers/git/trees.ts';
import { describeOutcome, describeProblem } from '../../workers/protocol/outcome-text.ts';
import type { LoggedReason, Outcome } from '../../workers/protocol/outcomes.ts';
import { kindOf } from '../../workers/protocol/outcomes.ts';
import type { Spend } from '../../workers/protocol/spend.ts';
import { draftTests } from '../attempt/draft-tests.ts';
import { placeFiles } from '../attempt/given-files.ts';
import { CheckRunner } from '../land/check-runner.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { awaitsApproval, latestLines } from '../log/attempt-line.ts';
import type { Project } from '../project/project.ts';
import type { Totals } from '../report/totals.ts';
import { totalsOf } from '../report/totals.ts';
import type { RunContext, RunEvent } from '../run/context.ts';
import { runBudget } from '../run/cost-limits.ts';
import type { StopRequest } from '../run/stop-request.ts';
import { runQueue, withRun } from '../schedule/run.ts';
import type { Commands } from '../settings/settings.ts';
import { filesOf } from '../tasks/task-schema.ts';
import type { PastCommit } from './past-commits.ts';
import { ScratchCopy } from './scratch-copy.ts';

/** As `nightjar bench --json` prints it. */
export interface Replay extends Totals {
  commit: string;
  subject: string;
  agent: string;
  /**
   * `held`: it passed, and would wait for approval. `skipped`: the commit is no fair task here, as when its tests
   * pass without it.
   */
  result: 'merged' | 'held' | 'failed' | 'skipped';
  reason: string;
  detail: string;
  /** The folder with the last attempt's prompts, diff and output, if something went wrong. */
  logs: string | null;
  /** Those that it ran with, if today's `setup` fails on its parent. */
  commands: Commands | null;
}

interface DraftTrial extends Spend {
  commit: string;
  /** It failed before the real change, and passed after it. */
  good: boolean;
  detail: string;
}

export interface BenchResult {
  replays: Replay[];
  drafts: DraftTrial[];
  /** Why it ended before the last commit, if it did. */
  stopped?: string;
}

interface BenchOptions {
  isReference: boolean;
  /** Gives earlier commits, in place of those that pass without their change. */
  earlier(count: number): Promise<PastCommit[]>;
  /** The commands that suited a commit, if the project was installed in another way then. */
  commandsAt(commit: string): Promise<Commands | undefined>;
  stop: StopRequest;
  say(text: string): void;
  onReplay(replay: Replay): void;
}

interface BenchRun {
  purpose: 'bench';
  budget: ReturnType<typeof runBudget>;
  stop: StopRequest;
  tell(event: RunEvent): void;
}

/** These say that the commit, or the project at that time, does not suit. */
const reasonsToSkip: LoggedReason[] = ['test_already_passes', 'test_cannot_run', 'test_hangs', 'base_red', 'setup'];

const linesShown = 4;

export async function bench(original: Project, latest: PastCommit[], options: BenchOptions): Promise<BenchResult> {
  const { stop, say } = options;
  let copy = await ScratchCopy.create(original, options.isReference);
  const { settings } = copy.project;
  const tell = (event: RunEvent): void => {
    // It waits out no fault, and its result names each.
    if (event.kind === 'note' && !event.isPause) say(event.text);
  };
  const run: BenchRun = { purpose: 'bench', budget: runBudget(settings.limits, settings), stop, tell };
  const result: BenchResult = { replays: [], drafts: [] };
  try {
    for (let commits = latest; commits.length > 0; ) {
      if (commits !== latest) copy = await copy.renewed();
      for (const [at, past] of commits.entries()) {
        if (run.budget.reached) return { ...result, stopped: run.budget.reached };
        say(`Replaying ${past.commit.slice(0, 7)} (${at + 1} of ${commits.length})`);
        const stopped = await replay(copy, past, run, options, result);
        if (stopped !== undefined) return { ...result, stopped };
      }
      const needless = commits.filter((past) =>
        result.replays.some(({ commit, reason }) => commit === past.commit && reason === 'test_already_passes'),
      );
      commits = await options.earlier(needless.length);
    }
    return result;
  } catch (error) {
    if (stop.end) return { ...result, stopped: stop.end.detail };
    throw error;
  } finally {
    await copy.remove();
  }
}

/** Adds to `result`. Returns why the bench cannot go on, if it cannot. */
async function replay(
  copy: ScratchCopy,
  past: PastCommit,
  run: BenchRun,
  options: BenchOptions,
  result: BenchResult,
  commands: Commands | null = null,
): Promise<string | undefined> {
  const { isReference, stop, onReplay } = options;
  const settings = { ...copy.project.settings, ...commands };
  const project = { ...copy.project, settings };
  const short = `${past.commit.slice(0, 12)}${commands ? '-then' : ''}`;
  const keys = { ...(await copy.prepare(past)), test: settings.suite };
  if (isReference) await copy.writeReference(past);
  const agents = settings.agents
    .filter(({ weight }) => weight > 0)
    .map(({ spec }, number) => ({ agent: spec.name, id: `c${short}-${number}` }));
  for (const { agent, id } of agents) copy.addTask(id, { ...keys, agent });
  const end = await runQueue(project, run);
  const lines = latestLines(project.logs.attempts.read());
  const replays = agents.flatMap(({ agent, id }) =>
    replayOf(
      copy,
      past,
      agent,
      lines.filter(({ task }) => task === id),
    ).map((each) => ({ ...each, commands })),
  );
  const lacksSetup = !commands && !stop.end && replays.some(({ reason }) => reason === 'setup');
  const then = lacksSetup && (await options.commandsAt(past.parent));
  if (then) return replay(copy, past, run, options, result, then);
  for (const each of replays) onReplay(each);
  result.replays.push(...replays);
  if (stop.end) return end.detail;
  if (replays.some((each) => each.result === 'skipped')) return undefined;
  if (replays.length < agents.length) {
    const fault = lines.findLast(({ task, outcome }) => outcome === 'fault' && agents.some(({ id }) => id === task));
    const logs = fault && copy.keepLogs(fault.id);
    return logs ? `${end.detail} Logs: ${logs}` : end.detail;
  }

  if (!settings.roles.write_tests) return undefined;
  copy.addTask(`c${short}-draft`, { spec: past.message });
  const draft = await withRun(project, run, async (context) => ({
    result: await tryDraft(context, `c${short}-draft`, past, stop.signal),
  }));
  if ('reason' in draft) return describeOutcome(draft);
  result.drafts.push(draft);
  return undefined;
}

/** None if it ended in a fault, which says nothing of the agent. */
function replayOf(
  copy: ScratchCopy,
  { commit, message }: PastCommit,
  agent: string,
  lines: AttemptLine[],
): Omit<Replay, 'commands'>[] {
  const last = lines.at(-1);
  if (!last) return [];
  const { outcome, reason } = last;
  // The log's own sentence tells the author of a task what to edit.
  const detail =
    reason === 'test_already_passes'
      ? 'The suite passes with its tests and without its change.'
      : [last.detail, ...lastWordsOf(copy, last)].join('\n');
  const isSkipped = reasonsToSkip.includes(reason);
  if (!isSkipped && (outcome === 'fault' || outcome === 'superseded')) return [];
  const subject = message.split('\n', 1)[0] ?? '';
  const result: Replay['result'] = isSkipped ? 'skipped' : awaitsApproval(last) ? 'held' : 'failed';
  const end =
    reason === 'branch' ? ({ result: 'merged', reason: 'passed', detail: '' } as const) : { result, reason, detail };
  const wentWrong = end.result === 'failed' || (isSkipped && reason !== 'test_already_passes');
  return [{ commit, subject, agent, ...end, logs: wentWrong ? copy.keepLogs(last.id) : null, ...totalsOf(lines) }];
}

/** Today's commands may not suit an old commit, as one from before the lock file. Only their output says so. */
function lastWordsOf({ project }: ScratchCopy, { id, reason }: AttemptLine): string[] {
  if (reason !== 'setup' && reason !== 'base_red') return [];
  const lines = (project.logs.failingLines(id) ?? '').split('\n').filter((line) => line.trim());
  return lines.slice(-linesShown).map((line) => `| ${line}`);
}

/** Has tests written from the commit's message alone, and runs them on the real change. Returns a fault as it is. */
async function tryDraft(
  context: RunContext,
  id: string,
  { commit, parent }: PastCommit,
  signal: AbortSignal,
): Promise<DraftTrial | Outcome> {
  const [drafted] = await draftTests(context, [id], { signal, again: false });
  if (!drafted) throw new Error(`${id} was not drafted.`);
  const { task, problem, ...spend } = drafted;
  if (problem)
    return kindOf(problem) === 'bad_task'
      ? { commit, good: false, detail: describeOutcome(problem), ...spend }
      : problem;

  const { stores, original = context.project } = context.project;
  await copyCommits(original.git, stores.private, commit, parent);
  const tree = await overlay(stores, commit, await placeFiles(context, filesOf(task), parent));
  const request = { base: parent, test: task.test, hidden: task.hidden?.test, suite: 'true' };
  const checkRunner = new CheckRunner(context, { task, attemptId: id, signal });
  const { failure } = await checkRunner.verify('real-change', {
    ...request,
    commit: await commitTree(stores.private, tree, parent, 'The real change'),
  });
  return {
    commit,
    good: !failure,
    detail: failure ? `With the real change, ${describeProblem(failure)}.` : '',
    ...spend,
  };
}
