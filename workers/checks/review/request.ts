import type { Stores } from '../../git/stores.ts';
import type { Redact } from '../../lib/redact.ts';
import type { Meter } from '../../models/meter.ts';
import type { ProvenDefect, RefutedClaim } from '../../protocol/review.ts';
import type { AttemptLimits, ModelAgentSpec } from '../../protocol/specs.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';

export interface ReviewCheckout {
  sandbox: Sandbox;
  hostWorkspace: string;
}

export interface ReviewRequest {
  reviewer: ModelAgentSpec;
  task: { id: string; spec: string; test?: string };
  stores: Stores;
  /** The base with the given files, and the work: commits in `stores.private`. */
  from: string;
  to: string;
  /** From earlier reviews. */
  refuted: RefutedClaim[];
  /** From earlier reviews of this task. Each must be fixed before the reviewer is asked again. */
  proven: ProvenDefect[];
  limits: AttemptLimits;
  /** The attempt's. It is told what the review spends, but the review has an allowance of its own. */
  meter: Meter;
  /** The folder on the host for transcripts and output. */
  evidence: string;
  redact: Redact;
  signal: AbortSignal;
  /** Tells whoever watches the run why nothing happens. */
  say?: (text: string) => void;
  /** Names this review's files. */
  round: number;
  /** Runs `use` in a throwaway sandbox with a fresh checkout of `to`. Only a call with setup may be made within one without. */
  atCopy<T>(options: { setup: boolean }, use: (copy: ReviewCheckout) => Promise<T>): Promise<T>;
}
