import type { Credit } from '../../workers/protocol/credit.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { reachedCleanRun } from '../log/attempt-line.ts';
import type { Logs } from '../log/logs.ts';
import type { Task } from '../tasks/task.ts';

/** How an attempt ended, as a model may hear it. Whatever a clean run with hidden files printed may quote them. */
export function failureForPrompt(
  logs: Logs,
  task: Task,
  line: AttemptLine,
): { detail: string; excerpt?: string; credit?: Credit } {
  const { id, reason, detail, credit } = line;
  if (!task.hidden || !reachedCleanRun(line)) return { detail, excerpt: logs.failingLines(id), credit };
  return {
    detail: `It passed its own test, but not the run on a fresh checkout (${reason}), which has further tests of the spec.`,
  };
}
