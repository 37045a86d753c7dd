// What can be told without running anything.

import { existsSync, readFileSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { matcher } from '../../workers/checks/globs.ts';
import { isAlwaysProtected } from '../../workers/checks/guards/protected.ts';
import { headersProblem } from '../../workers/models/headers.ts';
import { isUnmetered } from '../../workers/protocol/specs.ts';
import type { Project } from '../project/project.ts';
import { ignoredAmong, type Repository } from '../project/repository.ts';
import type { State, TaskStatus } from '../queue/task-status.ts';
import { pathsMentioned } from '../report/advice/mentioned-paths.ts';
import type { Settings } from '../settings/settings.ts';
import type { Task } from '../tasks/task.ts';
import { needsTests } from '../tasks/task.ts';
import { filesOf, placedPaths, testsOf } from '../tasks/task-schema.ts';
import { unreadBacklogs } from '../tasks/unread-backlogs.ts';
import { type Finding, finding } from './finding.ts';

/** States that keep a task out of the night. Those marked `named` are as the user wants them, unless asked about. */
const cannotRun: Partial<Record<State, { level: Finding['level']; words?: string; named?: true }>> = {
  invalid: { level: 'problem' },
  blocked: { level: 'problem' },
  set_aside: { level: 'warning', words: 'It is set aside, and will not run until it is rewritten or requeued.' },
  held: { level: 'warning', words: 'It is on hold, and will not run.', named: true },
  merged: { level: 'warning', words: 'It has merged, and will not run again.', named: true },
};

export function stateFindings(statuses: readonly TaskStatus[], named: boolean): Finding[] {
  return statuses.flatMap((status) => {
    const rule = cannotRun[status.state];
    if (!rule || (rule.named && !named)) return [];
    return finding(rule.level, { reason: status.state, detail: rule.words ?? status.detail ?? '' }, status);
  });
}

/** Of the agents that these tasks could be given. */
export function missingKeys({ agents, roles }: Settings, tasks: readonly Task[]): Finding[] {
  const pinned = new Set(tasks.map(({ agent }) => agent));
  const draws = pinned.has(undefined);
  const inRoles = [
    tasks.some(needsTests) && roles.write_tests?.name,
    draws && roles.escalate?.name,
    tasks.length > 0 && roles.review?.name,
  ];
  return agents.flatMap(({ spec, weight }) => {
    const used = (draws && weight > 0) || pinned.has(spec.name) || inRoles.includes(spec.name);
    const badHeader = used && headersProblem(spec);
    if (badHeader) return finding('problem', { reason: 'no_key', detail: badHeader });
    // A server of the user's own may need no key.
    const ownServer = spec.base_url;
    if (!used || ownServer || !spec.key_env || process.env[spec.key_env]?.trim()) return [];
    const detail = `Agent ${spec.name} has no API key: set ${spec.key_env}.`;
    // A command is started all the same.
    return finding(isUnmetered(spec) ? 'warning' : 'problem', { reason: 'no_key', detail });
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
    const detail = `The test runs \`${program}\` outside the virtual environment. Start it the same way as the suite: ${suite}`;
    return program ? finding('warning', { reason: 'outside_environment', detail }, task) : [];
  });
}

const throughRunner = /\s--test(?=\s|$)|\b(?:vitest|jest|mocha)\b|\b(?:npm|pnpm|yarn)\b.*\stest\s/;
const script = /\.[cm]?[jt]sx?$/;
const asserts = /['"](?:node:)?assert(?:\/strict)?['"]/;
const declaresTests = /['"]node:test['"]|(?<![\w.])(?:test|it|describe|suite)(?:\.\w+)*\s*\(/;

/** Such a file fails before the change as any other does. Only once it passes would the night find that it ran no test. */
export function bareScripts(root: string, tasks: readonly Task[]): Finding[] {
  return tasks.flatMap((task) => {
    const files = filesOf(task);
    const bare = testsOf(task)
      .filter((command) => throughRunner.test(command))
      .flatMap((command) => files.filter(({ to }) => script.test(to) && command.includes(posix.basename(to))))
      .filter(({ from }) => isBare(resolve(root, from)));
    return [...new Set(bare)].map(({ to }) => {
      const detail = `${to} declares no test case, so the runner reports that no test ran and even a correct change fails. Put its assertions in test(), or run it as \`node ${to}\`.`;
      return finding('warning', { reason: 'bare_script', detail }, task);
    });
  });
}

function isBare(file: string): boolean {
  // With `remote`, a given file may not have been pulled yet.
  const source = existsSync(file) ? readFileSync(file, 'utf8') : '';
  return asserts.test(source) && !declaresTests.test(source);
}

/** Such a file lands all the same, which is seldom what was meant. */
export async function ignoredDestinations(repository: Repository, tasks: readonly Task[]): Promise<Finding[]> {
  const destinations = (task: Task): string[] => filesOf(task).map(({ to }) => to);
  const ignored = await ignoredAmong(repository, tasks.flatMap(destinations));
  return tasks.flatMap((task) =>
    [...new Set(destinations(task))]
      .filter((path) => ignored.includes(path))
      .map((path) => {
        const detail = `git ignores ${path}, but as one of the task's files it would be committed. If tests only need to read it, list it under sandbox.copy instead.`;
        return finding('warning', { reason: 'ignored_destination', detail }, task);
      }),
  );
}

export function protectedPaths({ settings }: Project, tasks: readonly Task[]): Finding[] {
  const isProtected = matcher(settings.protect);
  return tasks.flatMap((task) => {
    const isAllowed = matcher([...task.may_change, ...placedPaths(task)]);
    const paths = pathsMentioned(task.spec).filter(
      (path) => (isAlwaysProtected(path) || isProtected(path)) && !isAllowed(path),
    );
    const detail = `Its spec names ${paths.join(', ')}, which no agent may change. If this task is to, add \`may_change: [${paths.join(', ')}]\`.`;
    return paths.length > 0 ? finding('warning', { reason: 'protected_path', detail }, task) : [];
  });
}

export function strayBacklogs(project: Project): Finding[] {
  return unreadBacklogs(project.root, project.settings.tasks).map((detail) =>
    finding('warning', { reason: 'backlog_file', detail }),
  );
}
