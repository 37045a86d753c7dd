import { join, relative, resolve } from 'node:path';
import type { AttemptJob, Commit } from '../../workers/protocol/jobs.ts';
import type { RefutedClaim } from '../../workers/protocol/review.ts';
import { type CheckRunner, jobBasics } from '../land/check-runner.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { ownFiles } from '../log/logs.ts';
import type { Project } from '../project/project.ts';
import { ignoreRules } from '../project/repository.ts';
import { failureForPrompt } from '../queue/failure-for-prompt.ts';
import type { RunContext } from '../run/context.ts';
import type { AgentSettings } from '../settings/settings.ts';

import { hintsFor } from './hints.ts';
import type { Inheritance } from './resume-point.ts';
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
  context: RunContext,
  checkRunner: CheckRunner,
  { tip, attempt, assignment, inherited }: Occasion,
): Promise<AttemptJob> {
  const { project, baseline } = context;
  const { roles, workspace_suite, ratchets } = project.settings;
  const { task, attemptId } = checkRunner;
  const { id, spec, test, test_may_pass, may_change } = task;
  const agent = assignment.agent.spec;
  const given = task.given.map(({ to }) => to);
  const replaced = await Promise.all(given.map((path) => project.stores.public.resolve(`${tip.commit}:${path}`)));
  const ownsTests = may_change.length > 0 || replaced.some(Boolean);
  return {
    ...jobBasics(project, task),
    ...(await startingPoint(context, task, tip, inherited)),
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
    baseTests: ownsTests ? undefined : await baseline.testsOn(tip, checkRunner),
    baseReadings: await baseline.readingsOn(tip, checkRunner),
    previous: inherited.setback && failureForPrompt(project.logs, task, inherited.setback),
    hints: await hintsFor(context, task, tip),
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
    .journalEntries('refuted')
    .flatMap(({ claims }) => claims)
    .slice(-refutedKept);
}

export interface Assignment {
  agent: AgentSettings;
  assigned: NonNullable<AttemptLine['assigned']>;
  /** Its chance in a draw, where chances change over time. */
  probability?: number;
}
