import { appendFileSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { hasKnownCost } from '../../workers/agents/programs/tab.ts';
import { readLines } from '../../workers/git/stores.ts';
import { hasPrice } from '../../workers/models/prices.ts';
import { Refusal } from '../../workers/protocol/outcomes.ts';
import { Baseline } from '../land/baseline.ts';
import { Committer } from '../land/committer.ts';
import { Forge } from '../land/forge.ts';
import { MergeQueue } from '../land/merge-queue.ts';
import { Target } from '../land/target.ts';
import { ownFiles } from '../log/logs.ts';
import type { Project } from '../queue/project.ts';
import type { Queue } from '../queue/queue.ts';
import type { Task } from '../queue/task.ts';
import { openDispatcher } from './dispatcher.ts';
import type { Night } from './night.ts';

/** Puts the parts of a run together, or refuses. The caller holds the repository. */
export async function openNight(
  project: Project,
  queue: Queue,
  run: string,
  { workers, signal, tell }: { workers: number; signal: AbortSignal; tell: Night['tell'] },
): Promise<Night> {
  const say = (text: string): void => tell({ kind: 'note', text });
  const target = new Target(project, queue, signal);
  await target.open();
  const { tasks } = queue.tasks();
  await refuseUnpriced(project, tasks);
  if (project.settings.land === 'pull-request') await new Forge(project).require();
  const dispatcher = await openDispatcher(project, say, signal);
  if (project.settings.sandbox.kind === 'none' && tasks.some(({ hidden }) => hidden)) {
    say('With sandbox.kind: none an agent can read hidden tests. They still run, but cannot be promised to be hidden.');
  }
  const [baseline, committer] = [new Baseline(project, run), new Committer(project, say)];
  return {
    run,
    project,
    queue,
    target,
    baseline,
    committer,
    mergeQueue: new MergeQueue(target, workers),
    dispatcher,
    tell,
  };
}

/** Through `info/exclude`, which changes no file of the project. */
export function keepLogsOutOfGit({ root, commonDir, logs }: Project): void {
  const folder = relative(root, logs.dir);
  if (folder.startsWith('..')) return;
  const file = join(commonDir, 'info/exclude');
  const listed = readLines(file);
  const patterns = ownFiles.map((name) => `/${join(folder, name).replace(/[\\*?[]/g, '\\$&')}`);
  const missing = patterns.filter((pattern) => !listed.includes(pattern));
  mkdirSync(join(commonDir, 'info'), { recursive: true });
  if (missing.length > 0) appendFileSync(file, `\n# nightjar's logs\n${missing.join('\n')}\n`);
}

/** An unknown cost is never taken for 0, so a cost limit could not hold such a model back. */
export async function refuseUnpriced({ settings }: Project, tasks: readonly Task[]): Promise<void> {
  const limited = [settings.limits, ...tasks.map(({ limits }) => limits)].some(
    ({ attempt_cost }) => attempt_cost !== undefined,
  );
  if (!limited && settings.limits.run_cost === undefined) return;
  for (const { spec } of settings.agents) {
    if (spec.kind === 'command' || (await (spec.kind === 'model' ? hasPrice(spec) : hasKnownCost(spec)))) continue;
    throw new Refusal(
      `A cost limit is set, but the price of ${spec.model ?? `the default model of ${spec.name}`} is not known. ` +
        `Give the agent ${spec.name} a \`price: { input, output }\` in nightjar.yaml, in USD per million tokens.`,
    );
  }
}
