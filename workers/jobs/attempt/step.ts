import type { AttemptJob } from '../../protocol/jobs.ts';

/** The job that follows the last step has a plan too, and is judged like any other. */
export function isStep({ plan }: AttemptJob): boolean {
  return plan !== undefined && plan.done < plan.steps.length;
}

/** Whether the work that the job was handed is that of earlier steps alone. */
export function startsAStep({ plan, carried }: AttemptJob): boolean {
  return plan?.from !== undefined && plan.from.tree === carried?.tree;
}
