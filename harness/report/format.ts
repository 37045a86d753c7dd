import { formatDuration } from '../../workers/lib/text.ts';
import type { Spend, Tokens } from '../../workers/protocol/spend.ts';
import type { Totals } from './totals.ts';

/** USD. An unknown cost is never shown as nothing, and neither is a small one. */
export function formatCost(cost: number | null): string {
  if (cost === null) return 'unknown';
  return cost > 0 && cost < 0.01 ? `$${cost.toFixed(Math.ceil(-Math.log10(cost)))}` : `$${cost.toFixed(2)}`;
}

/** An estimate is marked as one. */
export function formatSpend({ cost, estimated }: Pick<Spend, 'cost' | 'estimated'>): string {
  return `${cost && estimated ? 'about ' : ''}${formatCost(cost)}`;
}

/** As in `16.1K in, 2.3K out, 88K from the cache`. Tokens written to the cache were input too. */
export function formatTokens(tokens: Tokens | null): string {
  if (!tokens) return 'unknown';
  const { format } = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
  const cached = tokens.cache_read ? `, ${format(tokens.cache_read)} from the cache` : '';
  return `${format(tokens.input + tokens.cache_write)} in, ${format(tokens.output)} out${cached}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatTotalCost(total: Totals): string {
  return `${total.cost !== null && total.unknown_cost > 0 ? 'at least ' : ''}${formatSpend(total)}`;
}

/** An outcome, a reason or a state, as words. */
export function codeAsWords(name: string): string {
  return name.replaceAll('_', ' ');
}

export function formatSeconds(seconds: number): string {
  return formatDuration(seconds * 1000);
}
