import type { LandingContext } from './context.ts';
import type { Destination } from './destination.ts';
import { MergeQueue } from './merge-queue.ts';
import { Proposal, type ProposalOptions } from './proposal.ts';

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
