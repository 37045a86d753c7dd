import { z } from 'zod';
import { creditSchema } from '../../workers/protocol/credit.ts';
import { phaseSchema } from '../../workers/protocol/jobs.ts';
import { outcomeSchema } from '../../workers/protocol/outcomes.ts';
import { movesSchema } from '../../workers/protocol/ratchets.ts';
import { type Spend, spendSchema, tokensSchema } from '../../workers/protocol/spend.ts';
import { checksMadeSchema } from './checks-made.ts';

/** One line of attempts.jsonl, with its keys in the order they are written. docs/log.md explains each. */
export const attemptLineSchema = z.object({
  v: z.literal(1),
  id: z.string(),
  run: z.string(),
  task: z.string(),
  revision: z.string(),
  attempt: z.number(),
  outcome: outcomeSchema,
  // Any string, so that a reason from a later release can still be read.
  reason: z.string(),
  detail: z.string(),
  agent: z.string().nullable(),
  model: z.string().nullable(),
  assigned: z.enum(['random', 'pinned', 'escalated', 'fallback']).nullable(),
  started: z.iso.datetime(),
  seconds: z.number(),
  phases: z.record(z.string(), z.number()),
  rounds: z.number(),
  branch: z.string(),
  base: z.string(),
  commit: z.string().nullable(),
  tests: z.object({ passed: z.number(), total: z.number() }).nullable(),
  tokens: tokensSchema.nullable(),
  cost: z.number().nullable(),
  /** What its models spent, where a `command` agent worked too and so `tokens` and `cost` are unknown. */
  metered: spendSchema.optional(),
  /** The last phase that the attempt entered. */
  reached: phaseSchema.optional(),
  /** The branch that holds `commit`, for work that did not land. */
  kept: z.string().optional(),
  /** Of its pull request. */
  url: z.string().optional(),
  flaky: z.literal(true).optional(),
  /** Who had the attempt before `roles.escalate` took its last round. */
  escalated_from: z.object({ agent: z.string(), assigned: z.string() }).optional(),
  /** The chance that the draw had of giving this agent, with `draw: adaptive`. */
  probability: z.number().optional(),
  /** For failed work: `credit` as one number. In a step, both are about that step's test. */
  score: z.number().optional(),
  credit: creditSchema.optional(),
  /** `commit` is that of the last finished step. */
  steps: z.object({ done: z.number(), total: z.number(), commit: z.string().optional() }).optional(),
  /** `first` is the number of the first attempt of its set. `lines` is the size of a diff that passed. */
  candidate: z.object({ first: z.number(), of: z.number(), lines: z.number().optional() }).optional(),
  /** For work that passed. */
  checks: checksMadeSchema.optional(),
  /** Each ratchet that was measured, in the order of nightjar.yaml. */
  ratchets: movesSchema.optional(),
  /** What did not stop the work but is worth a look, such as a reviewer's unconfirmed findings. */
  remarks: z.array(z.string()).optional(),
});
export type AttemptLine = z.infer<typeof attemptLineSchema>;

export function endedAt({ started, seconds }: Pick<AttemptLine, 'started' | 'seconds'>): number {
  return Date.parse(started) + Math.round(seconds * 1000);
}

/** The least that the attempt spent. Limits and totals go by this. */
export function knownSpend({ metered, tokens, cost }: AttemptLine): Spend {
  return metered ?? { tokens, cost };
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
  return reached === 'clean_run' || reached === 'land';
}
