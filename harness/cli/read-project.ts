import { existsSync, readdirSync } from 'node:fs';
import { Refusal } from '../../workers/lib/errors.ts';
import { firstFew } from '../../workers/lib/text.ts';
import { heldLanding } from '../land/local/index-lock.ts';
import { gitDirs } from '../land/local/worktrees.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Logs } from '../log/logs.ts';
import { openRuns } from '../log/unfinished.ts';
import { openUntrusted, type Project } from '../project/project.ts';
import { howToRestoreInputs } from '../project/saved-inputs.ts';
import { refuseUntrusted } from '../project/trust.ts';
import { withoutTheirFiles } from '../queue/inputs.ts';
import { Queue } from '../queue/queue.ts';
import { findTask, type TaskStatus, taskWithId } from '../queue/task-status.ts';
import type { RunEvent } from '../run/context.ts';
import { warn } from './output.ts';

const mostListed = 5;

/** The project as it stands, for a command that is not a run. What a killed run left is cleared first, and
 * what the user has done to proposals is taken in. */
export async function readProject(
  folder: string,
  environment: 'required' | 'optional' = 'optional',
): Promise<{ project: Project; statuses: TaskStatus[] }> {
  const { project: opened, untrusted } = await openUntrusted(folder, environment);
  // Only a command that contacts something needs the variables.
  if (environment === 'required') refuseUntrusted(untrusted);
  const isShared = opened.settings.share_state;
  if (isShared && untrusted.length > 0)
    warn('Until you run `nightjar trust`, this clone does not see the shared state, and its answers stay here.');
  const { project, held } =
    isShared && untrusted.length === 0
      ? await (await import('./share.ts')).withSharedState(opened)
      : { project: opened, held: 'no' };
  if (untrusted.length === 0 && (held === 'here' || (held === 'no' && mayHaveLeftovers(project))))
    await clearUp(project);
  const queue = await Queue.open(project);
  const statuses = queue.statuses();
  await warnOfLostFiles(project, queue);
  if (untrusted.length > 0 || !statuses.some(({ proposal }) => proposal)) return { project, statuses };
  const known = project.logs.journal.read().length;
  await (await import('../attempt/follow-proposals.ts')).followProposals(project, queue, { say: warn });
  return { project, statuses: project.logs.journal.read().length > known ? queue.statuses() : statuses };
}

async function clearUp(project: Project): Promise<void> {
  const locked = (await import('../project/lock.ts')).tryLockProject(project);
  if (!locked) return;
  const [{ recover }, { holdingQueue }] = await Promise.all([
    import('../attempt/recover.ts'),
    import('../share/hold-queue.ts'),
  ]);
  try {
    const lines = await holdingQueue(locked, { say: warn }, async (held) => recover(held, await Queue.open(held)));
    for (const line of lines) warnOfRecovered(line);
  } catch (error) {
    // The command itself needs no hold on the queue.
    if (!(error instanceof Refusal && project.settings.share_state)) throw error;
    warn(error.message);
  } finally {
    locked.release();
  }
}

/** For an answer. The whole id of a task that is gone is not taken for a prefix of another's. */
export function taskNamed({ logs }: Project, statuses: TaskStatus[], typed: string): TaskStatus {
  return logs.attempts.read().some(({ task }) => task === typed)
    ? taskWithId(statuses, typed)
    : findTask(statuses, typed);
}

export function tasksNamed(project: Project, statuses: TaskStatus[], typed: string[]): TaskStatus[] {
  return [...new Set(typed.map((each) => taskNamed(project, statuses, each)))];
}

async function warnOfLostFiles(project: Project, queue: Queue): Promise<void> {
  const ids = withoutTheirFiles(project, queue);
  const copy = ids.length > 0 && (await howToRestoreInputs(project));
  if (copy) warn(`Changes wait on branches, but their tasks' files are gone: ${firstFew(ids, mostListed)}. ${copy}`);
}

function mayHaveLeftovers(project: Project): boolean {
  const { workDir } = project.stores;
  const hasWorkspaces = existsSync(workDir) && readdirSync(workDir).length > 0;
  return hasWorkspaces || openRuns(project.logs.journal.read()).length > 0 || gitDirs(project).some(heldLanding);
}

export function warnOfUnreadable({ attempts }: Logs): void {
  for (const line of attempts.unreadable) warn(`${attempts.path}:${line}: this line cannot be read, and was left out.`);
}

function warnOfRecovered({ task, outcome, reason }: AttemptLine): void {
  warn(`Recovered an attempt from a killed run: ${task} ${outcome} (${reason}).`);
}

/** For a command that uses the parts of a run, but shows no progress. */
export function warnOfEvent(event: RunEvent): void {
  if (event.kind === 'note') warn(event.text);
  if (event.kind === 'ended') warnOfRecovered(event.line);
}
