// What the limits on time and words mean, whichever kind of agent meets them.
import type { AttemptLimits } from '../protocol/specs.ts';
import type { RoundEnd } from './agent.ts';

/** In characters: room for an agent's account of its work, or for the error that ended it. */
const longestClosing = 4000;

export function closingOf(text: string): string {
  return text.slice(-longestClosing);
}

export function timedOut(
  limit: 'agent_time' | 'idle_time',
  limits: AttemptLimits,
): Extract<RoundEnd, { reached: unknown }> {
  return { kind: 'timeout', reached: { limit, value: limits[limit] } };
}

/** If one wait for a reply took half of either limit, it is the provider that was slow, and the task is not to blame. */
export function isProviderSlow(wait: number, { agent_time, idle_time }: AttemptLimits): boolean {
  return wait >= Math.min(agent_time, idle_time) / 2;
}
