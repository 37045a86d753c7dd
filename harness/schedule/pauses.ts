import { formatDuration } from '../../workers/lib/text.ts';
import type { Ending, Reason } from '../../workers/protocol/outcomes.ts';
import type { Limits } from '../settings/settings.ts';

/** Both in milliseconds. Deadlines go by `awake`, which stands still while the machine sleeps. */
export interface Clock {
  wall: number;
  awake: number;
}

/** What a fault holds up: one agent, or everything. */
export type PauseScope = 'machine' | `agent ${string}`;

export interface Pause {
  /** The latest fault. */
  fault: Ending;
  /** When the trouble began, on the awake clock. */
  since: number;
  /** Faults in a row. Attempts that were under way together count once. */
  strikes: number;
  /** When a probe may start, on the wall clock; never, if it is out for the rest of the run. */
  until: number | 'never';
  /** Attempts with a higher serial number began after the fault. They are the probes. */
  after: number;
}

export type Pauses = ReadonlyMap<PauseScope, Pause>;

interface Handling {
  holds: 'agent' | 'machine' | 'nothing';
  needsPerson?: true;
  /** Waiting will not mend it. */
  final?: true;
}

const handling: Record<Reason<'fault'>, Handling> = {
  provider: { holds: 'agent' },
  usage_limit: { holds: 'agent' },
  agent_crashed: { holds: 'agent' },
  agent_missing: { holds: 'agent', needsPerson: true, final: true },
  auth: { holds: 'agent', needsPerson: true, final: true },
  sandbox: { holds: 'machine', needsPerson: true },
  setup: { holds: 'machine', needsPerson: true },
  disk: { holds: 'machine', needsPerson: true },
  remote: { holds: 'machine', needsPerson: true },
  internal: { holds: 'machine', needsPerson: true },
  worker_lost: { holds: 'machine' },
  // A red base makes tasks wait by their state, and an interruption ends the run.
  base_red: { holds: 'nothing' },
  interrupted: { holds: 'nothing' },
};

function handlingOf(fault: Ending): Handling {
  return handling[fault.reason as Reason<'fault'>];
}

/** The pause doubles this many times, so that a long outage is still probed every so often. */
const doublings = 5;

export function scopeOf(ending: Ending, agent: string | undefined): PauseScope | undefined {
  const holds = ending.outcome === 'fault' ? handlingOf(ending).holds : 'nothing';
  if (holds === 'nothing') return undefined;
  return holds === 'agent' && agent && !ending.holdsAll ? `agent ${agent}` : 'machine';
}

/** A crash may be chance. This many in a row are a mistake in the agent's set-up. */
const crashesInARow = 3;

export function needsPerson({ fault, strikes }: Pause): boolean {
  if (fault.reason === 'agent_crashed') return strikes >= crashesInARow;
  return handlingOf(fault).needsPerson === true;
}

export interface Ended {
  serial: number;
  agent?: string;
  ending: Ending;
  /** Whether the agent was called. */
  worked: boolean;
}

/** The pauses once an attempt has ended. `latest` is the serial number of the newest attempt. */
export function afterAttempt(
  pauses: Pauses,
  { serial, agent, ending, worked }: Ended,
  { clock, latest }: { clock: Clock; latest: number },
  limits: Pick<Limits, 'fault_wait' | 'outage'>,
): Pauses {
  const next = new Map(pauses);
  const scope = scopeOf(ending, agent);
  // What an attempt got through without a fault is working again.
  const cleared: PauseScope[] = [];
  if (scope !== 'machine' && ending.reason !== 'stopped') cleared.push('machine');
  if (ending.outcome !== 'fault' && agent && worked) cleared.push(`agent ${agent}`);
  for (const each of cleared) {
    const pause = next.get(each);
    if (pause && pause.until !== 'never' && serial > pause.after) next.delete(each);
  }

  const old = scope && pauses.get(scope);
  if (!scope || old?.until === 'never') return next;
  const { final } = handlingOf(ending);
  // Old news: it was under way when the pause began.
  if (old && serial <= old.after && !final && !ending.retryAt) return next;

  const since = old?.since ?? clock.awake;
  const strikes = (old?.strikes ?? 0) + 1;
  const patience = limits.outage - (clock.awake - since);
  const backoff = Math.min(limits.fault_wait * 2 ** Math.min(strikes - 1, doublings), patience);
  const wait = Math.max(backoff, (ending.retryAt ?? 0) - clock.wall);
  const until = final || patience <= 0 || wait > patience ? 'never' : clock.wall + wait;
  return next.set(scope, { fault: ending, since, strikes, until, after: latest });
}

/** Why nothing starts, and for how long. */
export function explain(scope: PauseScope, { fault, until }: Pause, now: number): string {
  const who = scope === 'machine' ? 'All work' : `The ${scope}`;
  if (until !== 'never' && until <= now) return `${who} is being tried again by one task (${fault.reason}).`;
  if (until !== 'never') return `${who} pauses for ${formatDuration(until - now)} (${fault.reason}).`;
  const lasting = handlingOf(fault).final ? '' : ', as the fault outlasts limits.outage';
  return `${who} is stopped for the rest of the run${lasting}. ${fault.detail}`;
}
