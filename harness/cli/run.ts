import { Refusal } from '../../workers/lib/errors.ts';
import { openProject, openUntrusted, type Project } from '../project/project.ts';
import { findRepository } from '../project/repository.ts';
import { refuseUntrusted, trustAsScheduled } from '../project/trust.ts';
import { Queue } from '../queue/queue.ts';
import { findTask } from '../queue/task-status.ts';
import { StopRequest } from '../run/stop-request.ts';
import { runNight } from '../schedule/run.ts';
import { changedSince, refuseChangedSettings } from '../settings/fingerprint.ts';
import { duration } from '../yaml/fields.ts';
import { lockProject } from './lock-project.ts';
import { deadline, isWithinHours, type Options } from './options.ts';
import { print } from './output.ts';
import { plainView, type View } from './plain-view.ts';

interface RunFlags extends Options {
  until?: Date;
  for?: string;
  workers?: number;
  watch?: boolean;
  summaryAt: string;
  scheduled?: string;
  /** In a workflow: what the user trusted when `schedule` wrote it. */
  hosted?: string;
  /** When a scheduled run was due. A timer makes up for a start that the machine slept through. */
  from?: string;
}

interface End {
  at: Date;
  message: string;
}

/** How soon a time of day is noticed. It goes by the wall clock, which a timer would fall behind in sleep. */
const clockCheck = 250;

export async function main(only: string[], flags: RunFlags): Promise<number> {
  if (flags.from && flags.until && !isWithinHours(flags.from, flags.until)) {
    print(`This run was due at ${flags.from}, and its hours are over. It does not start.`);
    return 0;
  }
  const ends = endOf(flags);
  const isHosted = flags.hosted !== undefined;
  if (flags.hosted !== undefined) trustAsScheduled(await findRepository(flags.C), flags.hosted);
  const { opened, checkSettings } =
    flags.scheduled === undefined
      ? { opened: await openProject(flags.C, 'required') }
      : await openScheduled(flags.C, flags.scheduled);
  // Here a typo costs no summary. With a remote it must wait for the first fetch.
  if (only.length > 0 && !opened.settings.remote) {
    const statuses = (await Queue.open(opened)).statuses();
    for (const id of only) findTask(statuses, id);
  }
  const project = await lockProject(opened);
  if (!project) return 1;

  const { watch = false, workers = project.settings.workers } = flags;
  // With --watch, each day is a run with its own summary and its own run_cost.
  for (;;) {
    const view = await openView();
    const stop = new StopRequest();
    const dayEnds = watch ? deadline(flags.summaryAt) : undefined;
    const listener = listen(stop, view, { ends, dayEnds, isHosted });
    const { end, summary } = await runNight(project, {
      only,
      workers,
      watch,
      checkSettings,
      waits: isHosted || flags.scheduled !== undefined,
      stop,
      tell: view.tell,
    }).finally(view.close);
    print(`\n${summary.text.trimEnd()}`);
    if (end.kind === 'fault' || end.kind === 'base_red') return 1;
    if (!watch || listener.close() === 'for good') return 0;
  }
}

/** Whichever of `--until` and `--for` comes first. */
function endOf({ until, for: length }: RunFlags): End | undefined {
  const ends: End[] = [];
  const time = until?.toLocaleTimeString('sv-SE', { timeStyle: 'short' });
  if (until) ends.push({ at: until, message: `The run reached its end time (--until ${time}).` });
  if (length !== undefined) {
    const { data, error } = duration.safeParse(length);
    if (error) throw new Refusal(`--for ${error.issues[0]?.message}`);
    ends.push({ at: new Date(Date.now() + data), message: `The run reached its time limit (--for ${length}).` });
  }
  return ends.sort((a, b) => a.at.getTime() - b.at.getTime())[0];
}

/** Nobody watches it start, so its refusal goes into a summary. That is sent only where trusted settings say. */
async function openScheduled(folder: string, fingerprint: string): Promise<{ opened: Project; checkSettings(): void }> {
  const { project, untrusted } = await openUntrusted(folder, 'required', fingerprint);
  const { settings } = project;
  const channels = Object.entries(settings.notify).filter(
    ([key]) => !untrusted.some(({ name }) => name === `notify.${key}`),
  );
  const checkSettings = (): void => {
    refuseUntrusted(untrusted);
    refuseChangedSettings(settings, fingerprint);
  };
  // Even a run that is refused would first push its state there.
  const unaccepted = [...untrusted.map(({ name }) => name), ...changedSince(settings, fingerprint)];
  if (settings.share_state && unaccepted.some((name) => name === 'share_state' || name === 'remote')) checkSettings();
  return { opened: { ...project, settings: { ...settings, notify: Object.fromEntries(channels) } }, checkSettings };
}

async function openView(): Promise<View> {
  const canRedraw = process.stdout.rows > 0 && process.env.TERM !== 'dumb';
  return canRedraw ? (await import('./live-view.ts')).liveView() : plainView();
}

/** Ends the run when the user, the system or the clock says so. */
function listen(
  stop: StopRequest,
  view: View,
  { ends, dayEnds, isHosted }: { ends?: End; dayEnds?: Date; isHosted: boolean },
): { close(): 'for good' | 'for the day' } {
  let presses = 0;
  const onPress = (): void => {
    presses += 1;
    const text =
      presses === 1
        ? 'Finishing what is running. Press Ctrl-C again to stop now.'
        : 'Stopping now. Work so far is kept.';
    view.tell({ kind: 'note', text });
    if (presses === 1) stop.finish('You pressed Ctrl-C.');
    else stop.now({ reason: 'stopped', message: 'You pressed Ctrl-C twice.' });
  };
  const onSignal = (signal: string): void =>
    stop.now({ reason: 'interrupted', message: `The run was stopped by ${signal}.` });
  // GitHub cancels a job with SIGINT, and kills it ten seconds later.
  const handlers = Object.entries({ SIGINT: isHosted ? onSignal : onPress, SIGTERM: onSignal, SIGHUP: onSignal });
  for (const [signal, handler] of handlers) process.on(signal, handler);

  const timer = setInterval(() => {
    const now = new Date();
    if (ends && now >= ends.at) {
      stop.now({ reason: 'stopped', message: ends.message });
    } else if (dayEnds && now >= dayEnds) {
      stop.finish('This is the daily summary. nightjar keeps watching for tasks.');
    }
  }, clockCheck).unref();

  return {
    close() {
      clearInterval(timer);
      for (const [signal, handler] of handlers) process.off(signal, handler);
      return presses > 0 || stop.signal.aborted ? 'for good' : 'for the day';
    },
  };
}
