import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { Logs } from '../log/logs.ts';
import { filesIn, markOutdated } from '../queue/drafts.ts';
import type { Task } from '../tasks/task.ts';

/**
 * Until the code exists, a type check can hide from lint what else is wrong with a draft. The writer gets that once,
 * in place of the user. Returns how the attempt then ends.
 */
export function backToWriter(logs: Logs, task: Task, outcome: Outcome): Outcome {
  const { draft, id, revision } = task;
  if (outcome.reason !== 'given_lint' || !draft) return outcome;
  const isDrafted = outcome.paths.every((path) => filesIn(draft).some((file) => file.path === path));
  const wasTold = logs
    .journalEntries('drafted')
    .some((entry) => entry.task === id && entry.revision === revision && entry.draft?.finding);
  if (!isDrafted || wasTold) return outcome;
  markOutdated(logs, task, draft, { text: describeOutcome(outcome), excerpt: outcome.check.excerpt });
  return { reason: 'task_changed', how: 'lint' };
}
