import { describeFailure } from '../checks/checks.ts';
import type { AttemptJob, CheckFailure } from '../protocol/jobs.ts';

/** The job that follows the last step has a plan too, and is judged like any other. */
export function isStep({ plan }: AttemptJob): boolean {
  return plan !== undefined && plan.done < plan.steps.length;
}

/** As in "the suite exited with 1". In a step, the test is the step's. */
export function describeIn(job: AttemptJob, failure: CheckFailure): string {
  return failure.check === 'test' && isStep(job) ? `the step's test ${failure.how}` : describeFailure(failure);
}
