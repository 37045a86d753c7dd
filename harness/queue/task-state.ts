import { type AttemptLine, endedAt } from '../log/attempt-line.ts';
import type { Limits } from '../settings/settings.ts';
import { type InvalidTask, needsWriter, type Task } from '../tasks/task.ts';
import type { Answers } from './answers.ts';
import { bestOfEachSet, failuresIn, isExcused } from './candidates.ts';
import { type GitFacts, isNotReverted, type Landing } from './git-history.ts';
import { keptRef, taskBranch } from './names.ts';
import { approvalOf, hasHeard, notOvertaken, type Proposal, proposalOf } from './proposal.ts';
import { keepsFaulting } from './repeated-faults.ts';
import type { StatusReason, TaskStatus } from './task-status.ts';

/** All that is known of one task. */
export interface TaskHistory {
  written: Task | InvalidTask;
  attempts: readonly AttemptLine[];
  answers: Answers;
  running: boolean;
}

export interface QueueFacts {
  log: readonly AttemptLine[];
  git: GitFacts;
  limits: Pick<Limits, 'failures' | 'faults'>;
}

type StateFields = Pick<TaskStatus, 'state' | 'reason' | 'detail' | 'since'>;

/** What the rest of the log has to say. `notBlamed` is the breaker's. */
interface Others {
  notBlamed: ReadonlySet<AttemptLine>;
  offeredBy(commit: string): string | undefined;
}

/** A task's state as far as its own record decides it, before what it needs is looked at. */
export function taskState(taskHistory: TaskHistory, facts: QueueFacts, { notBlamed, offeredBy }: Others): TaskStatus {
  const { written, attempts, answers } = taskHistory;
  const { requeuedAfter, closed } = answers;
  const task = 'problem' in written ? undefined : written;
  const sinceRequeue = notOvertaken(attempts, answers).filter(
    (line) => line.revision === task?.revision && line.attempt > requeuedAfter,
  );
  const offer = proposalOf(bestOfEachSet(sinceRequeue), answers, offeredBy);
  // The task was edited and put back, and its branch has the work on that edit. The change is then offered anew.
  const isReplaced =
    offer &&
    !answers.ended.has(offer.line.id) &&
    attempts.some(({ attempt, revision, kept }) => kept && attempt > offer.line.attempt && revision !== task?.revision);
  const proposal = isReplaced ? undefined : offer;
  // A reply gives the task a new start, as a requeue does.
  const countsAfter = Math.max(requeuedAfter, attempts.findLast((line) => !hasHeard(line, answers))?.attempt ?? 0);
  const ofRevision = sinceRequeue.filter((line) => hasHeard(line, answers));
  const current = bestOfEachSet(ofRevision);
  const kept = attempts.findLast((line) => line.kept)?.kept ?? taskBranch(written.id);
  const branch = facts.git.branches.get(kept);
  // The branch carries the count too, for when the logs folder is lost.
  const note = branch?.unfinished;
  // A candidate wrote its count before the others had ended.
  const excused = attempts.some(
    (line) => line.attempt === note?.attempt && (notBlamed.has(line) || isExcused(line, attempts)),
  );
  const holds = note && note.revision === task?.revision && note.attempt > countsAfter && !excused;
  const remembered = holds && !taskHistory.running ? note : undefined;
  const failures = Math.max(failuresIn(ofRevision.filter((line) => !notBlamed.has(line))), remembered?.failures ?? 0);
  const landings = facts.git.landings.get(written.id) ?? [];
  const live = landings.findLast(isNotReverted);
  const tries = [...attempts, note, landings.at(-1)].reduce((most, each) => Math.max(most, each?.attempt ?? 0), 0);
  const limits = { ...facts.limits, ...task?.limits };

  function stateFields(): StateFields {
    if (live) return { state: 'merged', reason: 'passed', detail: null, since: live.at };
    const accepted = [...answers.ended.values()].findLast(({ answer }) => answer === 'accepted');
    if (accepted && landings.length === 0 && !attempts.some(({ started }) => started > accepted.at))
      return { state: 'merged', reason: 'passed', detail: null, since: Date.parse(accepted.at) };
    if (closed) return asClosed('closed', closed.why ? `You closed it: ${closed.why}` : 'You closed it.', closed);
    if (taskHistory.running) return { state: 'running', reason: null, detail: null };
    // A revert can change a given file, and so the revision. Only a requeue may land such a task again.
    const reverted = landings.findLast(({ attempt }) => attempt > requeuedAfter);
    if ('problem' in written) {
      const detail = reverted ? `${written.problem}\n${wasReverted(reverted, written)}` : written.problem;
      return { state: 'invalid', reason: 'invalid', detail };
    }
    if (written.hold) return { state: 'held', reason: 'hold', detail: null };

    if (reverted) return setAside('reverted', wasReverted(reverted, written), reverted.revertedAt);
    const merged = attempts.findLast(({ outcome, attempt }) => outcome === 'merged' && attempt > requeuedAfter);
    if (merged) {
      return setAside(
        'vanished',
        `Its commit ${merged.commit?.slice(0, 7)} is no longer on the branch.`,
        endedAt(merged),
      );
    }

    // A pull request can be closed after later attempts have failed, too.
    const declined = sinceRequeue.findLast(({ id }) => answers.ended.get(id)?.answer === 'declined');
    const ended = declined && answers.ended.get(declined.id);
    if (declined && ended) {
      const how = declined.url ? `Its pull request was closed: ${declined.url}.` : `Its branch ${kept} was deleted.`;
      const commit = answers.adoptions.get(declined.id)?.head ?? declined.commit ?? undefined;
      return asClosed('declined', how, { at: ended.at, commit });
    }

    const last = current.at(-1);
    if (proposal) return ofProposal(proposal);
    if (!last && countsAfter > requeuedAfter) return replied;
    if (last?.outcome === 'bad_task' || last?.facts?.blocked) return setAside(last.reason, last.detail, endedAt(last));
    if (failures >= limits.failures) {
      const failed = current.findLast(({ outcome }) => outcome === 'failed');
      if (failed) return setAside(failed.reason, failed.detail, endedAt(failed));
      return setAside(remembered?.reason ?? 'failed', `The log of its attempts is gone. See ${kept}.`, branch?.at);
    }
    if (last && keepsFaulting(current, facts.log, limits.faults)) {
      const detail = `${last.detail} That happened ${limits.faults} times in a row, and to no other task.`;
      return setAside(last.reason, detail, endedAt(last));
    }
    return { state: 'queued', reason: last?.reason ?? null, detail: last?.detail ?? null };
  }

  function ofProposal({ line, waitsFor, isAdopted }: Proposal): StateFields {
    if (waitsFor === 'rework') return replied;
    if (task && needsWriter(task))
      return { state: 'queued', reason: null, detail: 'Its tests are written again, and its change is kept.' };
    const detail = isAdopted ? `You have committed to ${kept}. That has not been checked yet.` : line.detail;
    const reason = isAdopted && waitsFor === 'approval' ? 'unapproved' : line.reason;
    return { state: 'proposed', reason, detail, since: endedAt(line) };
  }

  function asClosed(reason: StatusReason, how: string, { at, commit }: { at: string; commit?: string }): StateFields {
    const detail = commit
      ? `${how.replace(/(?<![.!?])$/, '.')} Its work is kept at ${keptRef(written.id, commit)}.`
      : how;
    return { state: 'closed', reason, detail, since: Date.parse(at) };
  }

  const { id, file, line } = written;
  const fields = stateFields();
  const isOpen = fields.state !== 'merged' && fields.state !== 'closed';
  const offered = attempts.findLast(({ outcome }) => outcome === 'proposed');
  const isOut = offered?.url && !answers.ended.has(offered.id) && (closed || offered.attempt > answers.closedAfter);
  return {
    id,
    file,
    line,
    ...fields,
    failures,
    tries,
    kept: branch && kept,
    landing: live,
    answers,
    proposal: isOpen ? proposal : undefined,
    pullRequest: isOut && fields.state !== 'merged' ? proposalOf([offered], answers, offeredBy) : undefined,
    approval: isOpen ? approvalOf(current, answers) : undefined,
    task,
    attempts,
    current,
  };
}

const replied: StateFields = { state: 'queued', reason: 'replied', detail: 'The next run goes on from your reply.' };

/** With what that has done to the task's own files. */
function wasReverted({ commit }: Landing, written: Task | InvalidTask): string {
  const short = commit.slice(0, 7);
  const fact = `Its commit ${short} was reverted.`;
  if ('problem' in written)
    return `${fact} If a file went with it, \`git restore --source=${short} FILE\` brings that back.`;
  return written.hidden?.files.some(({ base }) => !base)
    ? `${fact} Its hidden files are in the history now, so make them given files.`
    : fact;
}

function setAside(reason: StatusReason, detail: string, since: number | undefined): StateFields {
  return { state: 'set_aside', reason, detail, since };
}
