import { inProcess } from '../../workers/jobs/in-process.ts';
import type { Dispatcher } from '../../workers/protocol/jobs.ts';
import { prepareSandboxes } from '../../workers/sandbox/open.ts';
import type { Project } from '../project/project.ts';

/** Less would give up a worker that is only busy. More would let the jobs of a lost scheduler spend for too long. */
const patienceBounds = { least: 5000, most: 120_000 };

/** Refuses if jobs are to run here and the sandbox does not work. */
export async function openDispatcher(
  project: Project,
  say: (line: string) => void,
  signal: AbortSignal,
): Promise<Dispatcher> {
  const { root, commonDir, stores, logs, settings } = project;
  const evidence = (id: string): string => logs.path('attempts', id);
  const maskedPaths = [root, commonDir, logs.dir, stores.dir];
  if (settings.redis) {
    const { ThroughRedis } = await import('../redis/through-redis.ts');
    const { fault_wait, outage } = settings.limits;
    const patience = Math.min(Math.max(2 * fault_wait, patienceBounds.least), patienceBounds.most);
    const longestWait = Math.max(outage, 2 * patience);
    return new ThroughRedis({ stores, evidence }, { url: settings.redis, patience, longestWait, maskedPaths, say });
  }
  const sandboxes = await prepareSandboxes({ spec: settings.sandbox, stateDir: stores.dir, maskedPaths, say, signal });
  return inProcess({ stores, sandboxes: async () => sandboxes, evidence });
}
