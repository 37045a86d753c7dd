import { existsSync, readdirSync, rmSync } from 'node:fs';
import { endedAt } from '../log/attempt-line.ts';
import type { Project } from '../project/project.ts';
import { jobIdsOf } from '../queue/names.ts';
import type { TaskStatus } from '../queue/task-status.ts';

/** Long enough to look into a merge that turned out badly. */
const keptDays = 30;

/**
 * Removes the files and the private ref of each attempt that ended more than `keptDays` ago, but for the attempts
 * that still count for a task which has not merged. The log, the journal and the branches are never pruned.
 */
export async function prune({ logs, stores }: Project, statuses: readonly TaskStatus[], now: number): Promise<void> {
  const folder = logs.path('attempts');
  const present = new Set(existsSync(folder) ? readdirSync(folder) : []);
  const open = statuses.filter(({ state }) => state !== 'merged');
  const needed = new Set(open.flatMap(({ current, attempts }) => [...current, ...attempts.slice(-1)]));
  const old = logs.attempts
    .read()
    .filter((line) => present.has(line.id) && !needed.has(line) && now - endedAt(line) > keptDays * 86_400_000);
  for (const line of old) {
    for (const job of jobIdsOf(line)) stores.dropWork(job);
    rmSync(logs.path('attempts', line.id), { recursive: true, force: true });
  }
  // The stores read and drop refs as files, so none may be packed.
  if (old.length > 0) await stores.private.with({ config: ['gc.packRefs=false'] }).run(['gc', '--quiet']);
}
