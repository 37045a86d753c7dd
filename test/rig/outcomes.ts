import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import { excerptOf, kindOf } from '../../workers/protocol/outcomes.ts';

/** An outcome as the log and the evidence show it. */
export function worded(outcome) {
  if (!outcome) return undefined;
  return {
    outcome: kindOf(outcome),
    reason: outcome.reason,
    detail: describeOutcome(outcome),
    excerpt: excerptOf(outcome),
  };
}

/** What the log says of lost tests, if there are any. */
export function wordedLoss(problem) {
  return problem && describeOutcome({ reason: 'tampered', problem });
}
