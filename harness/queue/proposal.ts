// A proposal is a change that has passed and has not landed. This file has all the rules of one, with no git and no clock.
import type { LoggedReason } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Answers } from './answers.ts';

export interface Proposal {
  task: string;
  /** The attempt that last checked it. */
  line: AttemptLine;
  head: string;
  base: string;
  branch?: string;
  /** Its pull request. */
  url?: string;
  /**
   * `approval`: nightjar lands it once it is approved. `merge`: a person merges it, and it has its hidden files.
   * `parent`: it lands after the proposal below it. `checkout`: the user's checkout was in the way.
   * `rework`: an agent has yet to act on a reply.
   */
  waitsFor: 'approval' | 'merge' | 'parent' | 'checkout' | 'rework';
  /** `head` is a person's commit, which has not been checked. */
  isAdopted: boolean;
  /** nightjar has closed its pull request, so it needs a new one. */
  isRetracted: boolean;
  /** The task whose proposal it was built on. */
  parent?: string;
}

const waitsFor: Partial<Record<LoggedReason, Proposal['waitsFor']>> = {
  branch: 'merge',
  pull_request: 'merge',
  checkout_in_the_way: 'checkout',
};

/** `lines` are the task's attempts of its present revision. `offeredBy` gives the task that proposed a commit. */
export function proposalOf(
  lines: readonly AttemptLine[],
  answers: Answers,
  offeredBy: (commit: string) => string | undefined,
): Proposal | undefined {
  const line = lines.findLast((each) => !leftNothing(each));
  if (line?.outcome !== 'proposed' || !line.commit) return undefined;
  const adoption = answers.adoptions.get(line.id);
  const { head = line.commit, base = line.base } = adoption ?? {};
  const isAdopted = head !== line.commit;
  const offered = waitsFor[line.reason] ?? (line.facts?.waits_for_needs ? 'parent' : 'approval');
  const own = isAdopted && offered !== 'merge' ? 'approval' : offered;
  return {
    task: line.task,
    line,
    head,
    base,
    branch: line.kept,
    url: line.url,
    waitsFor: hasHeard(line, answers) ? own : 'rework',
    isAdopted,
    isRetracted: answers.retracted.has(line.id),
    // Up to 0.2.0 a line did not name it.
    parent: line.facts?.parent === undefined ? offeredBy(line.base) : (line.facts.parent ?? undefined),
  };
}

/** Leaves out the attempts that worked on a proposal without the commits that a person has since added to it. */
export function notOvertaken(lines: readonly AttemptLine[], { adoptions }: Answers): readonly AttemptLine[] {
  if (adoptions.size === 0) return lines;
  const spans = lines.flatMap(({ id, attempt }) => {
    const after = adoptions.get(id)?.after;
    return after ? { from: attempt, after } : [];
  });
  return lines.filter(({ attempt }) => !spans.some(({ from, after }) => attempt > from && attempt <= after));
}

/** The attempt was cut off before it changed anything, so the proposal before it still stands. */
export function leftNothing({ outcome, reason, rounds, kept }: AttemptLine): boolean {
  return rounds === 0 && !kept && (outcome === 'fault' || reason === 'stopped' || reason === 'task_changed');
}

/** Whether the attempt began after the latest reply. */
export function hasHeard({ facts }: AttemptLine, { replies }: Answers): boolean {
  return (facts?.replies ?? 0) >= replies.length;
}

/** Whether it went to `remote` as well. */
export function isForMerging({ line }: Proposal): boolean {
  return waitsFor[line.reason] === 'merge';
}

/** What was seen outside the logs. What nobody has looked at is absent. */
export interface Observed {
  /** Its change is on the target. */
  isOnTarget?: boolean;
  pullRequest?: 'open' | 'merged' | 'merged_elsewhere' | 'closed';
  /** Where its branch is. Null if that was deleted. */
  head?: string | null;
  /** A person has its branch checked out. */
  isCheckedOut?: boolean;
  /** What it should stand on: the target's commit, or another task's proposal. */
  onto?: { commit: string; parent?: string };
  /** The id of the task's drafted tests. */
  draft?: string;
}

export type Step = 'nothing' | 'merged' | 'closed' | 'adopt' | 'rework' | 'rebuild' | 'retarget';

/** What is to be done about a proposal. `retarget` is a rebuild on another parent. */
export function reconcile(proposal: Proposal, observed: Observed): Step {
  const { isOnTarget, pullRequest, head = proposal.head, isCheckedOut, onto, draft } = observed;
  if (isOnTarget || pullRequest === 'merged') return 'merged';
  // A forge deletes the branch of one that was merged into the proposal below it, and that may yet reach the target.
  if (pullRequest === 'merged_elsewhere') return 'nothing';
  if (pullRequest === 'closed' || head === null) return 'closed';
  if (head !== proposal.head) return 'adopt';
  if (proposal.waitsFor === 'rework') return 'rework';
  // Each run tries to land that one, on the target as it then is.
  if (proposal.waitsFor === 'checkout') return 'nothing';
  if (!onto || isCheckedOut) return 'nothing';
  if (proposal.isRetracted) return 'rebuild';
  // A rebuild would replace the commits under a person who is at work on them. Only a pull request on the wrong branch is worth that.
  if (proposal.isAdopted) return proposal.url && onto.parent !== proposal.parent ? 'retarget' : 'nothing';
  const isBehind = onto.commit !== proposal.base;
  // A pull request names its parent's branch, even once the target has come to the same commit.
  if (onto.parent !== proposal.parent && (isBehind || proposal.url)) return 'retarget';
  if (isBehind) return 'rebuild';
  return draft !== undefined && draft !== proposal.line.facts?.draft ? 'rebuild' : 'nothing';
}

/**
 * What a person has approved of the task's latest work: to go where `land` says, or, where that was a branch, to be merged.
 * An approval holds until an agent works again. `lines` are the attempts that count, oldest first.
 */
export function approvalOf(lines: readonly AttemptLine[], { approved }: Answers): 'change' | 'merge' | undefined {
  const sinceLastRound = lines.slice(
    Math.max(
      0,
      lines.findLastIndex(({ rounds }) => rounds > 0),
    ),
  );
  const covered = sinceLastRound.filter(({ id }) => approved.has(id));
  if (covered.some(({ reason }) => reason === 'branch')) return 'merge';
  return covered.length > 0 ? 'change' : undefined;
}

/** Whether it has all that it needs from a person. `draft` is the task's, if an agent wrote its tests. */
export function isAnswered(
  { waitsFor, line, isAdopted }: Proposal,
  approval: ReturnType<typeof approvalOf>,
  draft: { approved: boolean } | undefined,
): boolean {
  if (waitsFor === 'parent') return true;
  if (draft && !draft.approved) return false;
  if (waitsFor === 'merge') return approval === 'merge';
  // Tests may be approved while the attempt runs, after it has found that it must wait for them.
  const waitsOnlyForTests =
    draft !== undefined && !isAdopted && line.reason === 'unapproved' && line.tests_by === 'agent';
  return waitsFor === 'approval' && (approval !== undefined || waitsOnlyForTests);
}
