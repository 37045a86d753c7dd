import { appendFileSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { readLines } from '../../workers/git/stores.ts';
import { inProcess } from '../../workers/jobs/in-process.ts';
import { hasPrice } from '../../workers/models/prices.ts';
import type { Dispatcher } from '../../workers/protocol/jobs.ts';
import { Refusal } from '../../workers/protocol/outcomes.ts';
import { prepareSandboxes } from '../../workers/sandbox/open.ts';
import { ownFiles } from '../log/logs.ts';
import type { Project } from '../queue/project.ts';
import type { Task } from '../queue/task.ts';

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
    if (spec.kind !== 'model' || (await hasPrice(spec))) continue;
    throw new Refusal(
      `A cost limit is set, but the price of ${spec.model} is not known. ` +
        `Give the agent ${spec.name} a \`price: { input, output }\` in nightjar.yaml, in USD per million tokens.`,
    );
  }
}

/** Refuses if the sandbox does not work. */
export async function openDispatcher(
  project: Project,
  say: (line: string) => void,
  signal: AbortSignal,
): Promise<Dispatcher> {
  const { root, commonDir, stores, logs, settings } = project;
  const conceal = [root, commonDir, logs.dir, stores.dir];
  const sandboxes = await prepareSandboxes({ spec: settings.sandbox, owner: stores.dir, conceal, say, signal });
  return inProcess({ stores, sandboxes: async () => sandboxes, evidence: (id) => logs.path('attempts', id) });
}
