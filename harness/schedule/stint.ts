import type { Work } from '../../workers/git/trees.ts';
import type { AttemptJob, Commit, Progress } from '../../workers/protocol/jobs.ts';
import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import type { Verifier } from '../land/verifier.ts';
import { attemptJob } from './attempt-job.ts';
import type { Assignment } from './decide.ts';
import type { Inheritance } from './inheritance.ts';
import { factsOfJob } from './line-facts.ts';
import type { Night } from './night.ts';
import type { AttemptRecord } from './record.ts';

/** The part of an attempt in which an agent is at work: one job, or one for each step and one to finish. */
export interface Stint {
  night: Night;
  verifier: Verifier;
  record: AttemptRecord;
  assignment: Assignment;
  tip: Commit;
  onProgress(progress: Progress): void;
}

export function jobFor(
  { night, verifier, record, assignment, tip }: Stint,
  inherited: Inheritance,
): Promise<AttemptJob> {
  return attemptJob(night, verifier, { tip, attempt: record.identity.attempt, assignment, inherited });
}

/** The before-check, the agent, the first run, the guards and the review. */
export async function runJob(stint: Stint, job: AttemptJob, inherited: Inheritance): Promise<Work | Ending> {
  const { night, verifier, record, assignment, tip, onProgress } = stint;
  const result = await night.dispatcher.attempt(job, { signal: verifier.signal, onProgress });
  const { rounds, commit } = record.facts;
  record.note(factsOfJob(job, result, assignment, inherited));
  record.note({ rounds: rounds + result.rounds, commit: result.work ?? commit });
  if (result.review?.refuted.length) night.project.logs.note({ event: 'refuted', claims: result.review.refuted });
  if (result.work && !result.ending) return { base: tip.commit, commit: result.work };

  const end = result.ending ?? ending('fault', 'internal', 'The job came back with neither work nor a reason.');
  // Whatever the tests need may have gone down since the base was checked.
  return (end.outcome === 'failed' && (await night.baseline.faultNow(tip, verifier))) || end;
}
