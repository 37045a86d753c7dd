// Where a task's next attempt goes on. It is worked out once, as an attempt ends, and written in that attempt's line.

import type { Work } from '../../workers/git/trees.ts';
import type { Credit } from '../../workers/protocol/credit.ts';
import { type AttemptLine, reachedCleanRun, succeeded } from '../log/attempt-line.ts';
import type { Logs } from '../log/logs.ts';
import type { Task } from '../tasks/task.ts';
import { needsWriter } from '../tasks/task.ts';
import { hasHeard } from './proposal.ts';
import { partsOfSpec } from './spec-parts.ts';
import type { TaskStatus } from './task-status.ts';

type Written = NonNullable<AttemptLine['resume']>;
type WorkState = NonNullable<Written['state']>;

export interface ResumePoint {
  work?: Work & {
    /**
     * `unfinished`: known to need an agent. `cut_off`: nobody knows. `finished`: the agent was done, and the checks
     * were not. `passed`: it has passed its first run, and only has to land.
     */
    state: WorkState;
    /** The attempt that left it. */
    source?: AttemptLine;
  };
  /** The attempt that the agent should hear about. */
  lastFailure?: AttemptLine;
}

type Standing = Pick<TaskStatus, 'attempts' | 'current' | 'answers' | 'proposal'> & { task: Task };

/** From its proposal, else from what its attempts have left, else from the work that a person last saw. */
export function resumePointOf(status: Standing): ResumePoint {
  const { task, current, proposal } = status;
  const point = proposal
    ? { work: workOf(status, proposal.line, proposal.waitsFor === 'rework' ? 'unfinished' : 'passed') }
    : written(status, current);
  const { work, lastFailure } = point;
  if (work)
    return work.state === 'passed' && needsWriter(task) ? { lastFailure, work: { ...work, state: 'finished' } } : point;
  const earlier = beforeAnswer(status);
  return { work: earlier.work, lastFailure: lastFailure ?? earlier.lastFailure };
}

function written(status: Standing, lines: readonly AttemptLine[]): ResumePoint {
  // A line of 0.1.0 has none.
  const { work, state = 'cut_off', failure } = lines.at(-1)?.resume ?? resumeAfter(lines);
  const [source, lastFailure] = [work, failure].map((number) => lines.findLast(({ attempt }) => attempt === number));
  return { work: source && workOf(status, source, state), lastFailure };
}

/** The work that was replied to. Or, after an edit of the spec, the change that had passed, unless it was turned down. */
function beforeAnswer(status: Standing): ResumePoint {
  const { task, attempts, answers } = status;
  const unheard = attempts.filter(
    (line) => !hasHeard(line, answers) && line.attempt > answers.requeuedAfter && line.revision === task.revision,
  );
  const { work, lastFailure } = written(status, unheard);
  const replied = work?.source ?? unheard.findLast(({ kept }) => kept);
  if (replied) return { work: workOf(status, replied, 'unfinished'), lastFailure };
  const passed = attempts.findLast(succeeded);
  const isUsable =
    passed?.outcome === 'proposed' &&
    passed.revision !== task.revision &&
    passed.attempt > answers.closedAfter &&
    !answers.ended.has(passed.id) &&
    // Steps that still read as they did are found on the task's branch.
    task.steps.length === 0;
  return { work: isUsable ? workOf(status, passed, 'unfinished') : undefined, lastFailure };
}

/** With a person's commits, if there are any. */
function workOf({ answers }: Standing, source: AttemptLine, state: WorkState): ResumePoint['work'] {
  const { head = source.commit, base = source.base } = answers.adoptions.get(source.id) ?? {};
  return head ? { base, commit: head, state, source } : undefined;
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
  // Work that has done its task and broken as much is still nearer to done than none.
  const isProgress = ({ score = 0, credit }: AttemptLine): boolean =>
    score > 0 || (score === 0 && credit !== undefined && credit.fixed >= credit.failing);
  return lines
    .filter((line) => line.outcome === 'failed' && isProgress(line) && line.steps?.done === steps?.done)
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
  // A merge conflict is found before any test runs, and `suite_failed` comes only of a run with no hidden files.
  const isMergeConflict = reason === 'conflict' && facts?.paths && !facts.check;
  if (!task.hidden || !reachedCleanRun(line) || isMergeConflict || reason === 'suite_failed')
    return { detail, excerpt: logs.failingLines(id), credit };
  const spec = [task.spec, ...(task.replies ?? []).map(({ text }) => text)].join('\n\n');
  const parts = task.draft?.hidden ? partsOfSpec(spec, facts?.tests ?? [], task.draft.cases) : [];
  const about = parts.length > 0 ? ` Going by their names, those that failed are about: "${parts.join('"; "')}".` : '';
  return {
    detail: `It passed its own test, but not the run on a fresh checkout (${reason}), which has further tests of the spec.${about}`,
  };
}
