import { setTimeout as sleep } from 'node:timers/promises';
import { openRuns } from '../log/unfinished.ts';
import { type LockedProject, tryLockProject } from '../project/lock.ts';
import type { Project } from '../project/project.ts';
import { localTime, warn } from './output.ts';

/** Another command holds the repository for a moment while it clears up after a killed run. */
const retry = { tries: 15, pause: 200 };

/** Locks the repository, or says who has the lock. */
export async function lockProject(project: Project): Promise<LockedProject | undefined> {
  for (let tries = 0; tries < retry.tries; tries += 1) {
    const held = tryLockProject(project);
    if (held) return held;
    await sleep(retry.pause);
  }
  const other = openRuns(project.logs.journal.read()).at(-1);
  warn(
    `Another nightjar command is running in this repository${other ? ` (process ${other.pid}, since ${localTime(other.at)})` : ''}. Wait for it to finish, or stop it.`,
  );
  return undefined;
}
