import type { AttemptLine } from '../log/attempt-line.ts';
import type { GitFacts } from './history.ts';
import type { TaskStatus } from './task-status.ts';

/**
 * The proposal that a task can build on while its needs wait for a person. It must hold all of them: it is one of
 * the needs, and itself needed each of the others.
 */
export function proposalToStackOn(
  needs: string[],
  statuses: ReadonlyMap<string, TaskStatus>,
  git: GitFacts,
): AttemptLine | undefined {
  for (const id of needs) {
    const { state, task, current, kept } = statuses.get(id) ?? {};
    const line = current?.at(-1);
    // Its hidden tests have not landed, so no agent may see them.
    if (state !== 'proposed' || !line || line.reason === 'checkout_in_the_way' || task?.hidden) continue;
    if (git.branches.get(kept ?? '')?.commit !== line.commit) continue;
    const held = new Set([id]);
    for (const each of held) for (const need of statuses.get(each)?.task?.needs ?? []) held.add(need);
    const alive = (need: string): boolean => ['proposed', 'merged'].includes(statuses.get(need)?.state ?? 'merged');
    if (needs.every((need) => held.has(need)) && [...held].every(alive)) return line;
  }
  return undefined;
}
