import { rmSync } from 'node:fs';
import { namesIn } from '../../workers/lib/files.ts';
import { endedAt } from '../log/attempt-line.ts';
import { keptFor } from '../log/logs.ts';
import type { Project } from '../project/project.ts';
import { filesIn } from '../queue/drafts.ts';
import { jobIdsOf, timestamp } from '../queue/names.ts';
import type { TaskStatus } from '../queue/task-status.ts';

/**
 * Removes the files and the private ref of each attempt, and the files and evidence of each draft, that are older than
 * `keptFor`, but for those that still count for a task. The log, the journal and the branches are never pruned.
 */
export async function prune(project: Project, statuses: readonly TaskStatus[], now: number): Promise<void> {
  const { logs, stores } = project;
  const limit = now - keptFor;
  const present = new Set(namesIn(logs.path('attempts')));
  const live = statuses.filter(({ state, since = now }) => !['merged', 'closed'].includes(state) || since >= limit);
  const open = live.filter(({ state }) => state !== 'merged');
  const needed = new Set(open.flatMap(({ current, attempts }) => [...current, ...attempts.slice(-1)]));
  const old = logs.attempts.read().filter((line) => present.has(line.id) && !needed.has(line) && endedAt(line) < limit);
  for (const line of old) {
    for (const job of jobIdsOf(line)) stores.dropWork(job);
    rmSync(logs.path('attempts', line.id), { recursive: true, force: true });
  }
  pruneDrafts(project, live, limit);
  // The stores read and drop refs as files, so none may be packed.
  if (old.length > 0) await stores.private.with({ config: ['gc.packRefs=false'] }).run(['gc', '--quiet']);
}

/** `live` are the tasks that have not ended before `limit`. Each keeps its latest draft, even while its file is invalid. */
function pruneDrafts({ logs }: Project, live: TaskStatus[], limit: number): void {
  const drafted = logs.journalEntries('drafted');
  const latest = new Map(drafted.map((entry) => [entry.task, entry.draft]));
  const kept = [
    ...live.flatMap(({ id, task }) => [task?.draft, latest.get(id)]),
    ...drafted.filter(({ at }) => Date.parse(at) >= limit).map(({ draft }) => draft),
  ];
  const namesOf = (drafts: typeof kept): string[] =>
    drafts.flatMap((draft) => (draft ? filesIn(draft).map(({ name }) => name) : []));
  // Drafts with equal files share them.
  const [needed, known] = [new Set(namesOf(kept)), new Set(namesOf(drafted.map(({ draft }) => draft)))];
  for (const name of namesIn(logs.path('drafts')))
    if (known.has(name) && !needed.has(name)) rmSync(logs.path('drafts', name), { force: true });

  // `nightjar draft` makes no attempt, so no line of the log names its evidence.
  const ids = new Set(live.map(({ id }) => id));
  for (const name of namesIn(logs.path('attempts'))) {
    const [, began, task = ''] = /^(\d{8}T\d{6})-(.+)-draft$/.exec(name) ?? [];
    if (began && began < timestamp(new Date(limit)) && !ids.has(task))
      rmSync(logs.path('attempts', name), { recursive: true, force: true });
  }
}
