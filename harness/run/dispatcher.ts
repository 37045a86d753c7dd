import { inProcess } from '../../workers/jobs/in-process.ts';
import type { Dispatcher } from '../../workers/protocol/jobs.ts';
import { prepareSandboxes } from '../../workers/sandbox/open.ts';
import type { Project } from '../project/project.ts';

/** Less would give up a worker that is only busy. More would let the jobs of a lost scheduler spend for too long. */
const timeoutBounds = { least: 5000, most: 120_000 };

/** Refuses if jobs are to run here and the sandbox does not work, or if Redis turns the login down. */
export async function openDispatcher(
  project: Project,
  run: string,
  say: (line: string) => void,
  signal: AbortSignal,
): Promise<Dispatcher> {
  const { stores, logs, settings } = project;
  const evidence = (id: string): string => logs.path('attempts', id);
  const maskedPaths = [project, project.original].flatMap((each) =>
    each ? [each.root, each.commonDir, each.logs.dir, each.stores.dir] : [],
  );
  if (settings.redis) {
    const { RedisDispatcher } = await import('../redis/redis-dispatcher.ts');
    const { refuseWrongLogin } = await import('../../workers/redis/presence.ts');
    await refuseWrongLogin(settings.redis);
    const { fault_wait, outage } = settings.limits;
    const timeout = Math.min(Math.max(2 * fault_wait, timeoutBounds.least), timeoutBounds.most);
    const longestWait = Math.max(outage, 2 * timeout);
    const onLeftOut = (worker: string, detail: string): void => {
      logs.addToJournal({ event: 'worker_left_out', run, worker, detail });
      say(`The worker ${worker} is left out, since jobs fail there and pass elsewhere. ${detail}`);
    };
    return new RedisDispatcher(
      { stores, evidence },
      { url: settings.redis, timeout, longestWait, maskedPaths, say, onLeftOut },
    );
  }
  const sandboxes = await prepareSandboxes({ spec: settings.sandbox, stateDir: stores.dir, maskedPaths, say, signal });
  return inProcess({ stores, sandboxes: async () => sandboxes, evidence });
}
