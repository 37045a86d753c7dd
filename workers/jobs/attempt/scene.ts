import type { Meter } from '../../agents/meter.ts';
import type { Workspace } from '../../git/workspace.ts';
import type { AttemptJob, AttemptResult, Phase } from '../../protocol/jobs.ts';
import type { Bench, Site } from '../bench.ts';

/** What the steps of one attempt share. */
export interface Scene {
  bench: Bench;
  job: AttemptJob;
  site: Site;
  workspace: Workspace;
  meter: Meter;
  /** Filled in on the way, so that a fault loses none of it. */
  result: AttemptResult;
  signal: AbortSignal;
  enter(phase: Phase): void;
}
