import type { AttemptLine } from '../log/attempt-line.ts';
import { awaitsApproval } from '../log/attempt-line.ts';
import type { GitFacts } from './git-history.ts';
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
    if (state !== 'proposed' || !line || line.reason === 'checkout_in_the_way') continue;
    // Its hidden tests have not landed, so no agent may see them.
    if (task?.hidden && !awaitsApproval(line)) continue;
    if (git.branches.get(kept ?? '')?.commit !== line.commit) continue;
    const held = new Set([id]);
    for (const each of held) for (const need of statuses.get(each)?.task?.needs ?? []) held.add(need);
    const alive = (need: string): boolean => ['proposed', 'merged'].includes(statuses.get(need)?.state ?? 'merged');
    if (needs.every((need) => held.has(need)) && [...held].every(alive)) return line;
  }
  return undefined;
}

/**
 * The proposals that stand on one that was declined or replaced, each with the task that it stands on.
 * Merging such a proposal would bring in what its owner has turned down.
 */
export function staleProposals(statuses: readonly TaskStatus[]): Map<TaskStatus, string> {
  const offers = statuses.flatMap((status) =>
    status.attempts.filter(({ outcome }) => outcome === 'proposed').map((line) => ({ status, line })),
  );
  const byCommit = new Map(offers.map((offer) => [offer.line.commit, offer]));
  const stale = new Map<TaskStatus, string>();
  for (const status of statuses.filter(({ state }) => state === 'proposed')) {
    // Once approved it brings only its own change, and only after its needs.
    if (awaitsApproval({ reason: status.reason ?? '' })) continue;
    let below = byCommit.get(status.attempts.at(-1)?.base ?? '');
    while (below?.status.state === 'proposed' && below.status.attempts.at(-1) === below.line)
      below = byCommit.get(below.line.base);
    if (below && !(below.status.state === 'merged' && below.status.attempts.at(-1) === below.line))
      stale.set(status, below.status.id);
  }
  return stale;
}
