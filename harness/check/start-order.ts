import type { TaskStatus } from '../queue/task-status.ts';
import { decide, type RunningAttempt } from '../schedule/decide.ts';
import { asReady, isReady } from '../schedule/ready.ts';
import type { Settings } from '../settings/settings.ts';

interface Obstacles {
  baseIsRed: boolean;
  /** Tasks that would be set aside at once. */
  unfit: ReadonlySet<string | null>;
}

/** The order in which tasks would start, if each passed at its first try and all took equally long. */
export function startOrder(
  statuses: readonly TaskStatus[],
  { workers, agents, land }: Settings,
  { baseIsRed, unfit }: Obstacles,
): string[] {
  const isMet = ({ state, reason }: TaskStatus): boolean =>
    state === 'merged' || (state === 'proposed' && reason !== 'checkout_in_the_way');
  const unmet = new Set(statuses.filter((status) => !isMet(status)).map(({ id }) => id));
  // Those that wait are taken as queued, and held back below.
  let left = statuses
    .map((status): TaskStatus => (status.state === 'waiting' ? { ...status, state: 'queued' } : status))
    .filter((status) => isReady(status))
    .filter(({ id }) => !unfit.has(id))
    .map((status) => ({ ...status.task, ...asReady(status) }));
  const order: string[] = [];
  const busy: (RunningAttempt & { id: string; fixesSuite: boolean })[] = [];
  let red = baseIsRed;
  for (;;) {
    const ready = left.filter(({ needs, fixes_suite }) => (fixes_suite || !red) && !needs.some((id) => unmet.has(id)));
    const decision = decide({ now: 0, draw: 0, ready, busy, pauses: new Map(), workers, agents });
    if (decision.do === 'start') {
      const { task: id, assignment } = decision;
      const fixesSuite = land === 'direct' && ready.some((task) => task.id === id && task.fixes_suite);
      busy.push({ id, fixesSuite, serial: order.push(id), agent: assignment?.agent.spec.name, stage: 'answered' });
      left = left.filter((task) => task.id !== id);
      continue;
    }
    const [oldest] = busy;
    if (!oldest) return order;
    // A clean run frees the worker, so another task starts before one that needs this can.
    if (oldest.stage !== 'landing') oldest.stage = 'landing';
    else {
      busy.shift();
      unmet.delete(oldest.id);
      red &&= !oldest.fixesSuite;
    }
  }
}
