import { copyCommits, ownIdentity } from '../../workers/git/stores.ts';
import { commitTree } from '../../workers/git/trees.ts';
import { messageOf } from '../../workers/protocol/outcomes.ts';
import { redactorOfVariables } from '../../workers/sandbox/redact.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { History } from '../queue/history.ts';
import { landingMessage, unfinishedMessage } from '../queue/messages.ts';
import type { Project } from '../queue/project.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { worktreesOn } from './worktrees.ts';

export interface Closing {
  /** Its `commit` is what landed, or the work to keep. */
  line: AttemptLine;
  excerpt?: string;
  /** The task as it stood before this attempt. */
  status?: Pick<TaskStatus, 'task' | 'failures'>;
}

/** Ends an attempt: work that did not land goes on the task's branch, and then the log gets its line. */
export async function settle(project: Project, history: History, closing: Closing): Promise<AttemptLine> {
  const { logs, stores, settings } = project;
  const redact = redactorOfVariables(settings.secrets);
  let line = { ...closing.line, detail: redact(closing.line.detail) };
  try {
    // A worker's keys are not known here, so its work is written out only once the guards have found none in it.
    if (line.commit && (!settings.redis || passedGuards(line))) {
      const diff = await stores.private.text(['diff-tree', '--patch', '--find-renames', line.base, line.commit]);
      logs.saveEvidence(line.id, 'change.diff', `${redact(diff)}\n`);
    }
    if (closing.excerpt) logs.saveEvidence(line.id, 'failure.txt', redact(closing.excerpt));
    if (line.outcome === 'merged') await dropBranches(project, history, line.task);
    else if (line.commit) line = { ...line, ...(await keep(project, history, { ...closing, line }, line.commit)) };
  } catch (error) {
    // The line must be written all the same. The work is still under its ref in the private store.
    line = { ...line, detail: `${line.detail} Its branch or files could not be updated: ${redact(messageOf(error))}` };
  }
  logs.record(line);
  return line;
}

function passedGuards({ reached, reason }: AttemptLine): boolean {
  return ['review', 'clean_run', 'land'].includes(reached ?? '') || ['test_failed', 'suite_failed'].includes(reason);
}

async function keep(
  project: Project,
  history: History,
  closing: Closing,
  work: string,
): Promise<{ commit: string; kept: string }> {
  const { git, stores } = project;
  const { line } = closing;
  // The branch will say how the attempt ended, so the log must come to say the same.
  project.logs.note({ event: 'judged', line });
  const commit = await commitToKeep(project, closing, work);
  stores.keepWork(line.id, commit);
  await copyCommits(stores.private, git, commit, line.base);

  await history.readBranches(line.task);
  const usual = `nightjar/${line.task}`;
  // No id holds an @, so this name is no other task's.
  const kept = (await isOurs(project, history, usual)) ? usual : `${usual}@${line.attempt}`;
  const old = history.branches.get(kept)?.commit ?? '';
  await git.run(['update-ref', '--create-reflog', '-m', `nightjar: ${line.id}`, `refs/heads/${kept}`, commit, old]);
  await history.readBranches(line.task);
  return { commit, kept };
}

async function commitToKeep({ stores }: Project, { line, status }: Closing, work: string): Promise<string> {
  // A proposal is the very commit that passed.
  if (line.outcome === 'proposed' && line.reason !== 'checkout_in_the_way') return work;
  // Work that waits to land gets the message that it would land with, so that a merge by hand counts as the task's.
  const message =
    line.outcome === 'proposed' && status?.task
      ? landingMessage(status.task, line.id)
      : unfinishedMessage(line, (status?.failures ?? 0) + (line.outcome === 'failed' ? 1 : 0));
  return commitTree(stores.private, work, line.base, message);
}

async function dropBranches(project: Project, history: History, task: string): Promise<void> {
  for (const [name, { commit }] of history.branches) {
    if (name.replace(/@\d+$/, '') !== `nightjar/${task}` || !(await isOurs(project, history, name))) continue;
    await project.git.run(['update-ref', '-d', `refs/heads/${name}`, commit], { allow: [1, 128] });
    history.branches.delete(name);
  }
}

/** A branch that the user has checked out, or has committed to, is theirs. */
async function isOurs(project: Project, history: History, name: string): Promise<boolean> {
  const branch = history.branches.get(name);
  if (!branch) return true;
  const proposed = project.logs.journal
    .read()
    .some((entry) => entry.event === 'judged' && entry.line.commit === branch.commit);
  return (proposed || branch.committer === ownIdentity.email) && (await worktreesOn(project, name)).length === 0;
}
