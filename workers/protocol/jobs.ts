// Jobs and results are plain data, so that the same job runs in this process or on another machine.

import { z } from 'zod';
import { creditSchema } from './credit.ts';
import { checkedDraftSchema, placeSchema } from './drafts.ts';
import type { Failure, Outcome } from './outcomes.ts';
import { outcomeSchema } from './outcomes.ts';
import { checkFailureSchema, checkSchema } from './problems.ts';
import { movesSchema, ratchetSpecSchema, readingsSchema } from './ratchets.ts';
import { provenDefectSchema, refutedClaimSchema, reviewResultSchema } from './review.ts';
import {
  agentSpecSchema,
  attemptLimitsSchema,
  cacheSpecSchema,
  mcpSpecSchema,
  modelAgentSchema,
  sandboxSpecSchema,
} from './specs.ts';
import { type Account, meteredSpendSchema, type Spend } from './spend.ts';
import { testReportSchema } from './test-report.ts';

export const phaseSchema = z.enum([
  'write_tests',
  'before',
  'agent',
  'first_run',
  'review',
  'clean_run',
  'land',
  'mutation',
]);
export type Phase = z.infer<typeof phaseSchema>;

const commitSchema = z.object({ commit: z.string(), tree: z.string() });
export type Commit = z.infer<typeof commitSchema>;

const bytes = z.base64();

/** The names that a CI checkout would have. */
const refsSchema = z.object({
  /** Each is to point at the job's base. */
  branches: z.array(z.string()),
  /** Lines as in `packed-refs`, of tags in the base's history. */
  tags: bytes,
  /** The annotated tags' own objects. */
  pack: z.object({ data: bytes, index: bytes }).optional(),
});
export type Refs = z.infer<typeof refsSchema>;

/** What `sandbox.copy` names. */
const copiedSchema = z.object({
  files: z.array(z.object({ path: z.string(), mode: z.number(), data: bytes })),
  /** Values in them that must not appear in any evidence. */
  secrets: z.array(z.string()),
});
export type Copied = z.infer<typeof copiedSchema>;

const jobSchema = z.object({
  /** Unique, and safe as a file name. */
  id: z.string(),
  /** The folder of the job's evidence, under logs/attempts. It begins with the attempt's id. */
  attemptId: z.string(),
  /** A commit of the target branch. It and its history are all that a sandbox may know beyond its own checkout. */
  base: z.string(),
  sandbox: sandboxSpecSchema,
  limits: attemptLimitsSchema,
  setup: z.string().optional(),
  cache: cacheSpecSchema.optional(),
  suite: z.string(),
  knownFailures: z.array(z.string()).optional(),
  /** The longest that setup and the checks have taken to pass, in milliseconds. A check far slower is stopped. */
  usualTime: z.number().optional(),
  /** How many times in a row the task's test must pass. */
  repeat: z.number().optional(),
  /** Variables whose values must not appear in any evidence. */
  secrets: z.array(z.string()),
  /** Under `network: allowlist`: the hosts that the target's setup uses, or `learn` for the job that finds them. */
  setupHosts: z.array(z.string()).or(z.literal('learn')).optional(),
  refs: refsSchema.optional(),
  copied: copiedSchema.optional(),
});
export type JobBasics = z.infer<typeof jobSchema>;

/** `inARow` is how many failures in a row rule out chance: for each known flaky test, and for any other. */
const flakyTestsSchema = z.object({
  known: z.array(z.object({ name: z.string(), inARow: z.number() })),
  inARow: z.number(),
  /** Whether the suite's output names its tests. */
  named: z.boolean(),
});
export type FlakyTests = z.infer<typeof flakyTestsSchema>;

/** One of the checks that an agent's work gets where it was done. */
const workCheckSchema = z.discriminatedUnion('check', [
  z.object({ check: z.literal('guards'), protect: z.array(z.string()), ratchets: z.array(ratchetSpecSchema) }),
  /** The task's test, and then the suite if `suite` is true. */
  z.object({ check: z.literal('tests'), suite: z.boolean(), flaky: flakyTestsSchema.optional() }),
  z.object({ check: z.literal('ratchets'), ratchets: z.array(ratchetSpecSchema), onBase: readingsSchema }),
  /** What cannot land, and new files that nothing asked for. `words` is all that the task says. */
  z.object({ check: z.literal('files'), words: z.string(), testFiles: z.array(z.string()) }),
  z.object({ check: z.literal('lint') }),
  z.object({ check: z.literal('citations') }),
  z.object({
    check: z.literal('review'),
    reviewer: modelAgentSchema,
    refuted: z.array(refutedClaimSchema),
    proven: z.array(provenDefectSchema),
  }),
  /** `testFiles` is the setting `test_files`. */
  z.object({ check: z.literal('only_tests'), testFiles: z.array(z.string()) }),
  /** `words` are all that the task's agent will be told. */
  z.object({ check: z.literal('draft'), words: z.string(), flaky: flakyTestsSchema }),
  /** The work must catch a fault planted in `covers` that the start's tests miss. */
  z.object({ check: z.literal('catches_faults'), covers: z.array(z.string()), testFiles: z.array(z.string()) }),
]);
export type WorkCheck = z.infer<typeof workCheckSchema>;

const triedTestSchema = z.object({
  /** Why no agent should be called. */
  unfit: outcomeSchema.optional(),
  report: testReportSchema.optional(),
  failure: checkFailureSchema.optional(),
  didNotLoad: z.boolean().optional(),
  /** The names that its output says were not found. */
  missingNames: z.array(z.string()).optional(),
});
export type TriedTest = z.infer<typeof triedTestSchema>;

export const attemptJobSchema = jobSchema.extend({
  task: z.object({
    id: z.string(),
    spec: z.string(),
    test: z.string().optional(),
    /** What to call the test, if not "the task's test". */
    testName: z.string().optional(),
    given: z.array(z.string()),
    may_change: z.array(z.string()),
    /** Its tests are another agent's, which this one may dispute. */
    isDrafted: z.boolean().optional(),
    /** The user wrote its `kind`, so the test writer may not choose another. */
    isKindWritten: z.boolean().optional(),
    /** Existing tests may change or go, since a person approves the change first. */
    mayEditTests: z.boolean().optional(),
    /** The agent may answer with a plan of steps. */
    mayPlan: z.boolean().optional(),
  }),
  /** Lines as in .gitignore. */
  ignore: z.array(z.string()),
  /** Brings the lock file in line with a changed manifest. */
  updateLockfile: z.string().optional(),
  format: z.string().optional(),
  lint: z.array(z.string()).optional(),
  /** Those of `lint` that fail on the base, and do not count. */
  failingLint: z.array(z.string()).optional(),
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
  /** The part of the earlier work that other jobs finished, merged onto `start`. This job answers only for the rest. */
  buildsOn: commitSchema.optional(),
  before: z.object({
    testMustFail: z.boolean(),
    /** Whether to run the test and the suite on the earlier work, and tell the agent what fails. */
    listFailures: z.boolean(),
    /** What the test has already given on `start`. */
    tried: triedTestSchema.optional(),
  }),
  /** Without one, the job ends after what comes before the agent, or after the checks on finished work. */
  agent: agentSpecSchema.optional(),
  mcp: mcpSpecSchema.optional(),
  /** Takes the last repair round. */
  escalate: agentSpecSchema.optional(),
  /** The worker adds what only the checkout can tell. */
  prompt: z.string(),
  /** For a `command` agent. */
  variables: z.record(z.string(), z.string()),
  /** By the attempt's earlier jobs, which the limits on tokens and cost cover too. */
  spent: meteredSpendSchema,
  /** Made in this order after each round, until one fails. */
  checks: z.array(workCheckSchema),
  /** The suite's tests on the base, if all of them must still run. */
  baseTests: testReportSchema.optional(),
  /** Whether tests of the suite that failed work breaks count against its score. */
  scoreSuite: z.boolean(),
});
export type AttemptJob = z.infer<typeof attemptJobSchema>;

/** As `host:port`. */
const hostsSchema = z.object({ used: z.array(z.string()), blocked: z.array(z.string()) });
export type Hosts = z.infer<typeof hostsSchema>;

export const attemptResultSchema = z.object({
  hosts: hostsSchema.optional(),
  /** Absent when the work passed all the job's checks. */
  outcome: outcomeSchema.optional(),
  /** What the agent left, given files included, as one commit on the base. Absent when it left nothing. */
  work: z.string().optional(),
  /** What the agent wrote that cannot land. */
  ignored: z.array(z.string()).optional(),
  /** What tools wrote for it in ignored paths, which a clean checkout lacks too. */
  built: z.array(z.string()).optional(),
  rounds: z.number(),
  spend: meteredSpendSchema,
  escalated: z.boolean(),
  /** The agent's closing words. */
  report: z.string().optional(),
  /** Of the last first run: the check that failed, or else the suite. */
  tests: testReportSchema.optional(),
  /** Tests that failed in a first run and did not fail the work: they are flaky, or passed when repeated. */
  excusedTests: z.array(z.string()).optional(),
  /** How far the work got, if its checks were run and it was honest. */
  credit: creditSchema.optional(),
  /** Of the last work, if it got as far as being measured. */
  ratchets: movesSchema.optional(),
  /** The latest review, with the claims that any of them refuted. */
  review: reviewResultSchema.optional(),
  draft: checkedDraftSchema.optional(),
  untested: z.array(placeSchema).optional(),
  /** The task's test passed before the change too. */
  passedBefore: z.boolean().optional(),
  /** Sentences for the summary, about things that did not stop the work. */
  remarks: z.array(z.string()),
  /** The name of the worker that did the job, if it went through Redis. */
  worker: z.string().optional(),
});
export type AttemptResult = z.infer<typeof attemptResultSchema>;

export function resultWithoutWork(job: AttemptJob, outcome?: Outcome): AttemptResult {
  return { outcome, rounds: 0, spend: job.spent, escalated: false, remarks: [] };
}

/** A task's test, and the base with that task's given files. */
const testToTrySchema = z.object({
  commit: z.string(),
  test: z.string(),
  mustFail: z.boolean(),
  timeLimit: z.number(),
  repeat: z.number().optional(),
  /** The given files are not all tests, so setup may depend on them. */
  changesSetup: z.boolean(),
});
export type TestToTry = z.infer<typeof testToTrySchema>;

/** What the project would be called if it were installed: Python's modules, Node's packages, and programs. */
const ownNamesSchema = z.object({
  python: z.array(z.string()),
  node: z.array(z.string()),
  program: z.array(z.string()),
});
export type OwnNames = z.infer<typeof ownNamesSchema>;

const commitJobSchema = jobSchema.extend({
  commit: z.string(),
  /** The commit in question, where `commit` is its copy with filtered files as a checkout has them. */
  copyOf: z.string().optional(),
  /** Names this run's output files. */
  label: z.string(),
});
export type CommitJob = z.infer<typeof commitJobSchema>;

/** Absent when only the suite is in question. */
const ownTests = { test: z.string().optional(), hidden: z.string().optional() };

/** The jobs that look at one commit, with no agent. */
export const verifyJobSchema = z.discriminatedUnion('does', [
  commitJobSchema.extend({
    does: z.literal('test'),
    ...ownTests,
    /** The checkout may lack the tests that `test` names, and then it is passed over. */
    testMayBeMissing: z.boolean().optional(),
    /** For a change in a batch, where the suite has a job of its own. */
    withoutSuite: z.boolean().optional(),
    /** These run last, in one checkout. */
    lint: z.array(z.string()).optional(),
    /** Raw paths that are as in `base` until `setup` has ended. */
    withheld: z.array(z.string()).optional(),
  }),
  commitJobSchema.extend({ does: z.literal('measure'), ratchets: z.array(ratchetSpecSchema) }),
  /** Tries each after the suite, in the same checkout. */
  commitJobSchema.extend({ does: z.literal('try_tests'), testsToTry: z.array(testToTrySchema) }),
  /** Tries a task's test ahead of its attempt, unless that would take an install. `target` is the attempt's base to be. */
  commitJobSchema.extend({
    does: z.literal('try_test'),
    test: z.string(),
    mustFail: z.boolean(),
    target: z.string(),
    branch: z.string(),
  }),
  /** Looks for what no test notices in the change from `base` to `commit`. */
  commitJobSchema.extend({
    does: z.literal('mutate'),
    ...ownTests,
    timeLimit: z.number(),
    testFiles: z.array(z.string()),
    placed: z.array(z.string()),
  }),
  commitJobSchema.extend({ does: z.literal('format'), format: z.string(), paths: z.array(z.string()) }),
  /** Looks for an installed copy of the project that the suite uses. */
  commitJobSchema.extend({ does: z.literal('find_copy'), ownNames: ownNamesSchema }),
]);
export type VerifyJob = z.infer<typeof verifyJobSchema>;
export type JobThat<Does extends VerifyJob['does']> = Extract<VerifyJob, { does: Does }>;

export const verifyResultSchema = z.object({
  hosts: hostsSchema.optional(),
  failure: checkFailureSchema.optional(),
  /** For each check that ran and whose output could be read. */
  reports: z.partialRecord(checkSchema, testReportSchema),
  /** The lint commands that failed, if lint was run. None is ever the `failure`: it may fail on the base too. */
  lint: z.array(checkFailureSchema).optional(),
  readings: readingsSchema.optional(),
  mutation: z.object({ untested: z.array(placeSchema), remarks: z.array(z.string()) }).optional(),
  /** The text of each of `paths`, unless the formatter failed. */
  formatted: z.array(z.string()).optional(),
  usedCopy: z.object({ name: z.string(), path: z.string() }).optional(),
  /** One for each test that was to be tried, unless setup failed. */
  tried: z.array(triedTestSchema).optional(),
  /** The name of the worker that did the job, if it went through Redis. */
  worker: z.string().optional(),
});
export type VerifyResult = z.infer<typeof verifyResultSchema>;

export type Progress = { phase: Phase } | { spend: Spend } | { note: string };

export interface JobControl {
  signal: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** With the run's budget. */
  account?: Account;
  /** Takes work that has passed its first run to the clean run. Unless that fails, the job is over. */
  offer?: (result: AttemptResult, canRepair: boolean) => Promise<Failure | undefined>;
}

/**
 * Where jobs go. When a call returns, its commits are in the scheduler's store and its evidence is in the
 * attempt's folder.
 */
export interface Dispatcher {
  /** Resolves also after a fault or an abort, so that the work done until then comes back. */
  attempt(job: AttemptJob, control: JobControl): Promise<AttemptResult>;
  /** Rejects with a Fault, or with the signal's reason, when it has no result. */
  verify(job: VerifyJob, control: JobControl): Promise<VerifyResult>;
  close?(): Promise<void>;
}
