import { formatDuration } from '../../workers/lib/text.ts';
import { excerptOf, kindOf, type Outcome, type Reason } from '../../workers/protocol/outcomes.ts';
import type { Limits } from '../settings/settings.ts';

/** In milliseconds. Deadlines go by `awake`, which stands still while the machine sleeps. Pauses go by `steady`. */
export interface Clock {
  wall: number;
  steady: number;
  awake: number;
}

/** What a fault holds up: one agent, or everything. */
export type PauseScope = 'machine' | `agent ${string}`;

export interface Pause {
  /** The latest fault. */
  fault: { reason: Reason<'fault'>; detail: string; excerpt?: string };
  /** When the trouble began, on the awake clock. */
  since: number;
  /** Faults in a row. Attempts that were under way together count once. */
  inARow: number;
  /** How many of the last of them were rejections of an attempt's first request. */
  rejections?: number;
  /** When a probe may start, on the steady clock; never, if it is out for the rest of the run. */
  until: number | 'never';
  /** It is out for the rest of the run, however much of `outage` is left. */
  givenUp?: boolean;
  /** Attempts with a higher serial number began after the fault. They are the probes. */
  after: number;
}

export type Pauses = ReadonlyMap<PauseScope, Pause>;

interface Handling {
  holds: 'agent' | 'machine' | 'nothing';
  needsPerson?: true;
  /** Waiting will not fix it. */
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
  signing: { holds: 'nothing', needsPerson: true },
  internal: { holds: 'machine', needsPerson: true },
  worker_lost: { holds: 'machine' },
  // A red base makes tasks wait by their state, and an interruption ends the run.
  base_red: { holds: 'nothing' },
  interrupted: { holds: 'nothing' },
};

function faultReason(outcome: Outcome): Reason<'fault'> | undefined {
  return kindOf(outcome) === 'fault' ? (outcome.reason as Reason<'fault'>) : undefined;
}

/** The pause doubles this many times, so that a long outage is still probed every so often. */
const doublings = 5;
/**
 * A suspected agent may cost money each time, so it is given up sooner once every task has been tried. A silent one
 * costs next to nothing.
 */
const probesOfSuspect = { talking: 10, silent: 20 };

export function scopeOf(outcome: Outcome, agent: string | undefined): PauseScope | undefined {
  const reason = faultReason(outcome);
  const holds = reason && !('refused' in outcome && outcome.refused) ? handling[reason].holds : 'nothing';
  if (holds === 'nothing') return undefined;
  if (holds === 'agent' && 'message' in outcome && 'agent' in outcome && outcome.agent) return `agent ${outcome.agent}`;
  return holds === 'agent' && agent && !('holdsAll' in outcome && outcome.holdsAll) ? `agent ${agent}` : 'machine';
}

/** A crash or a lost worker may be chance, and a rejection may be down to one task's prompt. This many in a row are a mistake in the set-up. */
const faultsInARow = 3;

export function needsPerson({ fault, inARow, givenUp }: Pause): boolean {
  if (givenUp) return true;
  if (fault.reason === 'agent_crashed' || fault.reason === 'worker_lost') return inARow >= faultsInARow;
  return handling[fault.reason].needsPerson === true;
}

export interface Ended {
  serial: number;
  agent?: string;
  outcome: Outcome;
  /** The outcome's sentence, as the log has it. */
  detail: string;
  /** Whether the agent was called. */
  worked: boolean;
  /** The test writer, if it handed over a draft. */
  writer?: string;
  /** The breaker has tripped, and this task has had its turn in that streak before. */
  isRepeat?: boolean;
  /** In all that streak, the agent ended at once and said nothing. */
  isSilent?: boolean;
}

/** The pauses once an attempt has ended. `latest` is the serial number of the newest attempt. */
export function afterAttempt(
  pauses: Pauses,
  { serial, agent, outcome, detail, worked, writer, isRepeat, isSilent }: Ended,
  { clock, latest }: { clock: Clock; latest: number },
  limits: Pick<Limits, 'fault_wait' | 'outage'>,
): Pauses {
  const next = new Map(pauses);
  const scope = scopeOf(outcome, agent);
  const reason = faultReason(outcome);
  // What an attempt got through without a fault is working again.
  const cleared: PauseScope[] = [];
  if (scope !== 'machine' && outcome.reason !== 'stopped') cleared.push('machine');
  if (!reason && agent && worked) cleared.push(`agent ${agent}`);
  if (writer && scope !== `agent ${writer}`) cleared.push(`agent ${writer}`);
  for (const each of cleared) {
    const pause = next.get(each);
    if (pause && pause.until !== 'never' && serial > pause.after) next.delete(each);
  }

  const old = scope && pauses.get(scope);
  if (!scope || !reason || old?.until === 'never') return next;
  const final = handling[reason].final || ('final' in outcome && outcome.final);
  const retryAt = 'retryAt' in outcome ? outcome.retryAt : undefined;
  // Old news: it was under way when the pause began.
  if (old && serial <= old.after && !final && !retryAt) return next;

  const since = old?.since ?? clock.awake;
  const inARow = (old?.inARow ?? 0) + 1;
  const timeLeft = limits.outage - (clock.awake - since);
  const backoff = Math.min(limits.fault_wait * 2 ** Math.min(inARow - 1, doublings), timeLeft);
  const wait = Math.max(backoff, (retryAt ?? 0) - clock.wall);
  const rejections = 'rejectedAtOnce' in outcome && outcome.rejectedAtOnce ? (old?.rejections ?? 0) + 1 : 0;
  const givenUp =
    final || rejections >= faultsInARow || (isRepeat && inARow >= probesOfSuspect[isSilent ? 'silent' : 'talking']);
  const until = givenUp || timeLeft <= 0 || wait > timeLeft ? 'never' : clock.steady + wait;
  return next.set(scope, {
    fault: { reason, detail, excerpt: excerptOf(outcome) },
    since,
    inARow,
    rejections,
    until,
    givenUp,
    after: latest,
  });
}

/** Why nothing starts, and for how long. */
export function explain(scope: PauseScope, { fault, until, givenUp }: Pause, now: number): string {
  const who = scope === 'machine' ? 'All work' : `The ${scope}`;
  if (until !== 'never' && until <= now) return `${who} is being tried again by one task (${fault.reason}).`;
  if (until !== 'never') return `${who} pauses for ${formatDuration(until - now)} (${fault.reason}).`;
  const lasting = givenUp ? '' : ', as the fault outlasts limits.outage';
  return `${who} is stopped for the rest of the run${lasting}. ${fault.detail}`;
}
