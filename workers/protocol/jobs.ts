// Jobs and results are plain data, so that the same job runs in this process or on another machine.
import { z } from 'zod';
import { endingSchema } from './outcomes.ts';
import { agentSpecSchema, attemptLimitsSchema, sandboxSpecSchema } from './specs.ts';
import { type Spend, spendSchema } from './spend.ts';

export const phaseSchema = z.enum(['before', 'agent', 'first_run', 'clean_run', 'land']);
export type Phase = z.infer<typeof phaseSchema>;

const commitSchema = z.object({ commit: z.string(), tree: z.string() });
export type Commit = z.infer<typeof commitSchema>;

const jobSchema = z.object({
  /** Unique, and safe as a file name. */
  id: z.string(),
  /** The attempt among whose files this job's evidence is kept. */
  attemptId: z.string(),
  /** A commit of the target branch. It and its history are all that a sandbox may know beyond its own checkout. */
  base: z.string(),
  sandbox: sandboxSpecSchema,
  limits: attemptLimitsSchema,
  setup: z.string().optional(),
  suite: z.string(),
  /** Variables whose values must not appear in any evidence. */
  secrets: z.array(z.string()),
});

export type JobBasics = z.infer<typeof jobSchema>;

export const attemptJobSchema = jobSchema.extend({
  task: z.object({
    id: z.string(),
    spec: z.string(),
    test: z.string(),
    test_may_pass: z.boolean(),
    given: z.array(z.string()),
  }),
  attempt: z.number(),
  agent: agentSpecSchema,
  /** The base with the task's given files. */
  start: commitSchema,
  /** Earlier work, merged onto `start`. The files in `conflicts` hold conflict markers. */
  carried: commitSchema.extend({ conflicts: z.array(z.string()) }).optional(),
  /** How the last attempt ended, for the prompt. */
  previous: z.object({ detail: z.string(), excerpt: z.string().optional() }).optional(),
});
export type AttemptJob = z.infer<typeof attemptJobSchema>;

export const attemptResultSchema = z.object({
  /** Absent when the work passed its first run. */
  ending: endingSchema.optional(),
  /** What the agent left, given files included, as one commit on the base. Absent when it left nothing. */
  work: z.string().optional(),
  rounds: z.number(),
  spend: spendSchema,
});
export type AttemptResult = z.infer<typeof attemptResultSchema>;

export const verifyJobSchema = jobSchema.extend({
  commit: z.string(),
  /** Absent when only the suite is in question. */
  test: z.string().optional(),
  /** Names this run's output files. */
  label: z.string(),
});
export type VerifyJob = z.infer<typeof verifyJobSchema>;

const checkFailureSchema = z.object({
  check: z.enum(['setup', 'test', 'suite']),
  /** Completes "The suite …", as in "exited with 1". */
  how: z.string(),
  excerpt: z.string(),
});
export type CheckFailure = z.infer<typeof checkFailureSchema>;

export const verifyResultSchema = z.object({ failure: checkFailureSchema.optional() });
export type VerifyResult = z.infer<typeof verifyResultSchema>;

export type Progress = { phase: Phase } | { spend: Spend };

export interface JobControl {
  signal: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/**
 * Where jobs go. When a call returns, its commits are in the scheduler's store and its evidence is in the
 * attempt's folder.
 */
export interface Dispatcher {
  /** Resolves also after a fault or an abort, so that the work done until then comes back. */
  attempt(job: AttemptJob, control: JobControl): Promise<AttemptResult>;
  /** Rejects with a Fault, or with the signal's reason, when it has no verdict. */
  verify(job: VerifyJob, control: JobControl): Promise<VerifyResult>;
}
