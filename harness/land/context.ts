import type { Dispatcher } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';
import type { Queue } from '../queue/queue.ts';
import type { Baseline } from './baseline.ts';
import type { Committer } from './committer.ts';
import type { MergeQueue } from './merge-queue.ts';
import type { Target } from './target.ts';

/** The parts of a run that landing a change takes. */
export interface LandingContext {
  project: Project;
  queue: Queue;
  target: Target;
  baseline: Baseline;
  mergeQueue: MergeQueue;
  committer: Committer;
  dispatcher: Dispatcher;
}
