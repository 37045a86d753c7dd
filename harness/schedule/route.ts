import type { Destination } from '../land/destination.ts';
import { MergeQueue } from '../land/merge-queue.ts';
import { Proposal, type Terms } from '../land/proposal.ts';
import type { Night } from './night.ts';

export interface Route {
  destination: Destination;
  mergeQueue: MergeQueue;
}

/** Changes for the target share one queue. Proposals do not stand in each other's way, so each has its own. */
export function routeFor({ project, target, mergeQueue }: Night, terms: Terms): Route {
  if (project.settings.land === 'direct') return { destination: target, mergeQueue };
  const destination = new Proposal(project, target, terms);
  return { destination, mergeQueue: new MergeQueue(destination, 1) };
}
