// What one would write instead of nightjar. It has no sandbox, guards, log or before-check, and does one thing at a time.
import { dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import type { Settings } from '../../harness/settings/settings.ts';
import type { Task } from '../../harness/tasks/task.ts';

export function shellLoop(repo: string, settings: Settings, tasks: Task[]): string {
  const agent = settings.agents[0]?.spec;
  if (agent?.kind !== 'command') throw new Error('The shell loop needs the first agent to be a command.');
  const [work, clean] = ['work', 'clean'].map((name) => quote([join(dirname(repo), name)]));
  const sh = (script: string): string => quote(['sh', '-c', script]);
  const setup = settings.setup ? [sh(settings.setup)] : [];

  const steps = inOrder(tasks).flatMap(({ id, spec, test, given }) => {
    const checks = [...new Set([test ?? settings.suite, settings.suite])].map(sh);
    return [
      `git worktree add --quiet -b ${id} ${work}`,
      `cd ${work}`,
      ...given.map(({ from, to }) => `${quote(['mkdir', '-p', dirname(to)])}; ${quote(['cp', join(repo, from), to])}`),
      ...setup,
      `${quote(['echo', spec])} | NIGHTJAR_TASK=${id} ${sh(agent.command)}`,
      ...checks,
      'git add --all',
      `git commit --quiet --message ${id}`,
      `git clone --quiet --branch ${id} ${quote([repo])} ${clean}`,
      `cd ${clean}`,
      ...setup,
      ...checks,
      quote(['cd', repo]),
      `git merge --quiet --ff-only ${id}`,
      `git worktree remove --force ${work}`,
      `git branch --quiet --delete ${id}`,
      `rm -rf ${clean}`,
    ];
  });
  return ['set -e', quote(['cd', repo]), ...steps, ''].join('\n');
}

/** Each after those that it needs. */
function inOrder(tasks: Task[]): Task[] {
  const ordered = new Set<Task>();
  const add = (task: Task): void => {
    for (const need of tasks.filter(({ id }) => task.needs.includes(id))) add(need);
    ordered.add(task);
  };
  tasks.forEach(add);
  return [...ordered];
}
