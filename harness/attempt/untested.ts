// With `mutation`: what no test notices in a change that has passed.

import { awakeNow } from '../../workers/lib/clock.ts';
import { Mutex } from '../../workers/lib/concurrency.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { VerifyResult } from '../../workers/protocol/jobs.ts';
import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import type { LandingCommit } from '../land/destination.ts';
import type { Project } from '../project/project.ts';
import { placedPaths } from '../tasks/task-schema.ts';

/** In milliseconds. It begins when the change has passed, so a wait for the changes before it counts. */
const budget = { times: 30, least: 60_000, most: 300_000 };

/** One at a time, so that it takes little from the attempts that are still at work. */
const mutex = new Mutex();

/** Never rejects: whatever happens here, the change has passed. */
export async function lookForUntested(
  { settings }: Project,
  checkRunner: CheckRunner,
  { commit, parent }: LandingCommit,
): Promise<NonNullable<VerifyResult['mutation']> | { untested?: undefined; remarks: string[] }> {
  const { task, usualTime = 0 } = checkRunner;
  const deadline = awakeNow() + Math.min(Math.max(budget.times * usualTime, budget.least), budget.most);
  try {
    return await mutex.run(async () => {
      const timeLimit = Math.round(deadline - awakeNow());
      if (timeLimit <= 0) return { remarks: ['There was no time for mutation.'] };
      const mutation = { timeLimit, testFiles: settings.test_files, placed: placedPaths(task) };
      const request = { commit, base: parent, test: task.test, hidden: task.hidden?.test, ...mutation };
      return (await checkRunner.send('mutation', { does: 'mutate', ...request })).mutation ?? { remarks: [] };
    });
  } catch (error) {
    return { remarks: [`Mutation did not finish. ${describeOutcome(outcomeOf(error))}`] };
  }
}
