import { setTimeout as sleep } from 'node:timers/promises';
import { ending } from '../../workers/protocol/outcomes.ts';
import { type HeldProject, tryHold } from '../land/lock.ts';
import { openRuns } from '../log/unsettled.ts';
import { findTask } from '../queue/find-task.ts';
import { openProject, type Project } from '../queue/project.ts';
import { Queue } from '../queue/queue.ts';
import { runNight } from '../schedule/run-night.ts';
import { Stop } from '../schedule/stop.ts';
import { narrate } from './narrate.ts';
import type { Options } from './options.ts';
import { localTime, print, warn } from './output.ts';

/** Another command holds the repository for a moment while it clears up after a killed run. */
const patience = { tries: 15, pause: 200 };

export async function main(only: string[], options: Options & { until?: Date; workers?: number }): Promise<number> {
  const project = await openProject(options.C, 'required');
  // Here a typo costs no summary. With a remote it must wait for the first fetch.
  if (only.length > 0 && !project.settings.remote) {
    const statuses = (await Queue.open(project)).statuses();
    for (const id of only) findTask(statuses, id);
  }
  const held = await hold(project);
  if (!held) {
    const other = openRuns(project.logs.journal.read()).at(-1);
    warn(`Another run holds this repository${other ? ` (process ${other.pid}, since ${localTime(other.at)})` : ''}.`);
    return 1;
  }

  const stop = new Stop();
  stopOnSignals(stop);
  if (options.until) stopAt(stop, options.until);
  const workers = options.workers ?? project.settings.workers;
  const { end, summary } = await runNight(held, { only, workers, stop, tell: narrate });
  print(`\n${summary.text.trimEnd()}`);
  return end.kind === 'fault' || end.kind === 'base_red' ? 1 : 0;
}

async function hold(project: Project): Promise<HeldProject | undefined> {
  for (let tries = 1; tries < patience.tries; tries += 1) {
    const held = tryHold(project);
    if (held) return held;
    await sleep(patience.pause);
  }
  return tryHold(project);
}

function stopOnSignals(stop: Stop): void {
  let presses = 0;
  process.on('SIGINT', () => {
    presses += 1;
    const text =
      presses === 1
        ? 'Finishing what is running. Press Ctrl-C again to stop now.'
        : 'Stopping now. Work so far is kept.';
    narrate({ kind: 'note', text });
    if (presses === 1) stop.finish('You pressed Ctrl-C.');
    else stop.now(ending('superseded', 'stopped', 'You pressed Ctrl-C twice.'));
  });
  for (const signal of ['SIGTERM', 'SIGHUP']) {
    process.on(signal, () => stop.now(ending('fault', 'interrupted', `nightjar was told to stop (${signal}).`)));
  }
}

/** By the wall clock, which a timer would fall behind when the machine sleeps. */
function stopAt(stop: Stop, until: Date): void {
  const due = ending('superseded', 'stopped', `The time was up (--until ${localTime(until.getTime()).slice(11, 16)}).`);
  setInterval(() => Date.now() >= until.getTime() && stop.now(due), 250).unref();
}
