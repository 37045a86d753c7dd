import { mapLimit } from '../../workers/lib/concurrency.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { Progress } from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import { kindOf } from '../../workers/protocol/outcomes.ts';
import type { Spend } from '../../workers/protocol/spend.ts';
import { unknownSpend } from '../../workers/protocol/spend.ts';
import { CheckRunner } from '../land/check-runner.ts';
import { stackedTip } from '../land/proposal-branch.ts';
import { voidDraft } from '../queue/drafts.ts';
import { timestamp } from '../queue/names.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { findTask, taskWithId, unmergedTasks } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import type { Task } from '../tasks/task.ts';
import { needsTests, needsWriter } from '../tasks/task.ts';
import { writeTests } from './write-tests.ts';

export interface DraftResult extends Spend {
  task: Task;
  /** Why the task has no draft. */
  problem?: Outcome;
}

/** For `draft`: has the tests written for the named tasks, or for all that wait for some. It logs only its cost. */
export async function draftTests(
  context: RunContext,
  only: string[],
  { again, signal }: { again: boolean; signal: AbortSignal },
): Promise<DraftResult[]> {
  const { project, queue } = context;
  const { workers, roles } = project.settings;
  if (again) for (const task of chosenTasks(queue.statuses(), only)) voidDraft(project.logs, task);
  const statuses = queue.statuses(context.run);
  const { budget } = context;
  let outage: Outcome | undefined;

  return await mapLimit(chosenTasks(statuses, only), workers, async (task): Promise<DraftResult> => {
    const { stackOn, tries, answers } = taskWithId(statuses, task.id);
    let spend = unknownSpend;
    const attemptId = `${timestamp(new Date())}-${task.id}-draft`;
    const onProgress = (progress: Progress): void => {
      if ('note' in progress) context.say(`${task.id}: ${progress.note}`);
      if ('spend' in progress) spend = progress.spend;
    };
    const write = async (): Promise<Task | Outcome> => {
      if (budget.reached) return { reason: 'stopped', message: budget.reached };
      const tip = await stackedTip(project, context.target, stackOn);
      const checkRunner = new CheckRunner(context, { task, attemptId, signal });
      context.say(`Writing the tests of ${task.id}`);
      return (
        (await context.baseline.fault(tip, checkRunner)) ??
        writeTests(context, task, { tip, checkRunner, attempt: tries + 1, answers, onProgress })
      );
    };
    const drafted = needsWriter(task) ? (outage ?? (await write().catch(outcomeOf))) : task;
    if (roles.write_tests) project.logs.recordSpend('draft', roles.write_tests.name, spend);
    signal.throwIfAborted();
    const { tokens, cost, estimated } = spend;
    if (!('reason' in drafted)) return { task: drafted, tokens, cost, estimated };
    if (kindOf(drafted) === 'fault' && drafted.reason !== 'agent_crashed') outage = drafted;
    return { task, problem: drafted, tokens, cost, estimated };
  });
}

/** A task that waits for another is left to the night: its tests may need what that one adds. */
function chosenTasks(statuses: TaskStatus[], only: string[]): Task[] {
  const isDraftable = (task: Task): boolean => task.draft !== undefined || needsTests(task);
  if (only.length === 0)
    return unmergedTasks(statuses.filter(({ state }) => state === 'queued')).filter(
      (task) => isDraftable(task) && !task.draft?.approved,
    );
  return [...new Set(only.map((typed) => findTask(statuses, typed)))].map(({ id, task, state, detail }) => {
    if (!task) throw new Refusal(detail ?? `${id} is invalid.`);
    if (state === 'merged' || state === 'closed')
      throw new Refusal(`${id} ${state === 'merged' ? 'has merged' : 'is closed'}.`);
    if (!isDraftable(task)) throw new Refusal(`${id} needs no draft: only a change with no \`test\` gets one.`);
    return task;
  });
}
