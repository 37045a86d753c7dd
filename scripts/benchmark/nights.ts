import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Logs } from '../../harness/log/logs.ts';
import { readSettings } from '../../harness/settings/read-settings.ts';
import type { Settings } from '../../harness/settings/settings.ts';
import { TaskReader } from '../../harness/tasks/read-tasks.ts';
import type { Task } from '../../harness/tasks/task.ts';
import type { Machine, Sample } from './machine.ts';
import { shellLoop } from './shell-loop.ts';

/** `tree` is what the branch holds afterwards. */
export type Night = Sample & { tree: string };

export function nightjarNight(machine: Machine): Promise<Night> {
  return checked(machine, async (settings, tasks) => {
    const sample = await machine.nightjar(['run']);
    const lines = new Logs(join(machine.repo, settings.logs)).attempts.read();
    const merged = lines.filter(({ outcome }) => outcome === 'merged').length;
    if (merged !== tasks.length || lines.length !== merged)
      throw new Error(`${merged} of ${tasks.length} tasks merged, in ${lines.length} attempts:\n${sample.stdout}`);
    return sample;
  });
}

export function shellNight(machine: Machine): Promise<Night> {
  return checked(machine, (settings, tasks) => {
    const script = join(machine.dir, 'loop.sh');
    writeFileSync(script, shellLoop(machine.repo, settings, tasks));
    return machine.time('sh', [script]);
  });
}

/** A night counts only if it leaves a commit for each task, and a checkout that agrees with the branch. */
async function checked(machine: Machine, run: (settings: Settings, tasks: Task[]) => Promise<Sample>): Promise<Night> {
  const settings = readSettings(machine.repo);
  const { tasks, invalid } = new TaskReader(machine.repo, settings).read();
  if (invalid[0] || tasks.length === 0) throw new Error(invalid[0]?.problem ?? 'There are no tasks.');
  const start = await machine.git(['rev-parse', 'HEAD']);
  // Or the night would pay for writing out what came before it.
  await machine.time('sync', []);
  const { seconds, megabytes } = await run(settings, tasks);

  const commits = Number(await machine.git(['rev-list', '--count', `${start}..HEAD`]));
  if (commits !== tasks.length) throw new Error(`${tasks.length} tasks left ${commits} commits.`);
  await machine.git(['diff', '--exit-code', '--stat', 'HEAD', '--', ':!nightjar.yaml']);
  return { seconds, megabytes, tree: await machine.git(['rev-parse', 'HEAD^{tree}']) };
}
