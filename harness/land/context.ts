import type { Queue } from '../queue/queue.ts';
import type { BatchContext } from './batch.ts';
import { MergeQueue } from './merge-queue.ts';
import type { Way } from './proposal-branch.ts';
import { ProposalBranch, type ProposalOptions } from './proposal-branch.ts';
import type { Target } from './target.ts';

/** The parts of a run that landing a change takes. */
export interface LandingContext extends BatchContext {
  queue: Queue;
  target: Target;
  mergeQueue: MergeQueue;
}

/** Changes for the target share one queue. Proposals do not stand in each other's way, so each has its own. */
export function mergeQueueFor(context: LandingContext, way: Way, terms: ProposalOptions): MergeQueue {
  if (way === 'direct') return context.mergeQueue;
  return new MergeQueue(context, new ProposalBranch(context.project, context.target, way, terms), { keeps: true });
}
