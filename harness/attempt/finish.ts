import { commitTree } from '../../workers/git/trees.ts';
import { messageOf } from '../../workers/lib/errors.ts';
import { firstFew } from '../../workers/lib/text.ts';
import { Committer, signedOff } from '../land/committer.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { reachedCleanRun } from '../log/attempt-line.ts';
import { redactorOfProject } from '../project/copied-files.ts';
import type { Project } from '../project/project.ts';
import { failuresIn, inSameSet } from '../queue/candidates.ts';
import { landingMessage, unfinishedMessage } from '../queue/commit-messages.ts';
import type { GitHistory } from '../queue/git-history.ts';
import { leftNothing } from '../queue/proposal.ts';
import { resumeAfter } from '../queue/resume-point.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { type SanitizedWork, sanitizedWork } from './sanitized-work.ts';
import { commitAfter, dropBranches, putOnBranch } from './task-branch.ts';

const pathsNamed = 3;

export interface EndedAttempt {
  /** Its `commit` is what landed, or the work to keep. */
  line: AttemptLine;
  excerpt?: string;
  /** The task as it stood before this attempt. */
  status?: Pick<TaskStatus, 'task' | 'failures' | 'attempts' | 'current' | 'proposal'>;
}

/** Ends an attempt: work that did not land goes on the task's branch, and then the log gets its line. */
export async function finishAttempt(project: Project, history: GitHistory, ended: EndedAttempt): Promise<AttemptLine> {
  const { logs, stores, settings } = project;
  const redact = await redactorOfProject(project);
  const { detail, facts } = ended.line;
  let line: AttemptLine = {
    ...ended.line,
    // Its work is the proposal's, which stays on the branch as it is.
    ...(ended.status?.proposal && reachedCleanRun(ended.line) && leftNothing(ended.line) && { commit: null }),
    detail: redact(detail),
    blocked_hosts: ended.line.blocked_hosts?.map(redact),
    facts: facts && {
      ...facts,
      paths: facts.paths?.map(redact),
      concerns: facts.concerns?.map(({ cause, text }) => ({ cause, text: redact(text) })),
    },
  };
  try {
    const sanitized = line.commit ? await sanitizedWork(project, line, line.commit, ended.status?.task) : undefined;
    // A worker's keys are not known here, so its work is written out only once the guards have found none in it.
    if (sanitized && (!settings.redis || passedGuards(line))) {
      const diff = await stores.private.text(['diff-tree', '--patch', '--find-renames', line.base, sanitized.tree]);
      logs.saveEvidence(line.id, 'change.diff', `${redact(diff)}\n`);
    }
    if (ended.excerpt) logs.saveEvidence(line.id, 'failure.txt', redact(ended.excerpt));
    if (line.outcome === 'merged') await dropBranches(project, history, line.task);
    else if (line.commit && sanitized)
      line = { ...line, ...(await keep(project, history, { ...ended, line }, line.commit, sanitized)) };
  } catch (error) {
    // The line must be written all the same. The work is still under its ref in the private store.
    line = { ...line, detail: `${line.detail} Its branch or files could not be updated: ${redact(messageOf(error))}` };
  }
  if (line.outcome !== 'merged') {
    const earlier = ended.status?.current.filter(
      (other) => other.revision === line.revision && !inSameSet(other, line),
    );
    line.resume = resumeAfter([...(earlier ?? []), line]);
  }
  logs.record(line);
  return line;
}

function passedGuards(line: AttemptLine): boolean {
  return (
    line.reached === 'review' ||
    reachedCleanRun(line) ||
    line.reason === 'test_failed' ||
    line.reason === 'suite_failed' ||
    line.reason === 'lint_failed'
  );
}

async function keep(
  project: Project,
  history: GitHistory,
  ended: EndedAttempt,
  work: string,
  { tree, leftOut }: SanitizedWork,
): Promise<{ commit: string; kept?: string; detail?: string }> {
  const { line } = ended;
  // The branch will say how the attempt ended, so the log must come to say the same.
  project.logs.addToJournal({ event: 'judged', line });
  const commit = await commitToKeep(project, ended, work);
  project.stores.keepWork(line.id, commit);
  // Another candidate's work has taken its place, so there is nothing to go on with.
  if (line.reason === 'other_candidate') return { commit };
  if (leftOut.length === 0) return { commit, kept: await putOnBranch(project, history, line, commit) };
  // Where a worker's key may be in a name, no name is given.
  const what = project.settings.redis ? `${leftOut.length} of its files` : firstFew(leftOut, pathsNamed);
  const detail = `${line.detail} To keep secrets and oversized files out of your repository, its branch leaves out ${what}.`;
  const part = await commitToKeep(project, { ...ended, line: { ...line, detail } }, tree);
  return { commit, detail, kept: await putOnBranch(project, history, line, part) };
}

async function commitToKeep(project: Project, { line, status }: EndedAttempt, work: string): Promise<string> {
  const { stores, settings } = project;
  // A proposal is the very commit that passed.
  if (line.reason === 'branch' || line.reason === 'pull_request') return work;
  // Work that waits to land gets the message that it would land with, so that a merge by hand counts as the task's.
  if (line.outcome === 'proposed' && status?.task) {
    const redact = await redactorOfProject(project);
    const message = redact(landingMessage(status.task, line.id, settings.commit?.subject));
    const committer = new Committer(project);
    if (!committer.signs) return commitTree(stores.private, work, line.base, signedOff(project, message));
    // Without a signature it is kept as unfinished work, which nobody takes for a commit to merge.
    const commit = await committer.commit(`${work}^{tree}`, line.base, message).catch(() => undefined);
    if (commit) {
      // It is in the user's name, so only the journal can tell that the branch is still nightjar's.
      project.logs.addToJournal({ event: 'judged', line: { ...line, commit } });
      return commit;
    }
  }
  const { failures = 0, attempts = [] } = status ?? {};
  const message = unfinishedMessage(line, failures + failuresIn([...attempts, line]) - failuresIn(attempts));
  return commitAfter(stores, line.steps?.commit, { base: line.base, commit: work }, message);
}
