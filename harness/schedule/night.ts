import type { Dispatcher, Phase } from '../../workers/protocol/jobs.ts';
import type { Spend } from '../../workers/protocol/spend.ts';
import type { Baseline } from '../land/baseline.ts';
import type { Committer } from '../land/committer.ts';
import type { MergeQueue } from '../land/merge-queue.ts';
import type { Target } from '../land/target.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Project } from '../queue/project.ts';
import type { Queue } from '../queue/queue.ts';

/** What a run tells whoever is watching it. */
export type NightEvent =
  | { kind: 'note'; text: string }
  | { kind: 'started'; task: string; attempt: number; agent?: string }
  | { kind: 'step'; task: string; attempt: number; done: number; total: number }
  | { kind: 'phase'; task: string; attempt: number; phase: Phase; candidate?: AttemptLine['candidate'] }
  | { kind: 'spend'; task: string; attempt: number; spend: Spend }
  | { kind: 'waiting'; reasons: string[] }
  | { kind: 'ended'; line: AttemptLine };

/** The parts of one run. */
export interface Night {
  run: string;
  project: Project;
  queue: Queue;
  target: Target;
  baseline: Baseline;
  mergeQueue: MergeQueue;
  committer: Committer;
  dispatcher: Dispatcher;
  tell(event: NightEvent): void;
  say(text: string): void;
}

/** For the parts that only have sentences to tell. */
export function asNotes(tell: Night['tell']): Night['say'] {
  return (text) => tell({ kind: 'note', text });
}
