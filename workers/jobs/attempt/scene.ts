import type { SpendMeter } from '../../agents/spend-meter.ts';
import type { Workspace } from '../../git/workspace.ts';
import type { AttemptJob, AttemptResult, Phase } from '../../protocol/jobs.ts';
import type { SandboxedCheckout, WorkerContext } from '../checkout.ts';

/** What the steps of one attempt share. */
export interface Scene {
  worker: WorkerContext;
  job: AttemptJob;
  checkout: SandboxedCheckout;
  workspace: Workspace;
  meter: SpendMeter;
  /** Filled in on the way, so that a fault loses none of it. */
  result: AttemptResult;
  signal: AbortSignal;
  enter(phase: Phase): void;
}
