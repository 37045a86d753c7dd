import { Refusal } from '../../../workers/lib/errors.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';

/** In epoch milliseconds. `until` is the first moment outside it. */
export interface Period {
  since?: number;
  until?: number;
}

const spans: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** From what the user typed after `--since` and `--until`. */
export function periodOf(typed: { since?: string; until?: string }, now: number): Period {
  const [since, until] = (['since', 'until'] as const).map((end) => {
    const text = typed[end];
    if (text === undefined) return undefined;
    const time = spanAgo(text, now) ?? dateOf(text, end);
    if (!Number.isNaN(new Date(time).getTime())) return time;
    throw new Refusal(
      `--${end} cannot read "${text}". Give a date (2026-12-25), a date and time (2026-12-25T03:00), or how long ago (90m, 12h, 7d, 2w).`,
    );
  });
  if (since !== undefined && until !== undefined && since >= until) {
    throw new Refusal(`--since ${typed.since} is not earlier than --until ${typed.until}, so nothing could match.`);
  }
  return { since, until };
}

export function startedIn(
  { since = -Infinity, until = Infinity }: Period,
  line: Pick<AttemptLine, 'started'>,
): boolean {
  const started = Date.parse(line.started);
  return started >= since && started < until;
}

function spanAgo(text: string, now: number): number | undefined {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?)([a-z])$/.exec(text) ?? [];
  const size = spans[unit];
  return size && now - Number(count) * size;
}

/** Local time, unless it has a zone. A bare date takes in the whole day. */
function dateOf(text: string, end: keyof Period): number {
  const [, day, clock] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?))?$/.exec(text) ?? [];
  // Date would take 30 February for a day in March.
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return Number.NaN;
  return Date.parse(`${day}T${clock ?? (end === 'since' ? '00:00' : '24:00')}`);
}
