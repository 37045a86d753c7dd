import { inProcess } from '../../workers/jobs/in-process.ts';
import type { Dispatcher } from '../../workers/protocol/jobs.ts';
import { prepareSandboxes } from '../../workers/sandbox/open.ts';
import type { Project } from '../queue/project.ts';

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
