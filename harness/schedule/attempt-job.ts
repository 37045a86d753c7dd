import { join, relative, resolve } from 'node:path';
import type { AttemptJob, Commit } from '../../workers/protocol/jobs.ts';
import type { RefutedClaim } from '../../workers/protocol/review.ts';
import { jobBasics, type Verifier } from '../land/verifier.ts';
import { ownFiles } from '../log/logs.ts';
import type { Project } from '../queue/project.ts';
import { ignoreRules } from '../queue/repository.ts';
import { retold } from '../queue/retold.ts';
import type { Assignment } from './decide.ts';
import { hintsFor } from './hints.ts';
import type { Inheritance } from './inheritance.ts';
import type { Night } from './night.ts';
import { startingPoint } from './starting-point.ts';

/** The reviewer is shown those whose files are unchanged, and older ones seldom are. */
const refutedKept = 200;

interface Occasion {
  tip: Commit;
  attempt: number;
  assignment: Assignment;
  inherited: Inheritance;
}

/** All that a worker is told. Nothing of the hidden tests is in it. */
export async function attemptJob(
  night: Night,
  verifier: Verifier,
  { tip, attempt, assignment, inherited }: Occasion,
): Promise<AttemptJob> {
  const { project, baseline } = night;
  const { roles, workspace_suite, ratchets } = project.settings;
  const { task, attemptId } = verifier;
  const { id, spec, test, test_may_pass, may_change } = task;
  const agent = assignment.agent.spec;
  const given = task.given.map(({ to }) => to);
  const replaced = await Promise.all(given.map((path) => project.stores.public.resolve(`${tip.commit}:${path}`)));
  const ownsTests = may_change.length > 0 || replaced.some(Boolean);
  return {
    ...jobBasics(project, task),
    ...(await startingPoint(night, task, tip, inherited)),
    id: attemptId,
    attemptId,
    attempt,
    base: tip.commit,
    agent,
    workspace_suite,
    ratchets,
    task: { id, spec, test, test_may_pass, given, may_change },
    escalate: task.agent || roles.escalate?.name === agent.name ? undefined : roles.escalate,
    review: roles.review && { reviewer: roles.review, refuted: refutedClaims(project) },
    protect: [...project.settings.protect, ...ownPaths(project)],
    ignore: ignoreRules(project),
    baseTests: ownsTests ? undefined : await baseline.testsOn(tip, verifier),
    baseReadings: await baseline.readingsOn(tip, verifier),
    previous: inherited.setback && retold(project.logs, task, inherited.setback),
    hints: await hintsFor(night, task, tip),
  };
}

function ownPaths({ root, settings, logs }: Project): string[] {
  const paths = [resolve(root, settings.tasks), ...ownFiles.map((name) => join(logs.dir, name))];
  return paths
    .map((path) => relative(root, path).replace(/[*?[\]{}()!+@]/g, '\\$&'))
    .filter((path) => !path.startsWith('..'));
}

function refutedClaims({ logs }: Project): RefutedClaim[] {
  return logs
    .noted('refuted')
    .flatMap(({ claims }) => claims)
    .slice(-refutedKept);
}
