import { setTimeout as sleep } from 'node:timers/promises';
import { runOf } from '../log/journal-entry.ts';
import { openRuns } from '../log/unfinished.ts';
import { type LockedProject, tryLockProject } from '../project/lock.ts';
import type { Project } from '../project/project.ts';
import { localTime, warn } from './output.ts';

/** A command holds the repository for a moment while it clears up after a kill, and longer while it sends its summary. */
const retry = { tries: 15, whileSending: 600, pause: 200 };

/** Locks the repository, or says who has the lock. */
export async function lockProject(project: Project): Promise<LockedProject | undefined> {
  const isSending = (): boolean => {
    const last = project.logs.journal.read().findLast(runOf);
    return last?.event === 'run_ended' && isAlive(project.logs.journalEntries('run_started').at(-1)?.pid);
  };
  for (let tries = 0, most = retry.tries; tries < most; tries += 1) {
    const held = tryLockProject(project);
    if (held) return held;
    if (isSending()) most = Math.min(tries + retry.tries, retry.whileSending);
    await sleep(retry.pause);
  }
  const other = openRuns(project.logs.journal.read()).at(-1);
  warn(
    `Another nightjar command is running in this repository${other ? ` (process ${other.pid}, since ${localTime(other.at)})` : ''}. Wait for it to finish, or stop it.`,
  );
  return undefined;
}

function isAlive(pid: number | undefined): boolean {
  try {
    return pid !== undefined && process.kill(pid, 0);
  } catch {
    return false;
  }
}
