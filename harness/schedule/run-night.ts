import { randomBytes } from 'node:crypto';
import { endingOf, Refusal } from '../../workers/protocol/outcomes.ts';
import { finishLanding } from '../land/local-branch.ts';
import type { HeldProject } from '../land/lock.ts';
import { settleLateLandings } from '../land/recover.ts';
import type { RunEnd } from '../log/journal-entry.ts';
import { findTask } from '../queue/find-task.ts';
import { timestamp } from '../queue/names.ts';
import type { Queue } from '../queue/queue.ts';
import { adviseOnSetAside } from '../report/advice/set-aside.ts';
import type { Notice } from '../report/notice.ts';
import { renderSummary } from '../report/render-summary.ts';
import { summarize } from '../report/summary.ts';
import { Herald } from './herald.ts';
import type { Night } from './night.ts';
import { asNotes } from './night.ts';
import { openNight } from './open-night.ts';
import { prune } from './prune.ts';
import { refuseChangedReach } from './reach.ts';
import { type Orders, Scheduler } from './scheduler.ts';
import { stayAwake } from './stay-awake.ts';
import { takeOver } from './take-over.ts';

export interface RunOptions extends Omit<Orders, 'alert'> {
  /** What `nightjar schedule` noted of the settings. */
  scheduled?: string;
  tell: Night['tell'];
}

/** One run, from recovery to the summary. Even one that is refused sends its summary, and throws after that. */
export async function runNight(project: HeldProject, options: RunOptions): Promise<{ end: RunEnd; summary: Notice }> {
  const { logs, root } = project;
  const run = `${timestamp(new Date())}-${randomBytes(2).toString('hex')}`;
  const herald = new Herald(project, run, asNotes(options.tell));
  const queue = await takeOver(project, options.tell);
  logs.note({ event: 'run_started', run, pid: process.pid });
  herald.begin();

  const letSleep = stayAwake();
  let refusal: Refusal | undefined;
  const orders = { ...options, alert: herald.alert.bind(herald) };
  const end = await work(project, queue, run, orders).catch((error: unknown): RunEnd => {
    if (error instanceof Refusal) refusal = error;
    return options.stop.end ?? { kind: 'fault', detail: refusal?.message ?? endingOf(error).detail };
  });

  const summary = renderSummary(summarize({ root, logs, statuses: queue.statuses(run), now: Date.now(), end }));
  herald.postSummary(summary);
  try {
    logs.note({ event: 'run_ended', run, end });
  } finally {
    await herald.end(end.kind === 'drained' || end.kind === 'stopped');
    letSleep();
  }
  if (refusal) throw refusal;
  return { end, summary };
}

async function work(project: HeldProject, queue: Queue, run: string, orders: Orders & RunOptions): Promise<RunEnd> {
  const { tell, scheduled, stop } = orders;
  if (scheduled !== undefined) refuseChangedReach(project.settings, scheduled);
  const night = await openNight(project, queue, run, { ...orders, signal: stop.signal });
  let end: RunEnd;
  try {
    for (const id of orders.only) findTask(queue.statuses(), id);
    for (const { problem } of queue.tasks().invalid) night.say(problem);
    end = await new Scheduler(night, orders).run();
  } finally {
    await night.dispatcher.close?.();
  }
  await finishLanding(project);
  for (const line of await settleLateLandings(project, queue)) tell({ kind: 'ended', line });
  await adviseOnSetAside(project, queue.statuses(run), { signal: stop.signal, say: night.say });
  await prune(project, queue.statuses(run), Date.now());
  return end;
}
