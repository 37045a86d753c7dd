import type { Dispatcher } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';
import type { Queue } from '../queue/queue.ts';
import type { Baseline } from './baseline.ts';
import type { UsualTime } from './check-runner.ts';
import type { Committer } from './committer.ts';
import type { Destination } from './destination.ts';
import { MergeQueue } from './merge-queue.ts';
import { Proposal, type ProposalOptions } from './proposal.ts';
import type { Target } from './target.ts';

/** The parts of a run that landing a change takes. */
export interface LandingContext {
  project: Project;
  queue: Queue;
  target: Target;
  baseline: Baseline;
  usualTime: UsualTime;
  mergeQueue: MergeQueue;
  committer: Committer;
  dispatcher: Dispatcher;
}

export interface Route {
  destination: Destination;
  mergeQueue: MergeQueue;
}

/** Changes for the target share one queue. Proposals do not stand in each other's way, so each has its own. */
export function routeFor({ project, target, mergeQueue }: LandingContext, terms: ProposalOptions): Route {
  if (project.settings.land === 'direct') return { destination: target, mergeQueue };
  const destination = new Proposal(project, target, terms);
  return { destination, mergeQueue: new MergeQueue(destination, 1) };
}
