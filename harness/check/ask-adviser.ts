import { mapLimit } from '../../workers/lib/concurrency.ts';
import { messageOf } from '../../workers/lib/errors.ts';
import { formatDuration } from '../../workers/lib/text.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { ModelAgentSpec } from '../../workers/protocol/specs.ts';
import type { Spend } from '../../workers/protocol/spend.ts';
import type { Project } from '../project/project.ts';
import { Adviser } from '../report/advice/adviser.ts';
import { type Remark, remarksSchema, stepsSchema } from '../report/advice/answers.ts';
import { remarksSystem, stepsSystem } from '../report/advice/prompts.ts';
import { TaskPrompts } from '../report/advice/task-prompts.ts';
import { runBudget } from '../run/cost-limits.ts';
import type { Task } from '../tasks/task.ts';
import type { CheckResult } from './check.ts';

/** For one task. The user is waiting. */
const timeLimit = 5 * 60_000;
/** Questions need no sandbox, and so few at once meet no provider's rate limit. */
const defaultConcurrency = 4;

export interface TaskAdvice {
  task: string;
  /** Null if the adviser gave no answer. */
  remarks: Remark[] | null;
  /** Drafted for a task that is too big. */
  steps: Task['steps'] | null;
  /** Nothing fills it any more, but no key of the JSON is taken away. */
  hidden: null;
  /** Why something that was asked for is missing. */
  problem: string | null;
}

export interface CheckAdvice extends Spend {
  agent: string;
  tasks: TaskAdvice[];
}

/** Asks the adviser about each checked task. What goes wrong is part of the answer; only `signal` makes it reject. */
export async function askAdviser(
  project: Project,
  spec: ModelAgentSpec,
  { statuses, tasks }: CheckResult,
  { signal, say }: { signal: AbortSignal; say(text: string): void },
): Promise<CheckAdvice> {
  const adviser = new Adviser(spec, project.settings, runBudget(project.settings.limits).open());
  const prompts = await TaskPrompts.open(project, statuses, adviser.redact);
  let outage: Halt | undefined;

  async function about(task: Task): Promise<TaskAdvice> {
    const advice: TaskAdvice = { task: task.id, remarks: null, steps: null, hidden: null, problem: null };
    const late = AbortSignal.timeout(timeLimit);
    const inTime = AbortSignal.any([signal, late]);
    try {
      if (outage) throw outage;
      say(`Asking ${spec.name} about ${task.id}`);
      const prompt = await prompts.promptFor(task);
      advice.remarks = (await adviser.ask({ system: remarksSystem, prompt, schema: remarksSchema }, inTime)).remarks;
      if (task.steps.length === 0 && advice.remarks.some(({ kind }) => kind === 'too_big'))
        advice.steps = (await adviser.ask({ system: stepsSystem, prompt, schema: stepsSchema }, inTime)).steps;
      return advice;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Halt) outage = error;
      const problem = late.aborted
        ? `The answer took over ${formatDuration(timeLimit)}.`
        : adviser.redact(messageOf(error));
      return { ...advice, problem };
    }
  }

  const concurrency = project.settings.agents.find((agent) => agent.spec.name === spec.name)?.concurrency;
  const advice = await mapLimit(tasks, concurrency ?? defaultConcurrency, about).finally(() =>
    project.logs.recordSpend('advice', spec.name, adviser.spend),
  );
  return { agent: spec.name, tasks: advice, ...adviser.spend };
}
