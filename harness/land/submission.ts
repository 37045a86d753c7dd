// What goes into the merge queue, and what comes out.

import type { Commit } from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { CleanRun, CleanRunResult } from './clean-run.ts';
import type { AdvanceResult, LandingCommit } from './destination.ts';
import type { Undecided } from './flaky-or-failed.ts';

/** A clean run holds up those behind it for this many times the usual time, and at least the least, in milliseconds. */
export const slowRun = { times: 3, least: 5000 };

export interface Submission {
  cleanRun: CleanRun;
  /** Called as each of its clean runs at the head of the queue begins. */
  onCleanRun(): void;
  /** Told the commit that the branch moves to if the clean run passes, unless that holds hidden files. */
  onLanding?(landing: LandingCommit): void;
  /** For work that has not had its target tested. Called if it fails, before anything is repeated. */
  faultOfTarget?(tip: Commit): Promise<Outcome | undefined>;
  /** Called just before the branch moves. It throws to stop the landing. */
  beforeLanding(landing: LandingCommit, result: CleanRunResult): void | Promise<void>;
}

export type MergeResult =
  | (Exclude<AdvanceResult, { kind: 'moved' }> & { landing: LandingCommit })
  | { kind: 'empty' }
  | { kind: 'fault'; fault: Outcome }
  | { kind: 'conflict'; paths: string[] }
  /** Its clean run failed, is far slower than usual, or cannot be trusted without repeats. */
  | ({ kind: 'undecided' } & Undecided);
