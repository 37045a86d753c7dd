import { groupBy } from '../../../workers/lib/collections.ts';
import { phaseSchema } from '../../../workers/protocol/jobs.ts';
import { type OutcomeKind, outcomeKindSchema } from '../../../workers/protocol/outcomes.ts';
import type { Spend } from '../../../workers/protocol/spend.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import { latestLines, succeeded } from '../../log/attempt-line.ts';
import type { SpentEntry } from '../../log/journal-entry.ts';
import { rebuildsIn } from '../rebuilds.ts';
import { roundTo, sum, type Totals, totalsOf } from '../totals.ts';
import { type Comparison, compareAgents } from './agents.ts';
import { type Period, startedIn } from './period.ts';
import { type Trend, trendsOf } from './ratchets.ts';
import { countsOf, type Rate, rateOf } from './rates.ts';
import { type TryKind, triesOf } from './tries.ts';

/** What `nightjar stats --json` prints. Scripts depend on these keys. */
export interface Stats {
  tasks: number;
  outcomes: Record<OutcomeKind, number>;
  /** How often a proposal was checked again on a newer base. That takes time, but counts as no attempt. */
  rebuilds: number;
  tries: Record<TryKind, Rate>;
  /** The same tries, by who wrote their tests. A line of 0.1.0 counts as the user's. */
  tests_by: Record<'user' | 'agent' | 'approved', Rate>;
  failures: ReasonCount[];
  clean_run: CleanRuns;
  phases: PhaseTime[];
  /** With what was spent `outside_attempts`. */
  total: Totals;
  outside_attempts: Record<SpentEntry['on'], Spend>;
  /** Tries that ended merged or proposed. */
  merges: number;
  /** Failures and faults included. A lower bound where `total.unknown_cost` is not 0. */
  cost_per_merge: number | null;
  faults: (ReasonCount & { seconds: number })[];
  agents: Comparison;
  ratchets: Trend[];
}

export interface ReasonCount {
  reason: string;
  count: number;
}

interface CleanRuns {
  /** Changes that had passed in the agent's workspace, and were passed or caught here. */
  judged: number;
  caught: number;
  reasons: ReasonCount[];
  flaky: number;
}

interface PhaseTime {
  phase: string;
  attempts: number;
  seconds: number;
  median: number;
}

/** Takes the whole log even for a period, since a retry is known by what came before it. */
export function statsOf(
  log: readonly AttemptLine[],
  period: Period = {},
  spent: readonly SpentEntry[] = [],
  rebuilds = rebuildsIn(latestLines(log)),
): Stats {
  const inPeriod = latestLines(log).filter((line) => startedIn(period, line));
  const all = latestLines(log).filter((line) => !rebuilds.has(line));
  const lines = all.filter((line) => startedIn(period, line));
  const tries = triesOf(all).filter(({ result }) => startedIn(period, result));
  const ending = (outcome: OutcomeKind): AttemptLine[] => lines.filter((line) => line.outcome === outcome);
  const rate = (kind: TryKind): Rate =>
    rateOf(countsOf(tries.filter((each) => each.kind === kind).map(({ result }) => succeeded(result))));
  const rateWith = (author: AttemptLine['tests_by']): Rate => {
    const own = tries.filter(({ result }) => (result.tests_by ?? (result.facts ? undefined : 'user')) === author);
    return rateOf(countsOf(own.map(({ result }) => succeeded(result))));
  };
  const beside = spent.filter(({ at }) => startedIn(period, { started: at }));
  const spentOn = (purpose: SpentEntry['on']): Spend => {
    const { tokens, cost, estimated } = totalsOf(
      [],
      beside.filter(({ on }) => on === purpose),
    );
    return { tokens, cost, estimated };
  };
  const total = totalsOf(inPeriod, beside, rebuilds);
  const merges = tries.filter(({ result }) => succeeded(result)).length;
  const outcomes = outcomeKindSchema.options.map((outcome) => [outcome, ending(outcome).length]);
  return {
    tasks: new Set(lines.map(({ task }) => task)).size,
    outcomes: Object.fromEntries(outcomes),
    rebuilds: inPeriod.length - lines.length,
    tries: { first: rate('first'), retry: rate('retry'), rewrite: rate('rewrite') },
    tests_by: { user: rateWith('user'), agent: rateWith('agent'), approved: rateWith('approved') },
    failures: byReason(ending('failed')),
    clean_run: cleanRuns(lines),
    phases: phaseTimes(inPeriod),
    total,
    outside_attempts: { draft: spentOn('draft'), advice: spentOn('advice') },
    merges,
    cost_per_merge: total.cost === null || merges === 0 ? null : roundTo(total.cost / merges),
    faults: byReason(ending('fault')).map((tally) => ({
      ...tally,
      seconds: totalsOf(ending('fault').filter(({ reason }) => reason === tally.reason)).seconds,
    })),
    agents: compareAgents(tries),
    ratchets: trendsOf(lines),
  };
}

function byReason(lines: AttemptLine[]): ReasonCount[] {
  return [...groupBy(lines, ({ reason }) => reason)]
    .map(([reason, own]) => ({ reason, count: own.length }))
    .sort((a, b) => b.count - a.count);
}

function cleanRuns(lines: AttemptLine[]): CleanRuns {
  // A proposal that lands later, with no agent, is the same change.
  const passed = [...groupBy(lines.filter(succeeded), ({ task }) => task).values()].flatMap((own) =>
    own.filter(({ rounds }, at) => rounds > 0 || own[at - 1]?.outcome !== 'proposed'),
  );
  const caught = lines.filter(
    ({ outcome, reason, reached }) =>
      reason === 'clean_run_failed' ||
      reason === 'hidden_failed' ||
      (reached === 'clean_run' && (outcome === 'failed' || reason === 'conflict')),
  );
  const flaky = passed.filter((line) => line.flaky).length;
  return { judged: passed.length + caught.length, caught: caught.length, reasons: byReason(caught), flaky };
}

function phaseTimes(lines: AttemptLine[]): PhaseTime[] {
  const names = new Set([...phaseSchema.options, ...lines.flatMap(({ phases }) => Object.keys(phases))]);
  return [...names].flatMap((phase) => {
    const times = lines.flatMap(({ phases }) => phases[phase] ?? []).sort((a, b) => a - b);
    const middle = times.slice(Math.floor((times.length - 1) / 2), Math.floor(times.length / 2) + 1);
    if (times.length === 0) return [];
    return [{ phase, attempts: times.length, seconds: addUp(times), median: addUp(middle) / middle.length }];
  });
}

/** To the millisecond, as the log has them. */
function addUp(seconds: number[]): number {
  return roundTo(sum(seconds), 3);
}
