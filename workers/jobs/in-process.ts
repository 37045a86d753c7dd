import type { Dispatcher } from '../protocol/jobs.ts';
import { attempt } from './attempt/attempt.ts';
import type { Bench } from './bench.ts';
import { verify } from './verify.ts';

/** Runs jobs here, on the scheduler's own stores, so that nothing needs to travel. */
export function inProcess(bench: Bench): Dispatcher {
  return {
    attempt: (job, control) => attempt(bench, job, control),
    verify: (job, control) => verify(bench, job, control),
  };
}
