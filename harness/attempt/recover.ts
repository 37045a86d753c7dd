import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { clearLeftovers } from '../../workers/jobs/checkout.ts';
import { readLines } from '../../workers/lib/files.ts';
import { finishLanding } from '../land/local/local-branch.ts';
import { gitDirs } from '../land/local/worktrees.ts';
import { copyToPublicStore } from '../land/public-store.ts';
import { fetchRemote } from '../land/remote-branch.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { succeeded } from '../log/attempt-line.ts';
import { ownFiles } from '../log/logs.ts';
import { keepLogsPrivate } from '../log/private-logs.ts';
import { type OpenAttempt, openAttempts, openRuns } from '../log/unfinished.ts';
import type { LockedProject } from '../project/lock.ts';
import type { Project } from '../project/project.ts';
import { stateRef } from '../project/saved-state.ts';
import { unlessBeaten } from '../queue/candidates.ts';
import { jobIdsOf } from '../queue/names.ts';
import { Queue } from '../queue/queue.ts';
import type { RunContext } from '../run/context.ts';
import { receiveSavedWork } from '../run/received-work.ts';
import { finishAttempt } from './finish.ts';
import { fetchWork } from './task-branch.ts';

/** git holds a ref's lock for an instant. One that is still there after this was left by a git that was killed. */
const lockLifetime = 1000;

/**
 * Brings the journal, the log, git and the user's checkout back into agreement after a kill, and returns the lines
 * that it wrote. The caller holds the repository. Each step can itself be cut off and done again.
 */
export async function recover(project: Project, queue: Queue): Promise<AttemptLine[]> {
  const { logs, stores, git, settings } = project;
  const killed = openRuns(logs.journal.read());
  await clearLeftovers(stores);
  if (killed.length > 0) await clearRefLocks(project);

  const open = openAttempts(logs.journal.read(), logs.attempts.read());
  const landing = open.findLast((attempt) => attempt.landing)?.landing;
  // If the remote is out of reach, `logLateLandings` finds out later whether the push went through.
  if (landing && settings.remote) await fetchRemote(project, settings.remote).catch(() => undefined);
  const tip = await git.resolve(project.targetRef);
  await finishLanding(project);
  if (tip) await queue.follow(tip);

  const statuses = open.length > 0 ? queue.statuses() : [];
  const written: AttemptLine[] = [];
  // Those that succeeded come first, so that the others end as they would have.
  const succeeds = ({ line, landing }: OpenAttempt): number => Number(landing !== undefined || succeeded(line));
  for (const { line, landing } of open.toSorted((a, b) => succeeds(b) - succeeds(a))) {
    if (tip && line.url) await takeSharedWork(project, line, tip);
    const last =
      landing && tookPlace(queue, landing)
        ? landing
        : unlessBeaten(await withSavedWork(project, line), logs.attempts.read());
    const status = statuses.find(({ id }) => id === line.task);
    written.push(await finishAttempt(project, queue.history, { line: last, status }));
  }
  written.push(...(await logLateLandings(project, queue)));
  for (const { run } of killed) logs.addToJournal({ event: 'run_recovered', run });
  return written;
}

/** A fresh clone has no stores yet. If this fails, the pull request is logged all the same. */
async function takeSharedWork(project: Project, { commit }: AttemptLine, tip: string): Promise<void> {
  await copyToPublicStore(project, tip)
    .then(() => commit !== null && fetchWork(project, { commit }))
    .catch(() => {});
}

/** A job may have put work under a ref that the journal has not heard of. */
async function withSavedWork(project: Project, line: AttemptLine): Promise<AttemptLine> {
  if (line.commit) return (await isOnAnotherMachine(project, line)) ? { ...line, commit: null } : line;
  for (const job of jobIdsOf(line)) {
    const saved = project.stores.workOf(job);
    // The journal's base dates from before the attempt looked at the target.
    if (saved) return { ...line, ...(await receiveSavedWork(project, job, saved)) };
  }
  return line;
}

/** Work that had not come onto a branch when the run of another clone died. */
async function isOnAnotherMachine({ settings, stores, git }: Project, line: AttemptLine): Promise<boolean> {
  if (!settings.share_state || succeeded(line) || jobIdsOf(line).some((job) => stores.workOf(job))) return false;
  return !(await git.succeeds(['cat-file', '-e', `${line.commit}`]));
}

/**
 * A landing that was cut off may have taken place all the same, as when the network fails in mid-push.
 * Once the target shows it, its attempt gets a second line, which says `merged`.
 */
export async function logLateLandings(project: Project, queue: Queue): Promise<AttemptLine[]> {
  const outcomes = new Map(project.logs.attempts.read().map(({ id, outcome }) => [id, outcome]));
  const written: AttemptLine[] = [];
  for (const { line } of project.logs.journalEntries('landing')) {
    const outcome = outcomes.get(line.id);
    const wasCutOff = outcome === 'fault' || outcome === 'superseded';
    if (!wasCutOff || !tookPlace(queue, line)) continue;
    written.push(await finishAttempt(project, queue.history, { line }));
    outcomes.set(line.id, 'merged');
  }
  return written;
}

/** By the attempt's id, since the user may have rebased the branch in the meantime. */
function tookPlace(queue: Queue, landing: AttemptLine): boolean {
  return queue.history.landings.get(landing.task)?.some(({ attemptId }) => attemptId === landing.id) ?? false;
}

async function clearRefLocks(project: Project): Promise<void> {
  const { commonDir, targetRef } = project;
  const ours = join(commonDir, 'refs/heads/nightjar');
  const branchFiles = statSync(ours, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(ours) : [];
  const locks = [
    join(commonDir, `${targetRef}.lock`),
    join(commonDir, `${stateRef}.lock`),
    join(commonDir, 'packed-refs.lock'),
    ...gitDirs(project).flatMap((gitDir) => [join(gitDir, 'HEAD.lock'), join(gitDir, 'reftable/tables.list.lock')]),
    ...branchFiles.map((name) => join(ours, name)),
  ].filter((path) => path.endsWith('.lock') && existsSync(path));
  if (locks.length === 0) return;
  const stamp = (path: string): bigint | undefined => statSync(path, { bigint: true, throwIfNoEntry: false })?.ctimeNs;
  const before = locks.map(stamp);
  await sleep(lockLifetime);
  for (const [at, path] of locks.entries()) if (stamp(path) === before[at]) rmSync(path, { force: true });
}

/** Opens the queue of a repository that has just been taken hold of, and clears what a killed run left there. */
export async function openQueueAndRecover(project: LockedProject, tell: RunContext['tell']): Promise<Queue> {
  const queue = await Queue.open(project);
  keepLogsPrivate(project.logs);
  keepLogsOutOfGit(project);
  for (const line of await recover(project, queue)) tell({ kind: 'ended', line });
  return queue;
}

/** Through `info/exclude`, which changes no file of the project. */
function keepLogsOutOfGit({ root, commonDir, logs }: Project): void {
  const folder = relative(root, logs.dir);
  if (folder.startsWith('..')) return;
  const file = join(commonDir, 'info/exclude');
  const listed = readLines(file);
  const patterns = [...ownFiles, '.npmignore'].map((name) => `/${join(folder, name).replace(/[\\*?[]/g, '\\$&')}`);
  const missing = patterns.filter((pattern) => !listed.includes(pattern));
  mkdirSync(join(commonDir, 'info'), { recursive: true });
  if (missing.length > 0) appendFileSync(file, `\n# nightjar's logs\n${missing.join('\n')}\n`);
}
