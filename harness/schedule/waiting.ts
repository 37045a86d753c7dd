import type { RunEnd } from '../log/journal-entry.ts';
import type { State, StatusReason, TaskStatus } from '../queue/task-status.ts';
import { counted } from '../report/format.ts';
import { emptySuiteRemedy, redBaseRemedy } from '../report/remedies.ts';
import { sandboxCauses } from '../report/sandbox-causes.ts';
import type { RunContext } from '../run/context.ts';
import { costlyFaults } from './costly-faults.ts';
import { explain, type Pause, type PauseScope } from './pauses.ts';
import { afterRepeats, wasRefused } from './ready.ts';

/** Why the tasks that are not running are not, a sentence for each cause. */
export function waitingReasons(statuses: TaskStatus[], pauses: [PauseScope, Pause][], now: number): string[] {
  const those = (state: State, reason?: StatusReason): number =>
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
export async function endWhenIdle(statuses: TaskStatus[], { project, run }: RunContext): Promise<RunEnd> {
  if (statuses.some(({ state, reason }) => state === 'waiting' && reason === 'base_red')) {
    const red = project.logs.attempts.read().findLast(({ reason }) => reason === 'base_red');
    if (red?.facts?.no_tests) return { kind: 'base_red', detail: emptySuiteRemedy };
    const causes = await sandboxCauses(project, red && project.logs.failingLines(red.id));
    return { kind: 'base_red', detail: `${redBaseRemedy(project.branch, red?.facts?.tests)} ${causes}` };
  }
  const [costly, ...more] = statuses.flatMap((status) => costlyFaults(status, run, project.settings.limits) ?? []);
  const others = more.length > 0 ? ` So it is with ${counted(more.length, 'other task')}.` : '';
  if (costly) return { kind: 'fault', detail: costly + others };
  const stuck = statuses.find((status) => status.state === 'queued' && afterRepeats(status, run, 0) === 'never');
  if (stuck)
    return { kind: 'fault', detail: `${stuck.id} kept ending in one way, and waits for the next run. ${stuck.detail}` };
  const refused = statuses.filter((status) => status.state === 'queued' && wasRefused(status, run));
  if (refused.length === 0) return { kind: 'drained', detail: 'Nothing more could start.' };
  const work = `the work of ${counted(refused.length, 'task')}`;
  const detail = refused.some(({ current }) => current.at(-1)?.reason === 'signing')
    ? `git could not sign ${work}. It is kept, and the next run lands it. \`nightjar doctor\` tries the signing key.`
    : `The remote refused ${work}. It is kept, and the next run pushes it again.`;
  return { kind: 'fault', detail };
}
