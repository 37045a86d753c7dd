// Promise 10: a change that only a model's tests vouch for, or that nothing vouches for, waits for a person.
// So does one that does what its task did not ask for, or that edits existing tests.

import type { Concern } from '../../workers/protocol/concerns.ts';
import { describeEditedTests } from '../../workers/protocol/outcome-text.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import { type AttemptLine, succeeded } from '../log/attempt-line.ts';
import { isForMerging, type Proposal } from '../queue/proposal.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import type { Settings } from '../settings/settings.ts';
import type { Task } from '../tasks/task.ts';

interface Change {
  task: Pick<Task, 'kind' | 'land' | 'replies' | 'draft'>;
  /** Where it goes if it need not wait. */
  land: Settings['land'];
  /** The user has approved this very work. */
  isApproved: boolean;
  /** It is only being rebuilt, and was waiting for approval. */
  wasWaiting?: boolean;
  testsBy: AttemptLine['tests_by'];
  concerns: Concern[];
  /** See opened-tests.ts. */
  openedTests?: string[];
  stackOn: Proposal | undefined;
}

/** The outcome that the change has if it passes, where that is to wait. */
export function whyItWaits({
  task,
  land,
  isApproved,
  wasWaiting,
  testsBy,
  concerns,
  openedTests,
  stackOn,
}: Change): Outcome | undefined {
  const isAhead = stackOn && (land === 'direct' || !isForMerging(stackOn));
  // Its merge is its approval, and its description begins with what would have held it back.
  if (land === 'pull-request' && !isAhead) return undefined;
  const edits = openedTests ? [describeEditedTests(openedTests)] : [];
  if (concerns.length > 0 && !isApproved)
    return { reason: 'suspicious', signs: [...concerns.map(({ text }) => text), ...edits] };
  if (openedTests && !isApproved) return { reason: 'unapproved', editedTests: openedTests };
  if (testsBy === 'agent' && task.kind === 'change') return { reason: 'unapproved', what: 'tests' };
  if (kindWaits(task) && task.kind !== 'change' && !isApproved) return { reason: 'unapproved', what: task.kind };
  // No test says whether a reply to a finished change was met.
  if (land === 'direct' && !isApproved && task.replies?.some(({ head }) => head))
    return { reason: 'unapproved', what: 'reply' };
  if (wasWaiting && !isApproved) return { reason: 'unapproved', what: 'earlier' };
  return isAhead ? { reason: 'unapproved', what: 'needs', buildsOn: stackOn.task } : undefined;
}

/** `land` lets a chore land unread only if it was the user who called it one. */
function kindWaits({ land, draft }: Change['task']): boolean {
  return !land || draft !== undefined;
}

/** A change that was offered for a person to merge stays theirs to merge, though `land` has become `direct` since. */
export function landOf(land: Settings['land'], { attempts, answers, task }: TaskStatus): Settings['land'] {
  const offer = attempts.findLast(succeeded);
  const isOpen = offer && offer.revision === task?.revision && offer.attempt > answers.requeuedAfter;
  if (land !== 'direct' || !isOpen) return land;
  return offer.url ? 'pull-request' : offer.reason === 'branch' ? 'branch' : land;
}

export function authorOfTests({ test, kind }: Task, draft: Task['draft']): AttemptLine['tests_by'] {
  if (draft?.test !== undefined) return draft.approved ? 'approved' : 'agent';
  if (test !== undefined) return 'user';
  return kind === 'change' ? 'agent' : undefined;
}
