// Promise 10: a change that only a model's tests vouch for, or that nothing vouches for, waits for a person.

import type { Trick } from '../../workers/checks/tricks.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { awaitsApproval } from '../log/attempt-line.ts';
import type { Settings } from '../settings/settings.ts';
import type { Task } from '../tasks/task.ts';

interface Change {
  task: Task;
  /** Where it goes if it need not wait. */
  land: Settings['land'];
  /** The user has approved this very work. */
  isApproved: boolean;
  testsBy: AttemptLine['tests_by'];
  tricks: Trick[];
  stackOn: AttemptLine | undefined;
}

/** The outcome that the change has if it passes, where that is to wait. */
export function whyItWaits({ task, land, isApproved, testsBy, tricks, stackOn }: Change): Outcome | undefined {
  const signs = tricks.filter(({ isSure }) => isSure).map(({ text }) => text);
  if (signs.length > 0 && !isApproved) return { reason: 'suspicious', signs };
  if (testsBy === 'agent' && task.kind === 'change') return { reason: 'unapproved', what: 'tests' };
  if (task.kind === 'chore' && !task.land && !isApproved) return { reason: 'unapproved', what: 'chore' };
  const isAhead = stackOn && (land === 'direct' || awaitsApproval(stackOn));
  return isAhead ? { reason: 'unapproved', what: 'needs', buildsOn: stackOn.task } : undefined;
}

export function authorOfTests({ test, kind }: Task, draft: Task['draft']): AttemptLine['tests_by'] {
  if (draft) return draft.approved ? 'approved' : 'agent';
  if (test !== undefined) return 'user';
  return kind === 'change' ? 'agent' : undefined;
}
