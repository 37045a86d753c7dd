import { setTimeout as sleep } from 'node:timers/promises';
import { type HeldProject, tryHold } from '../land/lock.ts';
import { openRuns } from '../log/unsettled.ts';
import type { Project } from '../queue/project.ts';
import { localTime, warn } from './output.ts';

/** Another command holds the repository for a moment while it clears up after a killed run. */
const patience = { tries: 15, pause: 200 };

/** Takes the repository, or says who has it. */
export async function hold(project: Project): Promise<HeldProject | undefined> {
  for (let tries = 0; tries < patience.tries; tries += 1) {
    const held = tryHold(project);
    if (held) return held;
    await sleep(patience.pause);
  }
  const other = openRuns(project.logs.journal.read()).at(-1);
  warn(`Another run holds this repository${other ? ` (process ${other.pid}, since ${localTime(other.at)})` : ''}.`);
  return undefined;
}
