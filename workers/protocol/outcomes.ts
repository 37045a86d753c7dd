import { z } from 'zod';
import { messageOf } from '../lib/errors.ts';

/** How an attempt can end. The outcomes are a closed set; reasons may be added. */
const reasons = {
  merged: ['passed'],
  proposed: ['branch', 'pull_request', 'checkout_in_the_way'],
  failed: [
    'no_changes',
    'test_failed',
    'suite_failed',
    'setup_failed',
    'clean_run_failed',
    'hidden_failed',
    'tampered',
    'secret',
    'oversized',
    'ratchet',
    'review',
    'gave_up',
    'timeout',
    'budget',
  ],
  bad_task: [
    'test_already_passes',
    'test_cannot_run',
    'hidden_exposed',
    'given_conflicts',
    'given_lfs',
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
    'internal',
  ],
  superseded: ['conflict', 'task_changed', 'other_candidate', 'stopped'],
} as const;

export type Outcome = keyof typeof reasons;
export type Reason<O extends Outcome = Outcome> = (typeof reasons)[O][number];

export const outcomeSchema = z.enum(Object.keys(reasons) as Outcome[]);

export const endingSchema = z.object({
  outcome: outcomeSchema,
  reason: z.enum(Object.values(reasons).flat()),
  /** One sentence for a person. */
  detail: z.string(),
  /** The output that shows what went wrong. */
  excerpt: z.string().optional(),
  /** When a fault is known to end, in epoch milliseconds. */
  retryAt: z.number().optional(),
  /** The fault is that of an agent which every attempt needs, as the reviewer is. */
  holdsAll: z.boolean().optional(),
});
export type Ending = z.infer<typeof endingSchema>;

export function ending<O extends Outcome>(outcome: O, reason: Reason<O>, detail: string, excerpt?: string): Ending {
  return { outcome, reason, detail, excerpt };
}

/** Ends an attempt from wherever it is. Also the reason of every signal that aborts one. */
export class Halt extends Error {
  readonly ending: Ending;

  constructor(ending: Ending) {
    super(ending.detail);
    this.ending = ending;
  }
}

/** Trouble with the provider, the machine or nightjar. It never counts against a task. */
export class Fault extends Halt {
  constructor(reason: Reason<'fault'>, detail: string, more: Pick<Ending, 'excerpt' | 'retryAt'> = {}) {
    super({ outcome: 'fault', reason, detail, ...more });
  }
}

/** Whatever was thrown, it is not the task's failure. */
export function endingOf(error: unknown): Ending {
  if (error instanceof Halt) return error.ending;
  const full = error instanceof Error && 'code' in error && (error.code === 'ENOSPC' || error.code === 'EDQUOT');
  if (full) return ending('fault', 'disk', 'The disk is full.');
  const stack = error instanceof Error ? error.stack : undefined;
  return ending('fault', 'internal', `nightjar could not go on: ${messageOf(error)}`, stack);
}
