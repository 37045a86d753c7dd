import { messageOf } from '../lib/errors.ts';
import { describeOutcome } from './outcome-text.ts';
import type { FaultOutcome, Outcome, Reason } from './outcomes.ts';

/** Ends an attempt from wherever it is. Also the reason of every signal that aborts one. */
export class Halt extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(describeOutcome(outcome));
    this.outcome = outcome;
  }
}

/** Trouble with the provider, the machine or nightjar. It never counts against a task. */
export class Fault extends Halt {
  declare readonly outcome: FaultOutcome;

  constructor(reason: Reason<'fault'>, message: string, more: Omit<FaultOutcome, 'reason' | 'message'> = {}) {
    super({ ...more, reason, message });
  }
}

/** Whatever was thrown, it is not the task's failure. */
export function outcomeOf(error: unknown): Outcome {
  if (error instanceof Halt) return error.outcome;
  const full = error instanceof Error && 'code' in error && (error.code === 'ENOSPC' || error.code === 'EDQUOT');
  if (full) return { reason: 'disk', message: 'The disk is full.' };
  const stack = error instanceof Error ? error.stack : undefined;
  return { reason: 'internal', message: `nightjar could not go on: ${messageOf(error)}`, excerpt: stack };
}
