// Jobs and results are plain data, so that the same job runs in this process or on another machine.
import { z } from 'zod';
import { creditSchema } from './credit.ts';
import { hintsSchema } from './hints.ts';
import { endingSchema } from './outcomes.ts';
import { movesSchema, ratchetSpecSchema, readingsSchema } from './ratchets.ts';
import { refutedClaimSchema, reviewResultSchema } from './review.ts';
import { agentSpecSchema, attemptLimitsSchema, cacheSpecSchema, modelAgentSchema, sandboxSpecSchema } from './specs.ts';
import { type Spend, spendSchema } from './spend.ts';
import { testReportSchema } from './test-report.ts';

export const phaseSchema = z.enum(['before', 'agent', 'first_run', 'review', 'clean_run', 'land']);
export type Phase = z.infer<typeof phaseSchema>;

const commitSchema = z.object({ commit: z.string(), tree: z.string() });
export type Commit = z.infer<typeof commitSchema>;

const jobSchema = z.object({
  /** Unique, and safe as a file name. */
  id: z.string(),
  /** The attempt among whose files this job's evidence is kept. A step has a folder of its own: `<id>/step-2`. */
  attemptId: z.string(),
  /** A commit of the target branch. It and its history are all that a sandbox may know beyond its own checkout. */
  base: z.string(),
  sandbox: sandboxSpecSchema,
  limits: attemptLimitsSchema,
  setup: z.string().optional(),
  cache: cacheSpecSchema.optional(),
  suite: z.string(),
  /** An attempt is held to them. A verify job that has any measures them, and runs no test. */
  ratchets: z.array(ratchetSpecSchema).optional(),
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
    may_change: z.array(z.string()),
  }),
  attempt: z.number(),
  agent: agentSpecSchema,
  /** Takes the last repair round. */
  escalate: agentSpecSchema.optional(),
  review: z.object({ reviewer: modelAgentSchema, refuted: z.array(refutedClaimSchema) }).optional(),
  /** Ends the job before any agent is called. */
  beforeOnly: z.boolean().optional(),
  protect: z.array(z.string()),
  /** Lines as in .gitignore. */
  ignore: z.array(z.string()),
  workspace_suite: z.boolean(),
  /** The suite's tests on the base, if all of them must still run. */
  baseTests: testReportSchema.optional(),
  /** What `ratchets` gave on the base. */
  baseReadings: readingsSchema.optional(),
  /** The base with the task's given files. */
  start: commitSchema,
  /** Earlier work, merged onto `start`. */
  carried: commitSchema
    .extend({
      /** These files hold conflict markers. */
      conflicts: z.array(z.string()),
      /** `finished`: the checks come first. `unfinished`: it needs an agent. `cut_off`: it may or may not. */
      state: z.enum(['unfinished', 'cut_off', 'finished']),
    })
    .optional(),
  /** How an earlier attempt ended, for the prompt. */
  previous: z
    .object({ detail: z.string(), excerpt: z.string().optional(), credit: creditSchema.optional() })
    .optional(),
  hints: hintsSchema,
  /** For a task with steps. While one is under way, `task.test` is that step's test. */
  plan: z
    .object({
      steps: z.array(z.object({ spec: z.string(), test: z.string() })),
      done: z.number(),
      /** The task's own. */
      test: z.string(),
      /** By the attempt's earlier jobs, which the limits on tokens and cost cover too. */
      spent: spendSchema,
      /** Where this step began, if others came before it: their work, merged onto `start`. */
      from: commitSchema.optional(),
    })
    .optional(),
});
export type AttemptJob = z.infer<typeof attemptJobSchema>;

export const attemptResultSchema = z.object({
  /** Absent when the work passed its first run, the guards and the review. */
  ending: endingSchema.optional(),
  /** What the agent left, given files included, as one commit on the base. Absent when it left nothing. */
  work: z.string().optional(),
  rounds: z.number(),
  spend: spendSchema,
  escalated: z.boolean(),
  /** Of the last first run: the check that failed, or else the suite. */
  tests: testReportSchema.optional(),
  /** How far the work got, if its checks were run and it was honest. */
  credit: creditSchema.optional(),
  /** Of the last work, if it got as far as being measured. */
  ratchets: movesSchema.optional(),
  /** The latest review, with the claims that any of them refuted. */
  review: reviewResultSchema.optional(),
  /** Sentences for the summary, about things that did not stop the work. */
  remarks: z.array(z.string()),
});
export type AttemptResult = z.infer<typeof attemptResultSchema>;

export const verifyJobSchema = jobSchema.extend({
  commit: z.string(),
  /** Absent when only the suite is in question. */
  test: z.string().optional(),
  /** The checkout may lack the tests that `test` names, and then it is passed over. */
  testMayBeMissing: z.boolean().optional(),
  hidden: z.string().optional(),
  /** Names this run's output files. */
  label: z.string(),
});
export type VerifyJob = z.infer<typeof verifyJobSchema>;

const checkSchema = z.enum(['setup', 'test', 'hidden', 'suite']);
export type Check = z.infer<typeof checkSchema>;

const checkFailureSchema = z.object({
  check: checkSchema,
  /** Completes "The suite …", as in "exited with 1". */
  how: z.string(),
  excerpt: z.string(),
});
export type CheckFailure = z.infer<typeof checkFailureSchema>;

export const verifyResultSchema = z.object({
  failure: checkFailureSchema.optional(),
  /** For each check that ran and whose output could be read. */
  reports: z.partialRecord(checkSchema, testReportSchema),
  readings: readingsSchema.optional(),
});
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
  close?(): Promise<void>;
}
