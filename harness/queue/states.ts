import { groupBy } from '../../workers/lib/collections.ts';
import { type AttemptLine, reachedCleanRun } from '../log/attempt-line.ts';
import type { JournalEntry } from '../log/journal-entry.ts';
import { openAttempts } from '../log/unfinished.ts';
import type { Settings } from '../settings/settings.ts';
import type { TaskList } from '../tasks/task.ts';
import { type Answers, noAnswers } from './answers.ts';
import { trippedStreaks } from './breaker.ts';
import { bestLast } from './candidates.ts';
import { isAnswered, isForMerging, reconcile } from './proposal.ts';
import { lowestBehind, proposalToStackOn } from './stacking.ts';
import { type QueueFacts, taskState } from './task-state.ts';
import type { State, StatusReason, TaskStatus } from './task-status.ts';

export interface Facts extends QueueFacts {
  list: TaskList;
  journal: readonly JournalEntry[];
  answers: ReadonlyMap<string, Answers>;
  /** The target's commit. */
  tip: string;
  /** Whether the suite is known to fail on it. */
  baseIsRed: boolean;
  land: Settings['land'];
}

type ById = ReadonlyMap<string, TaskStatus>;

/** States that last until a person acts, in the words that explain them to a task that needs one. */
const dead: Partial<Record<State, string>> = {
  set_aside: 'set aside',
  closed: 'closed',
  held: 'held',
  invalid: 'invalid',
  blocked: 'blocked',
};

/** Every task's state: a pure function of the task files, the logs and git. */
export function deriveStatuses(facts: Facts): TaskStatus[] {
  const statuses = ownStates(facts);
  const byId = new Map(statuses.map((status) => [status.id, status]));
  spreadFromDead(statuses);
  const open = statuses.filter(({ state }) => state === 'queued' || state === 'proposed');
  // Those that land next are no longer there to build on.
  for (const status of open) if (pendingNeeds(status, byId).length === 0) releaseIfAnswered(status);
  for (const status of open) placeOnNeeds(status, byId, facts);
  for (const status of open) holdBack(status, byId, facts);
  return statuses;
}

function ownStates(facts: Facts): TaskStatus[] {
  const attempts = groupBy(facts.log, ({ task }) => task);
  const underWay = groupBy(
    openAttempts(facts.journal, facts.log).map(({ line }) => line),
    ({ task }) => task,
  );
  const offers = new Map(
    facts.log.filter(({ outcome }) => outcome === 'proposed').map(({ commit, task }) => [commit, task]),
  );
  const others = { notBlamed: new Set(trippedStreaks(facts.log).flat()), offeredBy: offers.get.bind(offers) };
  return [...facts.list.tasks, ...facts.list.invalid].map((written) => {
    const { id } = written;
    const running = underWay.get(id);
    const history = {
      written,
      attempts: bestLast(inOrder(attempts.get(id) ?? [])),
      answers: facts.answers.get(id) ?? noAnswers,
      running: running !== undefined,
    };
    return Object.assign(taskState(history, facts, others), { inCleanRun: running?.find(reachedCleanRun) });
  });
}

/** Two attempts share a number only if a run lost the queue to another clone's. Its last line then comes too late. */
function inOrder(lines: AttemptLine[]): AttemptLine[] {
  if (lines.every(({ attempt }, at) => attempt > (lines[at - 1]?.attempt ?? 0))) return lines;
  const ids = new Map(lines.map(({ attempt, id }) => [attempt, id]));
  if (lines.every(({ attempt, id }) => ids.get(attempt) === id)) return lines;
  return lines.toSorted((a, b) => Date.parse(a.started) - Date.parse(b.started));
}

/** A need with no status is a merged task whose file was deleted. */
function pendingNeeds({ task }: TaskStatus, byId: ById): string[] {
  return task?.needs.filter((id) => (byId.get(id)?.state ?? 'merged') !== 'merged') ?? [];
}

function hasAnswer({ state, proposal, approval, task }: TaskStatus): boolean {
  return state === 'proposed' && proposal !== undefined && isAnswered(proposal, approval, task?.draft);
}

function releaseIfAnswered(status: TaskStatus): void {
  if (hasAnswer(status)) change(status, 'queued', 'approved', 'Its change lands in the next run, through a clean run.');
}

/** Finds what the task is to stand on, and whether its proposal does. */
function placeOnNeeds(status: TaskStatus, byId: ById, facts: Facts): void {
  const { task, proposal } = status;
  const pending = pendingNeeds(status, byId);
  const stackOn = pending.length > 0 ? proposalToStackOn(task?.needs ?? [], byId) : undefined;
  status.stackOn = stackOn;
  if (status.state !== 'proposed' || !proposal) return;

  // A change for the target waits until its needs are there. One for a person can follow theirs.
  const isForTarget = status.approval === 'merge' || (task?.land ?? facts.land) === 'direct';
  const canFollow = stackOn && isForMerging(stackOn) && !isForMerging(proposal) && !isForTarget;
  if (canFollow) releaseIfAnswered(status);
  if (status.state !== 'proposed') return;
  if (hasAnswer(status)) status.detail = `It passed, and lands once ${pending.join(', ')} has.`;
  else if (pending.length > 0 && !stackOn && isForMerging(proposal))
    status.detail = `It builds on ${pending.join(', ')}, which has changed. Do not merge it before it has been rebuilt.`;

  const onto = stackOn ? { commit: stackOn.head, parent: stackOn.task } : { commit: facts.tip };
  const step = reconcile(proposal, {
    onto: stackOn || pending.length === 0 ? onto : undefined,
    isCheckedOut: facts.git.branches.get(proposal.branch ?? '')?.isCheckedOut,
    draft: task?.draft?.id,
  });
  if ((step === 'rebuild' || step === 'retarget') && !facts.baseIsRed) status.rebuild = step;
}

function holdBack(status: TaskStatus, byId: ById, { baseIsRed, tip }: Facts): void {
  const behind = lowestBehind(status, byId, tip);
  if (behind?.rebuild) status.afterRebuildOf = behind.id;
  else if (behind) status.rebuild = undefined;
  if (status.state !== 'queued') return;
  const pending = pendingNeeds(status, byId);
  const named = pending.map((id) =>
    byId.get(id)?.state === 'proposed' ? `${id} (proposed, and waiting for you)` : id,
  );
  if (pending.length > 0 && !status.stackOn) change(status, 'waiting', 'needs', `It needs ${named.join(', ')}.`);
  else if (baseIsRed && !status.task?.fixes_suite)
    change(status, 'waiting', 'base_red', 'The target branch fails its checks.');
  else if (behind && !behind.rebuild)
    change(
      status,
      'waiting',
      'needs',
      `It needs ${behind.id}, which cannot be rebuilt while you have its branch checked out.`,
    );
}

/** From each task that cannot move to all that need it. A loop, since a chain may be thousands long. */
function spreadFromDead(statuses: TaskStatus[]): void {
  const links = statuses.flatMap((status) => status.task?.needs.map((need) => ({ status, need })) ?? []);
  const neededBy = groupBy(links, ({ need }) => need);
  const stuck = statuses.filter(({ state }) => dead[state]);
  for (const need of stuck) {
    const which = `${need.id}, which is ${dead[need.state]}`;
    for (const { status } of neededBy.get(need.id) ?? []) {
      if (status.state === 'queued') change(status, 'blocked', 'needs', `It needs ${which}.`);
      else if (status.state === 'proposed')
        change(status, 'set_aside', 'stale', `It builds on ${which}. Do not merge it.`);
      else continue;
      stuck.push(status);
    }
  }
}

function change(status: TaskStatus, state: State, reason: StatusReason, detail: string): void {
  Object.assign(status, { state, reason, detail });
}
