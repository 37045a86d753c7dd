// A failed check, in the words that the agent and the log get.
import { describeFailure } from '../../checks/checks.ts';
import type { AttemptJob, CheckFailure } from '../../protocol/jobs.ts';
import { type Ending, ending } from '../../protocol/outcomes.ts';
import { isStep } from './step.ts';

/** As in "the suite exited with 1". In a step, the test is the step's. */
export function describeIn(job: AttemptJob, failure: CheckFailure): string {
  return failure.check === 'test' && isStep(job) ? `the step's test ${failure.how}` : describeFailure(failure);
}

/** For work on whose clean copy `setup` fails. */
export function setupFailed(failure: CheckFailure): Ending {
  return ending('failed', 'setup_failed', `In a clean checkout ${describeFailure(failure)}.`, failure.excerpt);
}
