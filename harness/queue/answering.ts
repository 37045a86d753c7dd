// A person's three answers: approve, reply and close. The terminal is one channel for them, and a forge is another.
// Each takes the task as the person saw it, and returns why the answer was not taken, if it was not.
import { plainText } from '../../workers/lib/text.ts';
import type { Reply } from '../log/journal-entry.ts';
import { openAttempts } from '../log/unfinished.ts';
import type { Project } from '../project/project.ts';
import { saveState } from '../project/saved-state.ts';
import { needsWriter } from '../tasks/task.ts';
import { Queue } from './queue.ts';
import { type TaskStatus, taskWithId } from './task-status.ts';

/** In characters. Every request to the model carries it. */
export const longestReply = 20_000;

/** Why there is nothing to approve, if so. */
export function whyNotApprove(status: TaskStatus): string | undefined {
  const { id, state, task, proposal } = status;
  if (state === 'merged') return `${id} has merged.`;
  if (state === 'closed') return isClosed(id);
  if (!task) return status.detail ?? `${id} is invalid.`;
  if (proposal?.waitsFor === 'rework' || (task.draft && needsWriter(task) && !task.draft.outdated))
    return `${id} has a reply that no agent has acted on yet. The next run makes the version to approve.`;
  if (proposal?.url) return `${id} is a pull request. Merge it to approve it: ${proposal.url}`;
  if (!proposal && status.inCleanRun?.facts?.opened_tests)
    return `${id} edits existing tests, and is still being checked. Approve it once \`nightjar review\` shows those edits.`;
  if (task.draft || proposal || status.inCleanRun || status.approval) return undefined;
  const hint = needsWriter(task) ? `Run \`nightjar draft ${id}\` first.` : `It is ${state.replace('_', ' ')}.`;
  return `${id} has no drafted tests and no change that waits for approval. ${hint}`;
}

/** Covers the tests and the change that `seen` has, and nothing later. `edited` is a draft that the person has just saved. */
export async function approve(project: Project, seen: TaskStatus, edited?: string): Promise<string | undefined> {
  const { id, task, proposal, inCleanRun, current } = seen;
  const now = await statusNow(project, id);
  const objection = whyNotApprove(seen) ?? (now.state === 'merged' ? undefined : whyNotApprove(now));
  if (objection) return objection;
  const draft = edited ?? task?.draft?.id;
  if (versionOf(now, now.task?.draft?.id) !== versionOf(seen, draft))
    return `${id} has changed since you saw it, and was not approved. Look at it again.`;
  const attempt = (proposal?.line ?? inCleanRun ?? (seen.approval ? current.at(-1) : undefined))?.id;
  project.logs.addToJournal({ event: 'approved', task: id, draft, attempt });
  if (seen.state === 'set_aside' && !proposal && (edited || seen.reason === 'test_disputed'))
    project.logs.addToJournal({ event: 'requeued', task: id, after: seen.tries });
  await saveState(project);
  return undefined;
}

export function isApproved({ state, approval, task }: TaskStatus): boolean {
  return state !== 'merged' && (approval !== undefined || task?.draft?.approved === true);
}

/** Takes back an approval, and asks no agent for anything. An attempt that has begun with it is not stopped. */
export async function withdraw(project: Project, { id }: TaskStatus): Promise<string | undefined> {
  project.logs.addToJournal({ event: 'withdrawn', task: id });
  await saveState(project);
  const { state } = await statusNow(project, id);
  if (state === 'merged') return `${id} has merged. To take it back, use \`nightjar revert ${id}\`.`;
  return state === 'running' ? `${id} is running, and may still land. A reply or a close stops it.` : undefined;
}

/** `origin` is for one that came from a forge. */
export async function reply(
  project: Project,
  seen: TaskStatus,
  words: string,
  origin: Pick<Reply, 'source' | 'by' | 'log'> = {},
): Promise<string | undefined> {
  const { id, proposal, inCleanRun, reason, detail } = seen;
  const text = plainText(words).trim();
  if (text === '') return `The reply to ${id} is empty. Say what is to change.`;
  if (text.length > longestReply)
    return `The reply is longer than ${longestReply} characters. Put the rest into the spec.`;
  const { state } = await statusNow(project, id);
  if (state === 'merged') return `${id} has merged. Add a new task for a further change, or revert it first.`;
  if (state === 'closed') return isClosed(id);

  const question = reason === 'questions' || reason === 'test_disputed' ? (detail ?? undefined) : undefined;
  const to = proposal ?? (inCleanRun?.commit ? { head: inCleanRun.commit, base: inCleanRun.base } : undefined);
  const { logs } = project;
  logs.addToJournal({ event: 'replied', task: id, text, question, head: to?.head, base: to?.base, ...origin });
  if (reason === 'reverted' || reason === 'vanished')
    logs.addToJournal({ event: 'requeued', task: id, after: seen.tries });
  await saveState(project);
  return cameTooLate(project, id);
}

export async function close(project: Project, seen: TaskStatus, why?: string): Promise<string | undefined> {
  const { id } = seen;
  const { state, tries, proposal, kept, answers } = await statusNow(project, id);
  if (state === 'merged') return `${id} has merged. To take it back, use \`nightjar revert ${id}\`.`;
  if (state === 'closed' && !why?.trim()) return undefined;
  const { logs } = project;
  const underWay = openAttempts(logs.journal.read(), logs.attempts.read()).filter(({ line }) => line.task === id);
  const after = Math.max(tries, ...underWay.map(({ line }) => line.attempt));
  const commit =
    (proposal?.isAdopted && proposal.head) ||
    (kept && (await project.git.resolve(`refs/heads/${kept}`))) ||
    answers.closed?.commit;
  logs.addToJournal({ event: 'closed', task: id, after, why: why?.trim() || undefined, commit });
  await saveState(project);
  return cameTooLate(project, id);
}

/** An agent's later work has another attempt's id, and so is never covered. These change under the same id. */
function versionOf({ answers, task }: TaskStatus, draft: string | undefined): string {
  return JSON.stringify([
    task?.revision,
    draft,
    answers.replies.length,
    [...answers.adoptions.values()].map(({ head }) => head),
  ]);
}

async function statusNow(project: Project, id: string): Promise<TaskStatus> {
  return taskWithId((await Queue.open(project)).statuses(), id);
}

/** A run writes that it is landing and then looks for answers, so one of the two sees the other. */
async function cameTooLate(project: Project, id: string): Promise<string | undefined> {
  const { journal, attempts } = project.logs;
  const isLanding = openAttempts(journal.read(), attempts.read()).some(
    ({ line, landing }) => line.task === id && landing,
  );
  if (!isLanding && (await statusNow(project, id)).state !== 'merged') return undefined;
  return `${id} was landing at that moment. Your answer is recorded, but may have come too late: see \`nightjar show ${id}\`.`;
}

function isClosed(id: string): string {
  return `${id} is closed. \`nightjar requeue ${id}\` opens it again.`;
}
