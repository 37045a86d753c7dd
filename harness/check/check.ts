import type { TaskStatus } from '../queue/task-status.ts';
import { findTask, type State, unmergedTasks } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { setupHostsOf } from '../run/setup-hosts.ts';
import type { Task } from '../tasks/task.ts';
import type { TestFailure } from './dry-run.ts';
import { DryRun } from './dry-run.ts';
import type { Finding } from './finding.ts';
import { pathFindings } from './named-paths.ts';
import { startOrder } from './start-order.ts';
import {
  bareScripts,
  ignoredDestinations,
  missingKeys,
  outsideEnvironment,
  protectedPaths,
  stateFindings,
  strayBacklogs,
} from './static-checks.ts';

/** The states from which a task goes on to run with no requeue. */
const pending: State[] = ['queued', 'waiting', 'blocked'];

export interface CheckResult {
  statuses: TaskStatus[];
  /** Those that were looked into. */
  tasks: Task[];
  /** The ids of those that were taken as far as the agent, or to what stopped them. */
  tried: string[];
  findings: Finding[];
  /** How each test that fails does so. */
  failures: TestFailure[];
  /** Under `network: allowlist`, those that setup uses. */
  hosts?: string[];
  order: string[];
}

/** Finds what would waste the night, in the named tasks or in all. It calls no agent and logs no attempt. */
export async function checkTasks(context: RunContext, only: string[], signal: AbortSignal): Promise<CheckResult> {
  const { project, queue, run } = context;
  const { settings } = project;
  const tip = await context.target.tip();
  const statuses = queue.statuses(run);
  const named = only.length > 0;
  const chosen = named ? [...new Set(only.map((id) => findTask(statuses, id)))] : statuses;
  const tasks = unmergedTasks(named ? chosen : chosen.filter(({ state }) => pending.includes(state)));
  const open = unmergedTasks(statuses);

  const dryRun = await new DryRun(context, tip, open, signal).of(tasks);
  const bare = bareScripts(project.root, tasks);
  // A bare script that fails looks like a file that does not load.
  const isExplained = ({ reason, task }: Finding): boolean =>
    reason === 'test_does_not_load' && bare.some((each) => each.task === task);
  const findings = [
    ...missingKeys(settings, tasks),
    ...stateFindings(chosen, named),
    ...dryRun.findings.filter((each) => !isExplained(each)),
    ...outsideEnvironment(settings, tasks),
    ...(await ignoredDestinations(project, tasks)),
    ...bare,
    ...(await pathFindings(project, tasks, open)),
    ...protectedPaths(project, tasks),
    ...strayBacklogs(project),
  ];
  const unfit = new Set(findings.filter(({ level }) => level === 'problem').map(({ task }) => task));
  const baseIsRed = findings.some(({ reason }) => reason === 'base_red');
  const halted = dryRun.tried.length < tasks.length;
  const order = halted ? [] : startOrder(statuses, settings, { baseIsRed, unfit });
  return {
    statuses,
    tasks,
    tried: dryRun.tried.map(({ id }) => id),
    findings,
    failures: dryRun.failures,
    hosts: setupHostsOf(project),
    order,
  };
}
