import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../workers/lib/errors.ts';
import { tryLockProject } from '../project/lock.ts';
import type { Project } from '../project/project.ts';
import type { RunEvent } from '../run/context.ts';
import { post, type Request } from '../run/requests.ts';
import { runQueue } from '../schedule/run.ts';
import { warn } from './output.ts';
import { stopOnSignal } from './signals.ts';

const pause = 100;
/** A command holds the repository for about this long when it only clears up. */
const triesInSilence = 10;

/** Hands the request to the run that holds the repository, or starts a run for it. Undefined if the user stopped it. */
export async function askRun<Result>(project: Project, request: Request): Promise<{ result: Result } | undefined> {
  const stop = stopOnSignal('It was stopped.');
  const tell = (event: RunEvent): void => {
    if (event.kind === 'note') warn(event.text);
    if (event.kind === 'started') warn(`Checking ${event.task}`);
    // The user is waiting, so nothing is retried after a pause.
    if (event.kind === 'ended' && event.line.outcome === 'fault') stop.finish(event.line.detail);
  };
  const posted = post<Result>(project, request);
  try {
    for (let tries = 0; ; tries += 1) {
      const held = !posted.response() && !stop.end && tryLockProject(project);
      const end = held && (await runQueue(held, { purpose: request.do, stop, tell }).finally(held.release));
      const response = posted.response();
      if (response && 'result' in response) return response;
      if (response) throw 'refused' in response ? new Refusal(response.refused) : new Error(response.failed);
      if (stop.end) return undefined;
      if (end) throw new Error(end.detail);
      if (tries === triesInSilence) warn('A run is going in this repository. This is handed to it.');
      await sleep(pause);
    }
  } catch (error) {
    if (stop.signal.aborted) return undefined;
    throw error;
  } finally {
    posted.withdraw();
  }
}
