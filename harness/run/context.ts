import type { Budget } from '../../workers/models/budget.ts';
import type { Commit, Phase } from '../../workers/protocol/jobs.ts';
import type { Spend } from '../../workers/protocol/spend.ts';
import { Baseline } from '../land/baseline.ts';
import { Committer } from '../land/committer.ts';
import type { LandingContext } from '../land/context.ts';
import { tryForge, usesForge } from '../land/forge/open.ts';
import { MergeQueue } from '../land/merge-queue.ts';
import { Target } from '../land/target.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { copiedFiles } from '../project/copied-files.ts';
import { unusedFilters } from '../project/filters/checkout-form.ts';
import type { Project } from '../project/project.ts';
import type { Queue } from '../queue/queue.ts';
import { whyHiddenTestsAreOpen } from '../share/open-to-agents.ts';
import { ConvertingDispatcher } from './converting-dispatcher.ts';
import { checkCostLimits, runBudget, withBudget } from './cost-limits.ts';
import { openDispatcher } from './dispatcher.ts';
import { withRefsAndCopiedFiles } from './refs-and-copied-files.ts';
import { setupHostsOf, withSetupHosts } from './setup-hosts.ts';
import type { StopRequest } from './stop-request.ts';

/** What a run tells whoever is watching it. */
export type RunEvent =
  | { kind: 'note'; text: string; isPause?: boolean }
  | { kind: 'started'; task: string; attempt: number; agent?: string }
  | { kind: 'step'; task: string; attempt: number; done: number; total: number }
  | { kind: 'phase'; task: string; attempt: number; phase: Phase; candidate?: AttemptLine['candidate'] }
  | { kind: 'spend'; task: string; attempt: number; spend: Spend }
  | { kind: 'waiting'; reasons: string[] }
  | { kind: 'ended'; line: AttemptLine };

/** The parts of one run. */
export interface RunContext extends LandingContext {
  run: string;
  budget: Budget;
  tell(event: RunEvent): void;
  say(text: string): void;
}

/** For the parts that only have sentences to tell. */
export function asNotes(tell: RunContext['tell']): RunContext['say'] {
  return (text) => tell({ kind: 'note', text });
}

interface Opening {
  workers: number;
  stop: StopRequest;
  tell: RunContext['tell'];
  /** In any other run a person is waiting, so a failing target is reported at once. */
  isNight: boolean;
  /** For a command that makes several runs under one limit. */
  budget?: Budget;
}

/** Puts the parts of a run together, or refuses. The caller holds the repository. */
export async function openRun(
  project: Project,
  queue: Queue,
  run: string,
  { workers, stop, tell, isNight, budget = runBudget(project.settings.limits, project.settings) }: Opening,
): Promise<RunContext> {
  const { signal } = stop;
  const say = asNotes(tell);
  const target = new Target(project, queue, signal);
  await target.open();
  const tasks = queue.statuses().flatMap(({ task, state }) => (task && state !== 'merged' ? task : []));
  const copied = await copiedFiles(project);
  for (const warning of await checkCostLimits(project.settings, tasks)) say(warning);
  if (usesForge(project.settings, tasks)) await tryForge(project, signal);
  for (const note of await unusedFilters(project, target.lastSeen)) say(note);
  const metered = withBudget(budget, await openDispatcher(project, run, say, signal));
  const dispatcher = new ConvertingDispatcher(project, metered);
  if (project.settings.sandbox.kind === 'none' && tasks.some(({ hidden }) => hidden)) {
    say('With sandbox.kind: none an agent can read hidden tests. They still run, but cannot be promised to be hidden.');
  }
  const exposed = await whyHiddenTestsAreOpen(project, setupHostsOf(project));
  if (exposed) say(exposed);
  const isWorthIt = async ({ commit }: Commit): Promise<boolean> => {
    const hasFixer = queue.statuses(run).some(({ state, task }) => task?.fixes_suite && /queued|running/.test(state));
    return !stop.end && !hasFixer && (await project.git.resolve(project.targetRef)) === commit;
  };
  const baseline = new Baseline(project, run, say, isNight ? { isWorthIt, say } : undefined);
  const start = { commit: target.lastSeen, tree: target.lastTree };
  baseline.recall(start.tree);
  const parts = {
    project,
    baseline,
    usualTime: {},
    committer: new Committer(project),
    dispatcher: withSetupHosts({ project, run, start }, withRefsAndCopiedFiles(project, copied, dispatcher)),
  };
  return { ...parts, run, budget, queue, target, mergeQueue: new MergeQueue(parts, target, { workers }), tell, say };
}

export async function closeRun({ dispatcher, baseline }: RunContext): Promise<void> {
  await dispatcher.close?.();
  baseline.save();
}
