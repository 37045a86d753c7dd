import type { Workspace } from '../../git/workspace.ts';
import type { Meter } from '../../models/meter.ts';
import type { AttemptJob, AttemptResult, Phase, VerifyResult } from '../../protocol/jobs.ts';
import type { Failure, Outcome } from '../../protocol/outcomes.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import type { SandboxedCheckout, WorkerContext } from '../checkout.ts';

/** What the stages of an attempt job work with. */
export interface AttemptContext {
  worker: WorkerContext;
  job: AttemptJob;
  checkout: SandboxedCheckout;
  workspace: Workspace;
  meter: Meter;
  signal: AbortSignal;
  enter(phase: Phase): void;
  /** Tells whoever watches the run. */
  say(text: string): void;
}

export type Findings = Pick<AttemptResult, 'tests' | 'ratchets' | 'review' | 'excusedTests' | 'draft' | 'untested'>;

/** What the checks found after one round. */
export interface FirstRun extends Findings {
  failure?: Failure;
  /** Ends the job at once, with no repair round. */
  ending?: Outcome;
  reports?: VerifyResult['reports'];
  falseCitations?: string[];
  /** The agent's closing words, if they are all that is wrong. */
  wordsToCorrect?: string;
  /** Present if `format` failed. */
  formatter?: { hung: boolean; remark: string };
  /** New files that nothing asked for. */
  unasked?: string[];
  /** The agent was asked about its files and changed the work, so the checks start again. */
  isReworked?: boolean;
}

export interface AfterRound {
  round: number;
  /** What the agent said last. */
  words: string;
  /** Whether a round is left in which it could correct those words. */
  mayCorrect: boolean;
  /** Gives the agent a round to see to its files, if there is cause. Resolves to whether the work changed. */
  ask?(unasked: string[]): Promise<boolean>;
  /** What the task's test ran before the change. */
  testBefore: TestReport | undefined;
  setupIsPending?: boolean;
  earlier: readonly FirstRun[];
}

export type Subject = AttemptContext & AfterRound & { work: string };
