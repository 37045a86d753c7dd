// Proposals that stand on other proposals.
import { isForMerging, type Proposal } from './proposal.ts';
import type { TaskStatus } from './task-status.ts';

type Statuses = ReadonlyMap<string, TaskStatus>;

/**
 * The proposal that a task can build on while its needs wait for a person. It must hold all of them: it is one of
 * the needs, and itself needed each of the others.
 */
export function proposalToStackOn(needs: string[], statuses: Statuses): Proposal | undefined {
  for (const id of needs) {
    const { state, task, proposal } = statuses.get(id) ?? {};
    if (state !== 'proposed' || !proposal || proposal.waitsFor === 'checkout' || proposal.isAdopted) continue;
    // Its hidden tests have not landed, so no agent may see them. A writer's have done their job once they are in a pull request.
    const mayShow = proposal.url && task?.hidden?.files.length && task.hidden.files.every(({ base }) => base);
    if (task?.hidden && isForMerging(proposal) && !mayShow) continue;
    const held = new Set([id]);
    for (const each of held) for (const need of statuses.get(each)?.task?.needs ?? []) held.add(need);
    const alive = (need: string): boolean => ['proposed', 'merged'].includes(statuses.get(need)?.state ?? 'merged');
    if (needs.every((need) => held.has(need)) && [...held].every(alive)) return proposal;
  }
  return undefined;
}

/** The lowest proposal under a task that does not stand on what it should. Nothing is built above it until it does. */
export function lowestBehind(status: TaskStatus, statuses: Statuses, tip: string): TaskStatus | undefined {
  const under = ({ stackOn }: TaskStatus): TaskStatus | undefined => stackOn && statuses.get(stackOn.task);
  let lowest: TaskStatus | undefined;
  for (let below = under(status); below; below = under(below))
    if (below.rebuild || below.proposal?.base !== (below.stackOn?.head ?? tip)) lowest = below;
  return lowest;
}
