import { type AttemptLine, endedAt } from '../log/attempt-line.ts';
import type { Limits } from '../settings/settings.ts';
import type { InvalidTask, Task } from '../tasks/task.ts';
import { bestOfEachSet, failuresIn, isExcused } from './candidates.ts';
import { type GitFacts, isNotReverted, type Landing } from './git-history.ts';
import { taskBranch } from './names.ts';
import { keepsFaulting } from './repeated-faults.ts';
import type { TaskStatus } from './task-status.ts';

/** All that is known of one task. */
export interface TaskHistory {
  written: Task | InvalidTask;
  attempts: readonly AttemptLine[];
  /** Attempts up to this number were forgiven by a requeue. */
  requeuedAfter: number;
  running: boolean;
  /** The ids of the attempts whose changes were approved. */
  approved: ReadonlySet<string | undefined>;
  /** What a person did with its latest proposal, as far as a run has found out. */
  answer?: { answer: 'accepted' | 'declined'; at: string };
}

export interface QueueFacts {
  log: readonly AttemptLine[];
  git: GitFacts;
  limits: Pick<Limits, 'failures' | 'faults'>;
}

type StateFields = Pick<TaskStatus, 'state' | 'reason' | 'detail' | 'since'>;

/** A task's state as far as its own record decides it, before what it needs is looked at. `notBlamed` is the breaker's. */
export function taskState(
  taskHistory: TaskHistory,
  facts: QueueFacts,
  notBlamed: ReadonlySet<AttemptLine>,
): TaskStatus {
  const { written, attempts, requeuedAfter } = taskHistory;
  const task = 'problem' in written ? undefined : written;
  const ofRevision = attempts.filter((line) => line.revision === task?.revision && line.attempt > requeuedAfter);
  const current = bestOfEachSet(ofRevision);
  const kept = attempts.findLast((line) => line.kept)?.kept ?? taskBranch(written.id);
  const branch = facts.git.branches.get(kept);
  // The branch carries the count too, for when the logs folder is lost.
  const note = branch?.unfinished;
  // A candidate wrote its count before the others had ended.
  const excused = attempts.some(
    (line) => line.attempt === note?.attempt && (notBlamed.has(line) || isExcused(line, attempts)),
  );
  const holds = note && note.revision === task?.revision && note.attempt > requeuedAfter && !excused;
  const remembered = holds && !taskHistory.running ? note : undefined;
  const failures = Math.max(failuresIn(ofRevision.filter((line) => !notBlamed.has(line))), remembered?.failures ?? 0);
  const landings = facts.git.landings.get(written.id) ?? [];
  const live = landings.findLast(isNotReverted);
  const tries = [...attempts, note, landings.at(-1)].reduce((most, each) => Math.max(most, each?.attempt ?? 0), 0);
  const limits = { ...facts.limits, ...task?.limits };

  function stateFields(): StateFields {
    if (live) return { state: 'merged', reason: 'passed', detail: null, since: live.at };
    const { answer } = taskHistory;
    if (answer?.answer === 'accepted' && landings.length === 0)
      return { state: 'merged', reason: 'passed', detail: null, since: Date.parse(answer.at) };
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

    const last = current.at(-1);
    if (last?.outcome === 'proposed') return ofProposal(last);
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

  function ofProposal(offer: AttemptLine): StateFields {
    const { answer } = taskHistory;
    const since = endedAt(offer);
    if (answer?.answer === 'declined')
      return setAside('declined', `Its proposal was declined: ${offer.url ?? kept}`, Date.parse(answer.at));
    if (offer.kept && !branch) return setAside('declined', `Its branch ${kept} was deleted.`, since);
    if (offer.kept && branch?.commit !== offer.commit) {
      const detail = `You have changed ${kept}, so merging it is up to you.`;
      return { state: 'proposed', reason: 'branch', detail, since };
    }
    return { state: 'proposed', reason: offer.reason, detail: offer.detail, since };
  }

  const { id, file, line } = written;
  const sinceLastRound = current.slice(
    Math.max(
      0,
      current.findLastIndex(({ rounds }) => rounds > 0),
    ),
  );
  return {
    id,
    file,
    line,
    ...stateFields(),
    failures,
    tries,
    kept: branch && kept,
    landing: live,
    isApproved: sinceLastRound.some(({ id }) => taskHistory.approved.has(id)) || undefined,
    task,
    attempts,
    current,
  };
}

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

function setAside(reason: string, detail: string, since: number | undefined): StateFields {
  return { state: 'set_aside', reason, detail, since };
}
