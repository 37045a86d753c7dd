// What can be told without running anything.

import type { State, TaskStatus } from '../queue/task-status.ts';
import type { Settings } from '../settings/settings.ts';
import type { Task } from '../tasks/task.ts';
import { testsOf } from '../tasks/task-schema.ts';
import { type Finding, finding } from './finding.ts';

/** States that keep a task out of the night. Those marked `named` are as the user wants them, unless asked about. */
const absences: Partial<Record<State, { level: Finding['level']; words?: string; named?: true }>> = {
  invalid: { level: 'problem' },
  blocked: { level: 'problem' },
  set_aside: { level: 'warning', words: 'It is set aside, and will not run until it is rewritten or requeued.' },
  held: { level: 'warning', words: 'It is on hold, and will not run.', named: true },
  merged: { level: 'warning', words: 'It has merged, and will not run again.', named: true },
};

export function stateFindings(statuses: readonly TaskStatus[], named: boolean): Finding[] {
  return statuses.flatMap((status) => {
    const absence = absences[status.state];
    if (!absence || (absence.named && !named)) return [];
    return finding(absence.level, { reason: status.state, detail: absence.words ?? status.detail ?? '' }, status);
  });
}

/** Of the agents that these tasks could be given. */
export function missingKeys({ agents, roles }: Settings, tasks: readonly Task[]): Finding[] {
  const pinned = new Set(tasks.map(({ agent }) => agent));
  const draws = pinned.has(undefined);
  const inRoles = [draws && roles.escalate?.name, tasks.length > 0 && roles.review?.name];
  return agents.flatMap(({ spec, weight }) => {
    const used = (draws && weight > 0) || pinned.has(spec.name) || inRoles.includes(spec.name);
    // A server of the user's own may need no key.
    const ownServer = spec.kind !== 'command' && spec.base_url;
    if (!used || ownServer || !spec.key_env || process.env[spec.key_env]?.trim()) return [];
    const detail = `Agent ${spec.name} has no key: set ${spec.key_env}.`;
    // A command is started all the same.
    return finding(spec.kind === 'command' ? 'warning' : 'problem', { reason: 'no_key', detail });
  });
}

const entersEnvironment = /\/bin\/(activate|python|pytest)|\b(uv|poetry|pdm|hatch|pipenv) run\b/;
const barePython = /^(pytest|python[\d.]*)(?=\s|$)/;

/** Such a test fails for want of a package, before the change and after it, so trying it shows nothing amiss. */
export function outsideEnvironment({ suite }: Settings, tasks: readonly Task[]): Finding[] {
  if (!entersEnvironment.test(suite)) return [];
  return tasks.flatMap((task) => {
    const program = testsOf(task)
      .map((test) => test.match(barePython)?.[0])
      .find(Boolean);
    const detail = `A bare \`${program}\` is not the one in the virtual environment. Start each test as the suite starts: ${suite}`;
    return program ? finding('warning', { reason: 'outside_environment', detail }, task) : [];
  });
}
