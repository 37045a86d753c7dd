import type { RunEnd } from '../log/journal-entry.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { counted } from '../report/format.ts';
import { explain, type Pause, type PauseScope } from './pauses.ts';

/** Why the tasks that are not running are not, a sentence for each cause. */
export function waitingReasons(statuses: TaskStatus[], pauses: [PauseScope, Pause][], now: number): string[] {
  const those = (state: string, reason?: string): number =>
    statuses.filter((status) => status.state === state && (!reason || status.reason === reason)).length;
  const counts: [number, string][] = [
    [those('queued'), pauses.length > 0 ? 'ready to start' : 'waiting for a free worker'],
    [those('waiting', 'needs'), 'waiting for other tasks to merge'],
    [those('waiting', 'base_red'), 'waiting for the target to pass its checks'],
    [those('blocked'), 'blocked until you act'],
  ];
  return [
    ...pauses.map(([scope, pause]) => explain(scope, pause, now)),
    ...counts.filter(([count]) => count > 0).map(([count, why]) => `${counted(count, 'task')} ${why}`),
  ];
}

/** How a run ends in which nothing more can start. */
export function endWhenIdle(statuses: TaskStatus[], branch: string): RunEnd {
  return statuses.some(({ state, reason }) => state === 'waiting' && reason === 'base_red')
    ? { kind: 'base_red', detail: `Mend what fails on ${branch}, or add a task with fixes_suite: true.` }
    : { kind: 'drained', detail: 'Nothing more could start.' };
}
