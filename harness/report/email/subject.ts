import { basename } from 'node:path';
import { oneLine } from '../../../workers/lib/text.ts';
import type { RunEnd } from '../../log/journal-entry.ts';
import type { Run } from '../runs.ts';
import type { Summary } from '../summary.ts';

/** More than any inbox shows. */
export const subjectLimit = 200;

export type RunStatus = RunEnd['kind'] | 'running' | 'killed' | 'none';

const warnings: Record<RunStatus, string | undefined> = {
  drained: undefined,
  stopped: 'stopped early',
  fault: 'stopped by a fault',
  base_red: 'the target branch is failing',
  running: 'still running',
  killed: 'run killed',
  none: 'no run yet',
};

export function subjectOf(root: string, news: string): string {
  return oneLine(`[nightjar] ${basename(root)}: ${news}`, subjectLimit);
}

/** As in "stopped early; 4 merged, 1 set aside". It is both the end of the subject and the headline. */
export function headlineOf({ runs, merged, set_aside, proposed, invalid, blocked, queued, vanished }: Summary): string {
  const others = Object.entries({ 'set aside': set_aside, proposed, invalid, blocked, queued, vanished });
  const present = others.filter(([, tasks]) => tasks.length > 0).map(([word, tasks]) => `${tasks.length} ${word}`);
  const counts = [`${merged.length} merged`, ...present].join(', ');
  const warning = warnings[runStatus(runs.at(-1))];
  return warning ? `${warning}; ${counts}` : counts;
}

export function runStatus(run: Run | undefined): RunStatus {
  if (!run) return 'none';
  return run.end?.kind ?? (run.state === 'running' ? 'running' : 'killed');
}
