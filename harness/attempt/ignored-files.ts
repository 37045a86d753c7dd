import { posix } from 'node:path';
import { isToolOutput } from '../../workers/checks/guards/left-out.ts';
import { excerptOf, type Outcome } from '../../workers/protocol/outcomes.ts';

/** For the log's `left_out`, which goes with the work from one job or attempt to the next. */
export function leftOutAfter(earlier: string[] | undefined, written: string[] | undefined): string[] | undefined {
  const kept = [...new Set([...(earlier ?? []), ...(written ?? [])])];
  return kept.length > 0 ? kept : undefined;
}

/** Adds to a failed clean run the ignored files that may explain it. `ignored` is what the agent wrote. */
export function withIgnoredFiles(outcome: Outcome, ignored: string[]): Outcome {
  const isClean = outcome.reason === 'clean_run_failed' || (outcome.reason === 'suite_failed' && outcome.cleanRun);
  if (!isClean && outcome.reason !== 'setup_failed') return outcome;
  const output = excerptOf(outcome) ?? '';
  const own = ignored.filter((path) => !isToolOutput(path));
  const named = own.filter((path) => output.includes(posix.basename(path)));
  const likely = named.length > 0 ? named : own;
  return likely.length > 0 ? { ...outcome, ignored: likely } : outcome;
}
