import { z } from 'zod';
import { creditSchema } from '../../workers/protocol/credit.ts';
import { placeSchema } from '../../workers/protocol/drafts.ts';
import { phaseSchema } from '../../workers/protocol/jobs.ts';
import { loggedReasonSchema, outcomeKindSchema, type Reason } from '../../workers/protocol/outcomes.ts';
import { movesSchema } from '../../workers/protocol/ratchets.ts';
import { type Spend, spendSchema, tokensSchema } from '../../workers/protocol/spend.ts';
import { checksMadeSchema } from './checks-made.ts';
import { factsSchema } from './facts.ts';

/** One line of attempts.jsonl, with its keys in the order they are written. */
export const attemptLineSchema = z.object({
  v: z.literal(1).describe('The version of the format.'),
  id: z
    .string()
    .describe("The attempt's id. A landed commit names it in the trailer `Nightjar-Attempt`, beside `Nightjar-Task`."),
  run: z.string().describe("The run's id."),
  task: z.string().describe("The task's id."),
  revision: z.string().describe('A hash of the task as it was when the attempt began.'),
  attempt: z.number().describe("The attempt's number for this task, from 1. Faults count too."),
  outcome: outcomeKindSchema.describe('How the attempt ended. The set is closed.'),
  reason: loggedReasonSchema.describe('Why it ended so. Later releases may add reasons.'),
  detail: z.string().describe('A sentence for a person. Its wording may change.'),
  facts: factsSchema
    .optional()
    .describe(
      'What `detail` says, for programs, where it applies: the `limit` that was reached, the `check` that failed, ' +
        'the `tests` that failed in it, the `paths` in question, `hidden_files` if the failed clean run had any, tests ' +
        'that were `intermittent` with the work, `no_work` if the agent did none, `no_tests` if the check ran none, ' +
        '`refused` if the remote did so for good, `blocked` if the provider blocked the task, the id of the `draft` of its tests, ' +
        'how many `replies` the task had, the given and hidden files that were `placed` in a proposal and the `parent` task that it builds on, ' +
        '`waits_for_needs` if a proposal needs no approval of its own, the `concerns` that need one (each a `cause` and ' +
        'a `text`), the `test_edits` in which it or its draft removes from or alters existing tests (each a `path` and a `diff`), what the agent wrote that was `left_out` of the commit, and how many remarks are ' +
        '`unconfirmed` findings. Lines of 0.1.0 lack it.',
    ),
  agent: z.string().nullable().describe("The agent's name in nightjar.yaml."),
  model: z.string().nullable().describe("The agent's model, if known."),
  assigned: z
    .enum(['random', 'pinned', 'escalated', 'fallback'])
    .nullable()
    .describe('How the agent was chosen. `pinned`: the task named it. `fallback`: the drawn agent was paused or busy.'),
  started: z.iso.datetime().describe('When the attempt began, in ISO 8601.'),
  seconds: z.number().describe('How long it took.'),
  phases: z
    .record(z.string(), z.number())
    .describe(
      'Seconds spent in each of `write_tests`, `before`, `agent`, `first_run`, `review`, `clean_run`, `land` and `mutation`.',
    ),
  rounds: z.number().describe('How often the agent was called.'),
  branch: z.string().describe('The target branch.'),
  base: z.string().describe('The commit that the change stands on.'),
  commit: z.string().nullable().describe('The commit that landed, or the work that was kept.'),
  tests: z
    .object({ passed: z.number(), total: z.number() })
    .nullable()
    .describe("`passed` and `total` of the suite, or of the task's test if that failed its first run."),
  tokens: tokensSchema.nullable().describe('`input` (not cached), `output`, `cache_read` and `cache_write`.'),
  cost: z.number().nullable().describe('In USD.'),
  estimated: z
    .literal(true)
    .optional()
    .describe(
      'Present if a part of the cost is an estimate: a reply broke off, had no counts, or has no known price, or the agent was charged by the minute.',
    ),
  metered: spendSchema
    .omit({ estimated: true })
    .optional()
    .describe(
      "Where a `command` agent shared the attempt with a model, such as the reviewer: that model's `tokens` " +
        "and `cost`. The line's own are then null. Cost limits and totals count this part.",
    ),
  reached: phaseSchema.optional().describe('The last phase that the attempt entered.'),
  kept: z.string().optional().describe('The branch that holds `commit`, for work that did not land.'),
  resume: z
    .object({
      work: z.number().optional(),
      state: z.enum(['unfinished', 'cut_off', 'finished', 'passed']).optional(),
      failure: z.number().optional(),
    })
    .optional()
    .describe(
      'Where the next attempt goes on, for one that did not merge: the number of the attempt whose `work` it takes ' +
        'over, the `state` of that work, and the attempt whose `failure` the agent is told.',
    ),
  report: z
    .string()
    .optional()
    .describe("The agent's closing words, up to 2,000 characters. Nothing has checked them."),
  tests_by: z
    .enum(['user', 'agent', 'approved'])
    .optional()
    .describe("Who wrote the task's tests. `approved`: an agent, and you approved them. Absent if it has none."),
  untested: z
    .array(placeSchema)
    .optional()
    .describe('Each `file` and `line` where a planted fault failed no test. Absent without mutation.'),
  blocked_hosts: z
    .array(z.string())
    .optional()
    .describe('What the gateway did not let the attempt reach, as `host:port`.'),
  batch: z.string().optional().describe('For a change that landed in a batch: the commit whose clean run it shared.'),
  url: z.string().optional().describe('The pull request.'),
  flaky: z.literal(true).optional().describe('Present if a check failed by chance before the change passed.'),
  flaky_tests: z.array(z.string()).optional().describe('The names of the tests that did so, if they could be read.'),
  escalated_from: z
    .object({ agent: z.string(), assigned: z.string() })
    .optional()
    .describe('`agent` and `assigned` before `roles.escalate` took the last round.'),
  probability: z.number().optional().describe('With `draw: adaptive`, the chance that this agent had.'),
  score: z
    .number()
    .optional()
    .describe(
      "For failed work, from -1 to 1: tests fixed less tests broken, over the task's tests that failed " +
        "before. In a step, it is about that step's test.",
    ),
  credit: creditSchema.optional().describe('The counts behind `score`: `failing`, `fixed` and `broken`.'),
  steps: z
    .object({ done: z.number(), total: z.number(), commit: z.string().optional() })
    .optional()
    .describe('`done`, `total`, and the `commit` of the last finished step.'),
  candidate: z
    .object({ first: z.number(), of: z.number(), lines: z.number().optional() })
    .optional()
    .describe(
      '`first`, the number of the first attempt in its set; `of`, how many were asked for; `lines`, the ' +
        'size of a change that passed.',
    ),
  checks: checksMadeSchema
    .optional()
    .describe(
      'For work that passed: `test`, `suite`, `lint`, `guards`, `count`, `base_tests`, `hidden`, `review`, ' +
        '`ratchets` and `sandbox`, each as `passed` or a word for why the check was not made.',
    ),
  ratchets: movesSchema
    .optional()
    .describe('For each ratchet, its number on the `base` and on the `change`, in the order of nightjar.yaml.'),
  remarks: z
    .array(z.string())
    .optional()
    .describe(
      "Sentences on what did not stop the work but is worth a look, such as a reviewer's unconfirmed findings.",
    ),
});
export type AttemptLine = z.infer<typeof attemptLineSchema>;

export function endedAt({ started, seconds }: Pick<AttemptLine, 'started' | 'seconds'>): number {
  return Date.parse(started) + Math.round(seconds * 1000);
}

/** The least that the attempt spent. Limits and totals go by this. */
export function knownSpend({ metered, tokens, cost, estimated }: AttemptLine): Spend {
  return { ...(metered ?? { tokens, cost }), estimated };
}

/** A proposal passed every check. What a person then does with it is not the agent's doing. */
export function succeeded({ outcome }: AttemptLine): boolean {
  return outcome === 'merged' || outcome === 'proposed';
}

/** One line for each attempt. Where a push was first logged as a fault and then as merged, the later line holds. */
export function latestLines(log: readonly AttemptLine[]): AttemptLine[] {
  return [...new Map(log.map((line) => [line.id, line])).values()];
}

/** It got past the first run, the guards and the review. */
export function reachedCleanRun({ reached }: AttemptLine): boolean {
  return reached === 'clean_run' || reached === 'land' || reached === 'mutation';
}

const toApprove: Reason<'proposed'>[] = ['unapproved', 'suspicious'];

/** A proposal that nightjar lands itself once it is approved. Its branch has no hidden files. */
export function awaitsApproval({ reason }: { reason: string | null }): boolean {
  return toApprove.some((each) => each === reason);
}

/** Whether the agent was called, and what it did was judged. */
export function agentWorked(line: AttemptLine): boolean {
  return line.rounds > 0 && (succeeded(line) || line.outcome === 'failed');
}
