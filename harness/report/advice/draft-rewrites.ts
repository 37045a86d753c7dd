import { existsSync, readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { messageOf } from '../../../workers/lib/errors.ts';
import { formatDuration } from '../../../workers/lib/text.ts';
import type { Budget } from '../../../workers/models/budget.ts';
import { Halt } from '../../../workers/protocol/faults.ts';
import type { ModelAgentSpec } from '../../../workers/protocol/specs.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import type { Logs } from '../../log/logs.ts';
import type { Project } from '../../project/project.ts';
import { failureForPrompt } from '../../queue/resume-point.ts';
import type { TaskStatus } from '../../queue/task-status.ts';
import type { Task } from '../../tasks/task.ts';
import { formatSpend } from '../format.ts';
import { Adviser } from './adviser.ts';
import { type Rewrite, rewriteSchema } from './answers.ts';
import { rewriteSystem } from './prompts.ts';
import { lastFailure, saveAdvice, savedAdvice } from './saved-advice.ts';
import { TaskPrompts } from './task-prompts.ts';

/** As many as a person rewrites in a morning. The rest get their turn after the next run. */
const maxTasks = 8;
/** For all the drafts together, since the summary waits for them. */
const timeLimit = 5 * 60_000;
/** The latest failures say the most. */
const attemptsInPrompt = 3;

interface Control {
  budget: Budget;
  signal: AbortSignal;
  say(text: string): void;
}

/** Has `roles.advise` draft a rewrite or a split of each task that its failures set aside. Never rejects. */
export async function draftRewrites(
  project: Project,
  statuses: readonly TaskStatus[],
  { budget, signal, say }: Control,
): Promise<void> {
  const { advise } = project.settings.roles;
  if (!advise || signal.aborted) return;
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new Error(`Drafting took over ${formatDuration(timeLimit)}.`)), timeLimit);
  try {
    await draftAll(project, advise, statuses, { budget, signal: AbortSignal.any([signal, late.signal]), say });
  } catch (error) {
    say(`Stopped drafting rewrites. ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
}

async function draftAll(
  project: Project,
  spec: ModelAgentSpec,
  statuses: readonly TaskStatus[],
  { budget, signal, say }: Control,
): Promise<void> {
  const { logs, settings } = project;
  const due = statuses
    .toSorted((a, b) => (b.since ?? 0) - (a.since ?? 0))
    .flatMap((status) => {
      const { task, current } = status;
      const last = lastFailure(status);
      const saved = savedAdvice(logs, status);
      // A question is paid for once. One that an outage kept from being answered is asked again.
      return task && last && !saved?.draft && !saved?.tokens ? { task, current, last } : [];
    });
  let prompts: TaskPrompts | undefined;
  for (const { task, current, last } of due.slice(0, maxTasks)) {
    if (budget.reached) throw new Error(budget.reached);
    const adviser = new Adviser(spec, settings, budget.open());
    prompts ??= await TaskPrompts.open(project, statuses, adviser.redact);
    const prompt = await prompts.promptFor(task, attemptsOf(logs, task, current, last));
    say(`${task.id}: ${spec.name} is drafting a rewrite`);
    try {
      const rewrite = await adviser.ask({ system: rewriteSystem, prompt, schema: rewriteSchema }, signal);
      const drafted = { why: rewrite.why, draft: asYaml(rewrite, task), problem: null };
      saveAdvice(logs, last.id, { agent: spec.name, ...drafted, ...adviser.spend });
      say(`${task.id}: a rewrite is drafted (cost: ${formatSpend(adviser.spend)})`);
    } catch (error) {
      const problem = adviser.redact(messageOf(error));
      saveAdvice(logs, last.id, { agent: spec.name, why: null, draft: null, problem, ...adviser.spend });
      if (error instanceof Halt || signal.aborted) throw new Error(problem);
      say(`${task.id}: no rewrite was drafted. ${problem}`);
    } finally {
      logs.recordSpend('advice', spec.name, adviser.spend);
    }
  }
}

function attemptsOf(
  logs: Logs,
  task: Task,
  current: readonly AttemptLine[],
  last: AttemptLine,
): [string, string | undefined][] {
  const failures = current.filter(({ outcome }) => outcome === 'failed').slice(-attemptsInPrompt);
  const diff = logs.path('attempts', last.id, 'change.diff');
  return [
    ...failures.map((line): [string, string] => {
      const { detail, excerpt = '' } = failureForPrompt(logs, task, line);
      return [`How attempt ${line.attempt} failed`, `${detail}\n${excerpt}`];
    }),
    [
      "The last attempt's change",
      last.reason !== 'secret' && existsSync(diff) ? readFileSync(diff, 'utf8') : undefined,
    ],
  ];
}

/** A rewrite is the two keys to replace. A split is a chain of tasks, which starts where this one did. */
function asYaml({ tasks }: Rewrite, { needs }: Task): string {
  const written = tasks.map(({ id, spec, test }, at) => {
    const keys = { spec: `${spec}\n`, test };
    const before = tasks[at - 1]?.id ?? (needs.length > 0 ? needs : undefined);
    return tasks.length === 1 ? keys : { id, ...keys, needs: before };
  });
  return stringify(written.length === 1 ? written[0] : written, { lineWidth: 0, blockQuote: 'literal' }).trimEnd();
}
