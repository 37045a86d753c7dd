import type { SpendMeter } from '../../agents/spend-meter.ts';
import type { Workspace } from '../../git/workspace.ts';
import type { AttemptJob, Phase } from '../../protocol/jobs.ts';
import type { SandboxedCheckout, WorkerContext } from '../checkout.ts';

/** What the stages of an attempt job work with. */
export interface AttemptContext {
  worker: WorkerContext;
  job: AttemptJob;
  checkout: SandboxedCheckout;
  workspace: Workspace;
  meter: SpendMeter;
  signal: AbortSignal;
  enter(phase: Phase): void;
  /** Tells whoever watches the run. */
  say(text: string): void;
}
