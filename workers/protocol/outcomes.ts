// How an attempt ends, as data. outcome-text.ts has the words.
import { z } from 'zod';
import { stepsSchema } from './drafts.ts';
import { type CheckFailure, checkFailureSchema, problemSchema } from './problems.ts';
import { testReportSchema } from './test-report.ts';

/** The kinds are a closed set; reasons may be added. */
const reasons = {
  merged: ['passed'],
  proposed: ['branch', 'pull_request', 'checkout_in_the_way', 'unapproved', 'suspicious'],
  failed: [
    'no_changes',
    'test_failed',
    'suite_failed',
    'lint_failed',
    'setup_failed',
    'clean_run_failed',
    'hidden_failed',
    'flaky_change',
    'weak_tests',
    'tampered',
    'secret',
    'oversized',
    'filtered_path',
    'ratchet',
    'review',
    'gave_up',
    'timeout',
    'budget',
  ],
  bad_task: [
    'test_already_passes',
    'test_cannot_run',
    'test_hangs',
    'covers_nothing',
    'questions',
    'no_good_test',
    'test_disputed',
    'hidden_exposed',
    'hidden_not_run',
    'given_secret',
    'given_conflicts',
    'given_lfs',
    'given_lint',
    'branch_taken',
  ],
  fault: [
    'provider',
    'usage_limit',
    'auth',
    'agent_crashed',
    'agent_missing',
    'sandbox',
    'setup',
    'base_red',
    'disk',
    'worker_lost',
    'interrupted',
    'remote',
    'signing',
    'internal',
  ],
  superseded: ['conflict', 'task_changed', 'other_candidate', 'stopped'],
} as const;

/** The log's `outcome`. */
export type OutcomeKind = keyof typeof reasons;
export type Reason<Kind extends OutcomeKind = OutcomeKind> = (typeof reasons)[Kind][number];

/**
 * A reason as it is read back. One that a later release wrote keeps its own text. Its type is a stand-in for all such
 * texts, since `string` would let a misspelt reason compile.
 */
export type LoggedReason = Reason | '(of a later release)';
export const loggedReasonSchema = z.string() as z.ZodType<string, string> as z.ZodType<LoggedReason, LoggedReason>;

const kinds = Object.keys(reasons) as OutcomeKind[];
export const outcomeKindSchema = z.enum(kinds);

export function kindOf({ reason }: { reason: Reason }): OutcomeKind {
  return kinds.find((kind) => (reasons[kind] as readonly Reason[]).includes(reason)) ?? 'fault';
}

/** `value` is the setting's. `context` is the model's context window. */
const limitReachedSchema = z.object({
  limit: z.enum(['agent_time', 'idle_time', 'attempt_tokens', 'attempt_cost', 'context']),
  value: z.number().optional(),
  used: z.number().optional(),
});
export type LimitReached = z.infer<typeof limitReachedSchema>;

const common = z.object({
  /** The output that shows what went wrong, where no problem carries it. */
  excerpt: z.string().optional(),
  /** The step of the task in which the attempt ended, from 1. */
  step: z.object({ number: z.number(), of: z.number() }).optional(),
});

/** Work that a check refused. */
export const failureSchema = common.extend({
  reason: z
    .enum(reasons.failed)
    .exclude(['gave_up', 'timeout', 'budget'])
    .or(z.literal(['conflict', 'no_good_test'])),
  problem: problemSchema,
  /** Present if it was the clean run that found it. `firstSuiteRun`: the suite had not run on this work before. */
  cleanRun: z
    .object({ firstSuiteRun: z.boolean().optional(), hiddenFiles: z.boolean(), suite: testReportSchema.optional() })
    .optional(),
  /** What the agent's workspace had that git ignores, and the clean run therefore lacked. */
  ignored: z.array(z.string()).optional(),
  /** The error with which the agent stopped before the work was checked. */
  crash: z.string().optional(),
});
export type Failure = z.infer<typeof failureSchema>;

const faultFields = {
  /** When the fault is known to end, in epoch milliseconds. */
  retryAt: z.number().optional(),
  /** The fault is that of an agent which every attempt needs, as the reviewer is. */
  holdsAll: z.boolean().optional(),
  /** Whose fault it is, if not that of the attempt's own agent. */
  agent: z.string().optional(),
  /** The remote or the signing key has refused this task's change, and would refuse it again. */
  refused: z.boolean().optional(),
  /** Waiting will not mend it. */
  final: z.boolean().optional(),
  /** The provider rejected a request before it had answered any, so it may well reject them all. */
  rejectedAtOnce: z.boolean().optional(),
};

/** A fault's fact is the error's message, which often quotes a provider or a program. */
const faultSchema = common.extend({ reason: z.enum(reasons.fault), message: z.string(), ...faultFields });
export type FaultOutcome = z.infer<typeof faultSchema>;

const outcome = <const R extends Reason[], Facts extends z.ZodRawShape>(tags: R, facts: Facts) =>
  common.extend({ reason: z.literal(tags) }).extend(facts);

export const outcomeSchema = z.union([
  outcome(['passed'], {}),
  outcome(['branch', 'pull_request'], { url: z.string().optional(), buildsOn: z.string().optional() }),
  outcome(['checkout_in_the_way'], { obstacle: z.string() }),

  /** `needs`: nothing of its own needs approval. It only waits for the proposal that it builds on. */
  outcome(['unapproved'], {
    what: z.enum(['tests', 'chore', 'reply', 'earlier', 'needs']),
    buildsOn: z.string().optional(),
  }),
  outcome(['unapproved'], { editedTests: z.array(z.string()) }),
  outcome(['suspicious'], { signs: z.array(z.string()) }),
  outcome(['questions'], { questions: z.array(z.string()) }),
  outcome(['test_disputed'], { words: z.string() }),
  failureSchema,
  outcome(['timeout', 'budget'], { reached: limitReachedSchema, failure: failureSchema }),
  /** `blocked`: the provider's safety checks stopped the conversation, and it must not be sent again. */
  outcome(['gave_up'], { words: z.string(), blocked: z.literal(true).optional() }),

  /** With a branch, the whole change is on that branch already. */
  outcome(['test_already_passes'], { branch: z.string().optional(), runs: z.number().optional() }),
  outcome(['test_cannot_run'], { program: z.string() }),
  /** Its test filled the disk before any change. */
  outcome(['test_cannot_run'], { filled: z.number() }),
  outcome(['covers_nothing'], { globs: z.array(z.string()) }),
  outcome(['test_hangs'], { check: checkFailureSchema }),
  outcome(['hidden_exposed'], {
    path: z.string(),
    isTaskFile: z.boolean(),
    how: z.enum(['mounted', 'copied', 'committed', 'given']),
    branch: z.string(),
  }),
  outcome(['given_conflicts', 'given_lfs'], { paths: z.array(z.string()), branch: z.string() }),
  outcome(['given_lint'], { paths: z.array(z.string()), check: checkFailureSchema }),
  outcome(['hidden_not_run'], { paths: z.array(z.string()) }),
  outcome(['given_secret'], { path: z.string(), namedBy: z.string().optional() }),
  outcome(['branch_taken'], { branch: z.string(), remote: z.string() }),

  faultSchema,
  /** With a commit, the problem is the target branch's. Without, it came up in the agent's workspace. */
  outcome(['base_red', 'setup'], {
    problem: problemSchema,
    commit: z.string().optional(),
    /** It has passed since, so the task is simply tried again. */
    recovered: z.boolean().optional(),
  }),

  /** The work of an earlier attempt, which was only to be landed, can no longer be found. */
  outcome(['conflict'], { workGone: z.literal(true) }),
  /** `tests`: its drafted tests conflict with what has landed since. `branch`: a person has changed its proposal. */
  outcome(['task_changed'], {
    how: z.enum(['merged', 'closed', 'held', 'edited', 'replied', 'tests', 'lint', 'branch']),
  }),
  /** The agent found the task too large for one go. The next attempt takes these steps. */
  outcome(['task_changed'], { plan: stepsSchema }),
  outcome(['other_candidate'], { attempt: z.number(), agent: z.string().nullable() }),
  outcome(['stopped'], { message: z.string() }),
]);
export type Outcome = z.infer<typeof outcomeSchema>;

/** The failure that an outcome is, or that a limit left unrepaired. */
export function failureOf(outcome: Outcome): Failure | undefined {
  if ('failure' in outcome) return outcome.failure;
  return 'problem' in outcome && outcome.reason !== 'base_red' && outcome.reason !== 'setup'
    ? (outcome as Failure)
    : undefined;
}

/** The command that failed, if the outcome came from one. */
export function checkFailureOf(outcome: Outcome): CheckFailure | undefined {
  if ('check' in outcome) return outcome.check;
  const problem = 'problem' in outcome ? outcome.problem : failureOf(outcome)?.problem;
  return problem?.kind === 'check' ? problem : problem?.kind === 'base_tests' ? problem.failure : undefined;
}

/** The output that shows what went wrong. */
export function excerptOf(outcome: Outcome): string | undefined {
  if ('failure' in outcome) return excerptOf(outcome.failure);
  if ('check' in outcome) return outcome.check.excerpt;
  return 'problem' in outcome ? outcome.problem.excerpt : outcome.excerpt;
}
