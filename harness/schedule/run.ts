import { randomBytes } from 'node:crypto';
import { Refusal } from '../../workers/lib/errors.ts';
import type { Budget } from '../../workers/models/budget.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import { logLateLandings, openQueueAndRecover } from '../attempt/recover.ts';
import { finishLanding } from '../land/local/local-branch.ts';
import type { RunEnd } from '../log/journal-entry.ts';
import { Notifier } from '../notify/notifier.ts';
import type { LockedProject } from '../project/lock.ts';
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
import { unreadBacklogs } from '../tasks/unread-backlogs.ts';
import { Scheduler, type SchedulerOptions } from './scheduler.ts';

export interface RunOptions extends Omit<SchedulerOptions, 'alert'> {
  /** Throws a Refusal that belongs in the summary. */
  checkSettings?(): void;
  /** A person is waiting for it, so it sends nothing, asks for no advice and does not wait for a failing target. */
  isWatched?: boolean;
  /** For a command that makes several runs under one limit. */
  budget?: Budget;
  tell: RunContext['tell'];
}

/** One run, from recovery to the summary. Even one that is refused sends its summary, and throws after that. */
export async function runQueue(
  project: LockedProject,
  options: RunOptions,
): Promise<{ end: RunEnd; summary: RenderedEmail }> {
  const { logs } = project;
  const run = `${timestamp(new Date())}-${randomBytes(2).toString('hex')}`;
  const notify = options.isWatched ? {} : project.settings.notify;
  const notifier = new Notifier(
    { ...project, settings: { ...project.settings, notify } },
    run,
    options.isWatched ? () => {} : asNotes(options.tell),
  );
  const queue = await openQueueAndRecover(project, options.tell);
  logs.addToJournal({ event: 'run_started', run, pid: process.pid });
  notifier.begin();

  const letSleep = stayAwake();
  let refusal: Refusal | undefined;
  const withAlert = { ...options, alert: notifier.alert.bind(notifier) };
  const end = await work(project, queue, run, withAlert).catch((error: unknown): RunEnd => {
    if (error instanceof Refusal) refusal = error;
    return options.stop.end ?? { kind: 'fault', detail: refusal?.message ?? describeOutcome(outcomeOf(error)) };
  });

  const summary = await morningEmail(project, queue.statuses(run), end);
  notifier.postSummary(summary);
  try {
    logs.addToJournal({ event: 'run_ended', run, end });
  } finally {
    await notifier.end(end.kind === 'drained' || end.kind === 'stopped');
    letSleep();
  }
  if (refusal) throw refusal;
  return { end, summary };
}

async function work(
  project: LockedProject,
  queue: Queue,
  run: string,
  options: SchedulerOptions & RunOptions,
): Promise<RunEnd> {
  const { tell, stop } = options;
  options.checkSettings?.();
  const context = await openRun(project, queue, run, { ...options, signal: stop.signal });
  const scheduler = new Scheduler(context, options);
  let end: RunEnd;
  try {
    for (const id of options.only) findTask(queue.statuses(), id);
    for (const { problem } of queue.tasks().invalid) context.say(problem);
    for (const note of unreadBacklogs(project.root, project.settings.tasks)) context.say(note);
    end = await scheduler.run();
  } finally {
    await closeRun(context);
    noteVanishedTasks(context, scheduler.seenTasks);
  }
  await finishLanding(project);
  for (const line of await logLateLandings(project, queue)) tell({ kind: 'ended', line });
  if (!options.isWatched)
    await draftRewrites(project, queue.statuses(run), {
      budget: context.budget,
      signal: stop.signal,
      say: context.say,
    });
  await prune(project, queue.statuses(run), Date.now());
  return end;
}

/** Committed task files go from the checkout when the user switches to an older branch. */
function noteVanishedTasks({ project, queue, run }: RunContext, seen: ReadonlySet<string>): void {
  const present = new Set(queue.statuses(run).map(({ id }) => id));
  const tasks = [...seen].filter((id) => !present.has(id) && !queue.history.landings.has(id));
  if (tasks.length > 0) project.logs.addToJournal({ event: 'tasks_vanished', run, tasks });
}
