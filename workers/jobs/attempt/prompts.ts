// What the worker adds to the job's prompt.
import { paragraphs, withExcerpt } from '../../lib/markdown.ts';
import { feedbackPrompt } from '../../protocol/feedback.ts';
import { describeOutcome, describeProblem } from '../../protocol/outcome-text.ts';
import { excerptOf, type Failure } from '../../protocol/outcomes.ts';
import type { CheckFailure } from '../../protocol/problems.ts';
import type { AttemptContext } from './context.ts';
import { named } from './first-run.ts';

/** `failureBefore` is how the task's test failed with no work done. */
export async function firstPrompt(context: AttemptContext, failureBefore: CheckFailure | undefined): Promise<string> {
  const { job } = context;
  const untouched = failureBefore && !job.carried ? [named(job, failureBefore)] : [];
  const failures = job.before.listFailures ? await currentFailures(context) : untouched;
  return paragraphs(
    job.prompt.trimEnd(),
    failures.length > 0 && '# What fails now',
    ...failures.map((failure) => withExcerpt(`As it stands, ${describeProblem(failure)}.`, failure.excerpt)),
  );
}

/** What an agent is told when its work comes back to it. */
export function repairPrompt(failure: Failure): string {
  return feedbackPrompt([{ from: 'round', text: describeOutcome(failure), excerpt: excerptOf(failure) }]);
}

async function currentFailures({ job, checkout, workspace, signal }: AttemptContext): Promise<CheckFailure[]> {
  const { task, suite } = job;
  const checks = checkout.checks('before', signal);
  const runs = [await checks.inOrder({ test: task.test })];
  if (suite !== task.test) runs.push(await checks.inOrder({ suite }));
  await workspace.undoCheckOutput();
  return runs.flatMap(({ failure }) => (failure ? named(job, failure) : []));
}
