import { formatDuration } from '../../workers/protocol/durations.ts';
import type { State, TaskStatus } from '../queue/task-status.ts';
import { look } from './look.ts';
import type { Options } from './options.ts';
import { print, printJson, printTable } from './output.ts';

/** What needs the user comes last, where the eye is when the list is long. */
const order: State[] = [
  'merged',
  'held',
  'waiting',
  'queued',
  'running',
  'blocked',
  'proposed',
  'invalid',
  'set_aside',
];

export async function main(_args: string[], options: Options): Promise<number> {
  const { project, statuses } = await look(options.C);
  if (options.json) printJson({ tasks: statuses.map(brief) });
  else if (statuses.length === 0)
    print(`There are no tasks. Write one in ${project.settings.tasks}/, with a spec and a test.`);
  else {
    const groups = order
      .map((state) => statuses.filter((status) => status.state === state))
      .filter((group) => group.length > 0);
    printTable(groups.flat().map((status) => [status.id, stateName(status), describe(status)]));
    print(`\n${groups.map((group) => `${group.length} ${group[0] && stateName(group[0])}`).join(', ')}`);
  }
  return 0;
}

export function brief({ id, state, reason, failures, detail }: TaskStatus): object {
  return { id, state, reason, failures, detail };
}

export function stateName({ state }: TaskStatus): string {
  return state.replace('_', ' ');
}

function describe({ since, detail }: TaskStatus): string {
  const age = since === undefined ? undefined : `${formatDuration(Math.max(1000, Date.now() - since))} ago`;
  return [age, detail].filter(Boolean).join(': ');
}
