// Where a task's next attempt goes on. It is worked out once, as an attempt ends, and written in that attempt's line.

import type { Work } from '../../workers/git/trees.ts';
import type { Credit } from '../../workers/protocol/credit.ts';
import { type AttemptLine, reachedCleanRun } from '../log/attempt-line.ts';
import type { Logs } from '../log/logs.ts';
import type { Task } from '../tasks/task.ts';
import { needsTests } from '../tasks/task.ts';

type Written = NonNullable<AttemptLine['resume']>;

export interface ResumePoint {
  work?: Work & {
    /**
     * `unfinished`: known to need an agent. `cut_off`: nobody knows. `finished`: the agent was done, and the checks
     * were not. `passed`: it has passed its first run, and only has to land.
     */
    state: NonNullable<Written['state']>;
    /** The attempt that left it. */
    source?: AttemptLine;
  };
  /** The attempt that the agent should hear about. */
  lastFailure?: AttemptLine;
}

/** `current` holds the task's attempts that count, oldest first. */
export function readResumePoint(current: readonly AttemptLine[], task?: Task): ResumePoint {
  // A line of 0.1.0 has none.
  const { work, state = 'cut_off', failure } = current.at(-1)?.resume ?? resumeAfter(current);
  const [source, lastFailure] = [work, failure].map((number) => current.findLast(({ attempt }) => attempt === number));
  const hasOtherTests = state === 'passed' && task && (needsTests(task) || source?.facts?.draft !== task.draft?.id);
  return {
    work: source?.commit
      ? { base: source.base, commit: source.commit, state: hasOtherTests ? 'finished' : state, source }
      : undefined,
    lastFailure,
  };
}

/** Work that was cut off or overtaken goes on. After a failure, the best work so far does, if it made any progress. */
export function resumeAfter(lines: readonly AttemptLine[]): Written {
  const failure = lines.findLast(({ outcome, reason }) => outcome === 'failed' || reason === 'conflict');
  const latest = lines.findLast(({ outcome, commit }) => outcome === 'failed' || commit !== null);
  const source = latest?.outcome === 'failed' ? bestFailure(lines, latest) : latest;
  if (!source?.commit) return { failure: failure?.attempt };
  const toTell = source.outcome === 'failed' ? source : failure;
  return { work: source.attempt, state: stateOf(source, failure), failure: toTell?.attempt };
}

/** Of equals, the later one. A score from an earlier step says nothing of this one. */
function bestFailure(lines: readonly AttemptLine[], { steps }: AttemptLine): AttemptLine | undefined {
  return lines
    .filter((line) => line.outcome === 'failed' && (line.score ?? 0) > 0 && line.steps?.done === steps?.done)
    .sort((a, b) => (a.score ?? 0) - (b.score ?? 0))
    .at(-1);
}

function stateOf(source: AttemptLine, failure: AttemptLine | undefined): Written['state'] {
  const { attempt, reached, steps } = source;
  if (steps && steps.done < steps.total) return 'unfinished';
  if (!failure || failure.attempt < attempt) {
    if (reachedCleanRun(source)) return 'passed';
    if (reached === 'first_run' || reached === 'review') return 'finished';
  }
  return failure?.outcome === 'failed' ? 'unfinished' : 'cut_off';
}

/** How an attempt ended, as a model may hear it. Whatever a clean run with hidden files printed may quote them. */
export function failureForPrompt(
  logs: Logs,
  task: Task,
  line: AttemptLine,
): { detail: string; excerpt?: string; credit?: Credit } {
  const { id, reason, detail, credit, facts } = line;
  // A merge conflict is found before any test runs.
  const isMergeConflict = reason === 'conflict' && facts?.paths && !facts.check;
  if (!task.hidden || !reachedCleanRun(line) || isMergeConflict)
    return { detail, excerpt: logs.failingLines(id), credit };
  return {
    detail: `It passed its own test, but not the run on a fresh checkout (${reason}), which has further tests of the spec.`,
  };
}
