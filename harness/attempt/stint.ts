import type { Work } from '../../workers/git/trees.ts';
import type { AttemptJob, Commit, Progress } from '../../workers/protocol/jobs.ts';
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import type { RunContext } from '../run/context.ts';
import type { Assignment } from './job.ts';
import { attemptJob } from './job.ts';
import { factsOfJob } from './line-facts.ts';
import type { AttemptRecord } from './record.ts';
import type { Inheritance } from './resume-point.ts';

/** The part of an attempt in which an agent is at work: one job, or one for each step and one to finish. */
export interface Stint {
  context: RunContext;
  checkRunner: CheckRunner;
  record: AttemptRecord;
  assignment: Assignment;
  tip: Commit;
  onProgress(progress: Progress): void;
}

export function jobFor(
  { context, checkRunner, record, assignment, tip }: Stint,
  inherited: Inheritance,
): Promise<AttemptJob> {
  return attemptJob(context, checkRunner, { tip, attempt: record.identity.attempt, assignment, inherited });
}

/** The before-check, the agent, the first run, the guards and the review. */
export async function runJob(stint: Stint, job: AttemptJob, inherited: Inheritance): Promise<Work | Ending> {
  const { context, checkRunner, record, assignment, tip, onProgress } = stint;
  const result = await context.dispatcher.attempt(job, { signal: checkRunner.signal, onProgress });
  const { rounds, commit } = record.facts;
  record.note(factsOfJob(job, result, assignment, inherited));
  record.note({ rounds: rounds + result.rounds, commit: result.work ?? commit });
  if (result.review?.refuted.length)
    context.project.logs.addToJournal({ event: 'refuted', claims: result.review.refuted });
  if (result.work && !result.ending) return { base: tip.commit, commit: result.work };

  const end = result.ending ?? ending('fault', 'internal', 'The job came back with neither work nor a reason.');
  // Whatever the tests need may have gone down since the base was checked.
  return (end.outcome === 'failed' && (await context.baseline.faultNow(tip, checkRunner))) || end;
}
