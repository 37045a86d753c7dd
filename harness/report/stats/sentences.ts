import { codeAsWords, counted, formatSpend } from '../format.ts';
import type { ReadShare } from '../inbox/read-share.ts';
import type { Rate } from './rates.ts';
import type { ReasonCount, Stats } from './stats.ts';

export function namedTries({ tries }: Stats): [name: string, rate: Rate][] {
  return [
    ['first attempts', tries.first],
    ['unchanged retries', tries.retry],
    ['after a rewrite', tries.rewrite],
  ];
}

/** Says 0% only of none, and 100% only of all. */
export function percent(share: number): string {
  const rounded = Math.round(share * 100);
  return `${share > 0 && share < 1 ? Math.min(99, Math.max(1, rounded)) : rounded}%`;
}

/** The outcomes and reasons that are nouns. */
const nouns = ['fault', 'bad_task', 'conflict'];

export function formatCount({ reason, count }: ReasonCount): string {
  return nouns.includes(reason) ? counted(count, codeAsWords(reason)) : `${count} ${codeAsWords(reason)}`;
}

export function outcomesOf({ outcomes, rebuilds }: Stats): ReasonCount[] {
  return Object.entries({ ...outcomes, rebuilt: rebuilds }).flatMap(([reason, count]) =>
    count > 0 ? [{ reason, count }] : [],
  );
}

export function cleanRunInWords({ clean_run: { judged, caught, reasons, flaky } }: Stats): string {
  if (judged === 0) return 'No change has reached the clean run.';
  const why = reasons.some(({ reason }) => reason !== 'clean_run_failed')
    ? ` (${reasons.map(formatCount).join(', ')})`
    : '';
  const repeated = flaky > 0 ? ` ${flaky} passed only when repeated.` : '';
  return `The clean run stopped ${caught || 'none'} of the ${counted(judged, 'change')} that had passed in the agent's workspace${why}.${repeated}`;
}

export function weightingInWords({ agents }: Stats): string {
  return agents.weighted
    ? 'These rates are weighted, because `draw: adaptive` gave some agents more of the tasks.'
    : '';
}

export function costInWords({ total, outside_attempts, merges, cost_per_merge }: Stats): string {
  if (total.cost === null) return 'Unknown: no attempt reported a cost.';
  const isPartial = total.unknown_cost > 0;
  const each =
    cost_per_merge === null
      ? 'nothing merged'
      : `${isPartial ? 'at least ' : ''}${formatSpend({ ...total, cost: cost_per_merge })} per merge over ${counted(merges, 'merge')}, failures included`;
  const gap = isPartial ? ` The cost of ${counted(total.unknown_cost, 'attempt')} is unknown.` : '';
  const parts = Object.entries({ '`nightjar draft`': outside_attempts.draft, advice: outside_attempts.advice })
    .filter(([, { cost }]) => cost)
    .map(([what, spend]) => ` Of that, ${what} took ${formatSpend(spend)}.`);
  return `${isPartial ? 'At least ' : ''}${formatSpend(total)} in all, and ${each}.${parts.join('')}${gap}`;
}

export function readShareInWords({ lines, read, share, files_left_out }: ReadShare): string {
  const gap = files_left_out > 0 ? ` Not counted: ${counted(files_left_out, 'older file')}.` : '';
  if (share === null) return `The target branch has no lines written by agents.${gap}`;
  return `You have read ${percent(share)} of the agents' code on the target branch: ${read} of ${counted(lines, 'line')}.${gap}`;
}
