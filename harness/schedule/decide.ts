import type { Assignment } from '../attempt/job.ts';
import type { AgentSettings } from '../settings/settings.ts';
import type { Pause, PauseScope, Pauses } from './pauses.ts';

/** A task that could start. */
export interface ReadyTask {
  id: string;
  priority: number;
  failures: number;
  /** Its pinned agent. */
  agent?: string;
  /** The agent that must first write its tests. */
  writer?: string;
  /** False when its work has passed a first run and only has to land. */
  needsAgent: boolean;
  /** A person is waiting for it, so it goes first and needs no free worker. All such start together, when the last have ended. */
  isAskedFor?: boolean;
  /** Its last attempt met a conflict. */
  overtaken: boolean;
  /** The serial number of its last attempt in this run that ended in a fault, or 0. */
  faulted: number;
  /** How many attempts it is to start together. Default 1. */
  size?: number;
  /** The agents of those that have started. */
  started?: readonly (string | undefined)[];
}

/** An attempt under way. */
export interface RunningAttempt {
  serial: number;
  agent?: string;
  isAskedFor?: boolean;
  /** `starting` and `answered` hold a worker. `answered`: the agent has shown that it works. */
  stage: 'starting' | 'answered' | 'landing';
}

export interface SchedulerState {
  /** The steady clock. */
  now: number;
  /** From 0 up to 1, at random. */
  draw: number;
  /** In the order of the task files. */
  ready: readonly ReadyTask[];
  busy: readonly RunningAttempt[];
  pauses: Pauses;
  workers: number;
  agents: readonly AgentSettings[];
  /** Whether their weights change over time. */
  adaptive?: boolean;
}

export type Decision =
  | { do: 'start'; task: string; assignment?: Assignment }
  /** For an attempt to move on, or for one of these pauses to end. */
  | { do: 'wait'; pauses: [PauseScope, Pause][] }
  /** Nothing more can start. With a fault, that is why. */
  | { do: 'end'; fault?: [PauseScope, Pause] };

/** What to do next. Called again after each start, and whenever anything changes. */
export function decide(state: SchedulerState): Decision {
  const { ready, busy, pauses } = state;
  if (isOpen('machine', state)) {
    const mayAnswer = !busy.some(({ isAskedFor }) => isAskedFor);
    const isRoomy = hasRoom(state);
    // The first of a task's attempts has waited for room on behalf of all.
    const eligible = ready.filter(({ started, isAskedFor }) => (isAskedFor ? mayAnswer : isRoomy || started));
    for (const task of eligible.toSorted(byTurn)) {
      if (task.writer && !isOpen(`agent ${task.writer}`, state)) continue;
      const assignment = task.needsAgent ? assign(task, state) : undefined;
      if (task.needsAgent && !assignment) continue;
      // It would begin on a base that is about to change, and might be overtaken again.
      if (task.overtaken && busy.some(({ stage }) => stage === 'landing')) break;
      if (!task.started && !task.isAskedFor && !hasRoom(state, task.size)) break;
      return { do: 'start', task: task.id, assignment };
    }
  }

  const wanted = new Set(
    ready.flatMap((task) => ['machine', `agent ${task.writer}`, ...choices(task, state).map(scopeOfAgent)]),
  );
  const inTheWay = [...pauses].filter(([scope]) => wanted.has(scope));
  const passing = inTheWay.filter(([, { until }]) => until !== 'never');
  if (busy.length > 0) return { do: 'wait', pauses: passing };
  const isOut = (scope: PauseScope): boolean => pauses.get(scope)?.until === 'never';
  const hopeless = (task: ReadyTask): boolean =>
    isOut('machine') ||
    isOut(`agent ${task.writer}`) ||
    (task.needsAgent && choices(task, state).map(scopeOfAgent).every(isOut));
  if (!ready.every(hopeless)) return { do: 'wait', pauses: passing };
  return { do: 'end', fault: inTheWay.find(([scope]) => isOut(scope)) };
}

/** The tasks that start at once with this one, so that their changes share a clean run. */
export function startingWith(task: string, { ready }: Pick<SchedulerState, 'ready'>): string[] {
  const asked = ready.filter(({ isAskedFor }) => isAskedFor).map(({ id }) => id);
  return asked.includes(task) ? asked : [task];
}

/** More attempts than there are workers have room once all workers are free. */
export function hasRoom({ busy, workers }: Pick<SchedulerState, 'busy' | 'workers'>, attempts = 1): boolean {
  const working = busy.filter(({ stage }) => stage !== 'landing').length;
  // Work that queues for its clean run grows stale, so only so much of it may pile up.
  return working + Math.min(attempts, workers) <= workers && busy.length < 2 * workers;
}

/** Whether work that has failed its clean run can go back to this agent now. */
export function mayRepair(
  name: string | undefined,
  state: Pick<SchedulerState, 'busy' | 'workers' | 'agents'>,
): boolean {
  const { busy, workers, agents } = state;
  const hasWorker = busy.filter(({ stage }) => stage !== 'landing').length < workers;
  return hasWorker && agents.every((agent) => agent.spec.name !== name || isFree(agent, busy));
}

function isFree(
  { spec, concurrency = Number.POSITIVE_INFINITY }: AgentSettings,
  busy: SchedulerState['busy'],
): boolean {
  return busy.filter(({ agent, stage }) => agent === spec.name && stage !== 'landing').length < concurrency;
}

/** A task that met a fault goes to the back. Untried tasks go before retries, which merge half as often. */
function byTurn(a: ReadyTask, b: ReadyTask): number {
  return (
    Number(!a.started) - Number(!b.started) ||
    a.faulted - b.faulted ||
    Number(!a.isAskedFor) - Number(!b.isAskedFor) ||
    b.priority - a.priority ||
    a.failures - b.failures
  );
}

function assign(task: ReadyTask, state: SchedulerState): Assignment | undefined {
  const all = choices(task, state);
  const free = all.filter((agent) => isFree(agent, state.busy) && isOpen(scopeOfAgent(agent), state));
  const pool = leastUsed(all, task.started);
  const drawn = drawFrom(pool, state.draw);
  if (drawn && free.includes(drawn)) {
    if (task.agent) return { agent: drawn, assigned: 'pinned' };
    const probability = state.adaptive ? Number((drawn.weight / totalWeight(pool)).toPrecision(4)) : undefined;
    return { agent: drawn, assigned: 'random', probability };
  }
  const other = drawFrom(leastUsed(free, task.started), state.draw);
  return other && { agent: other, assigned: 'fallback' };
}

/** Attempts that start together get different agents, as far as there are any. */
function leastUsed(agents: AgentSettings[], started: ReadyTask['started'] = []): AgentSettings[] {
  const uses = ({ spec }: AgentSettings): number => started.filter((name) => name === spec.name).length;
  const least = Math.min(...agents.map(uses));
  return agents.filter((agent) => uses(agent) === least);
}

function totalWeight(agents: AgentSettings[]): number {
  return agents.reduce((sum, { weight }) => sum + weight, 0);
}

function choices(task: ReadyTask, { agents }: SchedulerState): AgentSettings[] {
  if (!task.needsAgent) return [];
  return agents.filter(({ spec, weight }) => (task.agent ? spec.name === task.agent : weight > 0));
}

function drawFrom(agents: AgentSettings[], draw: number): AgentSettings | undefined {
  let left = draw * totalWeight(agents);
  return (
    agents.find(({ weight }) => {
      left -= weight;
      return left < 0;
    }) ?? agents.at(-1)
  );
}

/** After a pause one attempt goes first, and the others follow once its agent has answered. */
function isOpen(scope: PauseScope, { pauses, busy, now }: SchedulerState): boolean {
  const pause = pauses.get(scope);
  if (!pause) return true;
  if (pause.until === 'never' || now < pause.until) return false;
  const probes = busy.filter(
    ({ serial, agent }) => serial > pause.after && (scope === 'machine' || scope === `agent ${agent}`),
  );
  return probes.length === 0 || probes.some(({ stage }) => stage !== 'starting');
}

function scopeOfAgent({ spec }: AgentSettings): PauseScope {
  return `agent ${spec.name}`;
}
