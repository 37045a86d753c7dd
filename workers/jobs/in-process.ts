import type { Dispatcher } from '../protocol/jobs.ts';
import { attempt } from './attempt/attempt.ts';
import type { WorkerContext } from './checkout.ts';
import { verify } from './verify.ts';

/** Runs jobs here, on the scheduler's own stores, so that nothing needs to travel. */
export function inProcess(worker: WorkerContext): Dispatcher {
  return {
    attempt: (job, control) => attempt(worker, job, control),
    verify: (job, control) => verify(worker, job, control),
  };
}
