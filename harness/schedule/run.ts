import { randomBytes } from 'node:crypto';
import { messageOf, Refusal } from '../../workers/lib/errors.ts';
import type { Budget } from '../../workers/models/budget.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import { logLateLandings, openQueueAndRecover } from '../attempt/recover.ts';
import { ForgeChannel, hasRemoteSide } from '../channel/forge-channel.ts';
import { finishLanding } from '../land/local/local-branch.ts';
import type { Purpose, RunEnd } from '../log/journal-entry.ts';
import { Notifier } from '../notify/notifier.ts';
import type { LockedProject } from '../project/lock.ts';
import { keepLogsInPlace, saveState } from '../project/saved-state.ts';
import { storeInputs } from '../queue/inputs.ts';
import { timestamp } from '../queue/names.ts';
import type { Queue } from '../queue/queue.ts';
import { findTask } from '../queue/task-status.ts';
import { draftRewrites } from '../report/advice/draft-rewrites.ts';
import type { RenderedEmail } from '../report/email/render.ts';
import { morningEmail } from '../report/email/summary-email.ts';
import type { RunContext } from '../run/context.ts';
import { asNotes, closeRun, openRun } from '../run/context.ts';
import { prune } from '../run/prune.ts';
import { stayAwake } from '../run/stay-awake.ts';
import type { StopRequest } from '../run/stop-request.ts';
import { holdingQueue } from '../share/hold-queue.ts';
import { unreadBacklogs } from '../tasks/unread-backlogs.ts';
import type { Alert } from './faults.ts';
import { Scheduler, type SchedulerOptions } from './scheduler.ts';

interface RunOptions {
  purpose: Purpose;
  stop: StopRequest;
  tell: RunContext['tell'];
  /** Default: the setting. */
  workers?: number;
  /** For a command that makes several runs under one limit. */
  budget?: Budget;
  /** Whether it waits for the run of another clone. */
  waits?: boolean;
}

type QueueOptions = RunOptions & Partial<Pick<SchedulerOptions, 'only' | 'watch'>>;

type Work<Result> = (context: RunContext) => Promise<{ result: Result; end?: RunEnd }>;

/** What only a night does. `ending` is told how it ends, before the journal is. */
interface Night {
  begin(run: string): void;
  ending(queue: Queue, run: string, end: RunEnd): Promise<void>;
}

/**
 * The one way to start a run: recovery, its record in the journal, its parts, and the copy of the logs in git.
 * `work` returns its result, and how the run ends if not well.
 */
export function withRun<Result>(
  project: LockedProject,
  options: RunOptions,
  work: Work<Result>,
  night?: Night,
): Promise<Result> {
  return holdingQueue(project, { ...options, say: asNotes(options.tell) }, (held) =>
    recorded(held, options, work, night),
  );
}

async function recorded<Result>(
  project: LockedProject,
  options: RunOptions,
  work: Work<Result>,
  night?: Night,
): Promise<Result> {
  const { logs, settings } = project;
  const { purpose, stop, tell, budget, workers = settings.workers } = options;
  const run = `${timestamp(new Date())}-${randomBytes(2).toString('hex')}`;
  await keepLogsInPlace(project);
  const queue = await openQueueAndRecover(project, tell);
  logs.addToJournal({ event: 'run_started', run, pid: process.pid, purpose });
  const notCopied = (what: string) => (error: unknown) =>
    void tell({ kind: 'note', text: `${what} could not be copied into git: ${messageOf(error)}` });
  let inputs: string | undefined;
  const letSleep = stayAwake();
  let end: RunEnd = { kind: 'drained', detail: 'It did what was asked.' };
  try {
    night?.begin(run);
    const context = await openRun(project, queue, run, { workers, stop, tell, budget, isNight: purpose === 'run' });
    inputs = await storeInputs(project, queue).catch(notCopied("The tasks' files"));
    const done = await work(context).finally(() => closeRun(context));
    end = done.end ?? end;
    return done.result;
  } catch (error) {
    const detail = error instanceof Refusal ? error.message : describeOutcome(outcomeOf(error));
    end = stop.end ?? { kind: 'fault', detail };
    throw error;
  } finally {
    await night?.ending(queue, run, end);
    logs.addToJournal({ event: 'run_ended', run, end });
    // Letting go of the queue shares it.
    await saveState({ ...project, share: undefined }, inputs).catch(notCopied('The logs'));
    letSleep();
  }
}

/** A run for a person who is waiting. It sends nothing, asks for no advice and does not wait for a failing target. */
export function runQueue(project: LockedProject, options: QueueOptions): Promise<RunEnd> {
  return withRun(project, options, async (context) => {
    const end = await schedule(context, options, () => {});
    return { result: end, end };
  });
}

/** Even a night that is refused sends its summary, and throws after that. `checkSettings` may refuse it. */
export async function runNight(
  project: LockedProject,
  options: Omit<QueueOptions, 'purpose'> & { checkSettings?(): void },
): Promise<{ end: RunEnd; summary: RenderedEmail }> {
  const { stop, tell } = options;
  const say = asNotes(tell);
  let notifier: Notifier | undefined;
  let morning: { end: RunEnd; summary: RenderedEmail } | undefined;
  const night: Night = {
    begin(run) {
      notifier = new Notifier(project, run, say);
      notifier.begin();
      options.checkSettings?.();
    },
    async ending(queue, run, end) {
      morning = { end, summary: await morningEmail(project, queue.statuses(run), end) };
      notifier?.postSummary(morning.summary);
    },
  };
  const work = async (context: RunContext): Promise<{ result: undefined; end: RunEnd }> => {
    const { queue, run, budget } = context;
    for (const { problem } of queue.tasks().invalid) say(problem);
    for (const note of unreadBacklogs(project.root, project.settings.tasks)) say(note);
    const end = await schedule(context, { ...options, purpose: 'run' }, (...alert) => notifier?.alert(...alert));
    await draftRewrites(project, queue.statuses(run), { budget, signal: stop.signal, say });
    await prune(project, queue.statuses(run), Date.now());
    return { result: undefined, end };
  };
  let failure: unknown;
  await withRun(project, { ...options, purpose: 'run' }, work, night).catch((error: unknown) => {
    failure = error;
  });
  await notifier?.end(morning?.end.kind === 'drained' || morning?.end.kind === 'stopped');
  if (!morning || failure instanceof Refusal) throw failure;
  return morning;
}

async function schedule(context: RunContext, options: QueueOptions, alert: Alert): Promise<RunEnd> {
  const { project, queue, tell } = context;
  const { purpose, stop, watch = false, workers = project.settings.workers } = options;
  const channel =
    purpose === 'run' && hasRemoteSide(project.settings) ? new ForgeChannel(context, stop.signal) : undefined;
  // A task that is named may be an issue that no run has read.
  if (options.only?.length && project.settings.forge?.label) await channel?.read();
  const only = (options.only ?? []).map((id) => findTask(queue.statuses(), id).id);
  const takesTasks = purpose === 'run' || purpose === 'bench';
  const scheduler = new Scheduler(context, {
    only,
    takesTasks,
    isNight: purpose === 'run',
    workers,
    watch,
    channel,
    stop,
    alert,
  });
  const end = await scheduler.run().finally(() => noteVanishedTasks(context, scheduler.seenTasks));
  await finishLanding(project);
  for (const line of await logLateLandings(project, queue)) tell({ kind: 'ended', line });
  await channel?.write();
  return end;
}

/** Committed task files go from the checkout when the user switches to an older branch. */
function noteVanishedTasks({ project, queue, run }: RunContext, seen: ReadonlySet<string>): void {
  const present = new Set(queue.statuses(run).map(({ id }) => id));
  const tasks = [...seen].filter((id) => !present.has(id) && !queue.history.landings.has(id));
  if (tasks.length > 0) project.logs.addToJournal({ event: 'tasks_vanished', run, tasks });
}
