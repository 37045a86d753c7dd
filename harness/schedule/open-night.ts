import { Baseline } from '../land/baseline.ts';
import { Committer } from '../land/committer.ts';
import { Forge } from '../land/forge.ts';
import { MergeQueue } from '../land/merge-queue.ts';
import { Target } from '../land/target.ts';
import type { Project } from '../queue/project.ts';
import type { Queue } from '../queue/queue.ts';
import { openDispatcher } from './dispatcher.ts';
import type { Night } from './night.ts';
import { asNotes } from './night.ts';
import { refuseUnpriced } from './unpriced.ts';

/** Puts the parts of a run together, or refuses. The caller holds the repository. */
export async function openNight(
  project: Project,
  queue: Queue,
  run: string,
  { workers, signal, tell }: { workers: number; signal: AbortSignal; tell: Night['tell'] },
): Promise<Night> {
  const say = asNotes(tell);
  const target = new Target(project, queue, signal);
  await target.open();
  const { tasks } = queue.tasks();
  await refuseUnpriced(project, tasks);
  if (project.settings.land === 'pull-request') await new Forge(project, signal).require();
  const dispatcher = await openDispatcher(project, say, signal);
  if (project.settings.sandbox.kind === 'none' && tasks.some(({ hidden }) => hidden)) {
    say('With sandbox.kind: none an agent can read hidden tests. They still run, but cannot be promised to be hidden.');
  }
  return {
    run,
    project,
    queue,
    target,
    baseline: new Baseline(project, run),
    committer: new Committer(project, say),
    mergeQueue: new MergeQueue(target, workers),
    dispatcher,
    tell,
    say,
  };
}
