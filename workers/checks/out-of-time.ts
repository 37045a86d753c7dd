import { formatDuration } from '../lib/text.ts';

/** Completes "The suite …" or "The ratchet …". */
export function ranOutOfTime(timeLimit: number): string {
  return `ran past limits.check_time (${formatDuration(timeLimit)})`;
}
