import { describe, expect, test } from 'vitest';
import type { AttemptLine } from '../../../harness/log/attempt-line.ts';
import { periodOf } from '../../../harness/report/stats/period.ts';
import { trendRow } from '../../../harness/report/stats/ratchets.ts';
import { fisherExact, holmCorrected, rateOf } from '../../../harness/report/stats/rates.ts';
import { costInWords, percent } from '../../../harness/report/stats/sentences.ts';
import { type Stats, statsOf } from '../../../harness/report/stats/stats.ts';
import { simulate, type World } from '../../../scripts/simulation/simulate.ts';
import { hour, Night } from './night.ts';

type Changes = Partial<AttemptLine>;

const failed: Changes = { outcome: 'failed', reason: 'test_failed' };
const fault: Changes = { outcome: 'fault', reason: 'provider', commit: null };
const escalated: Changes = { agent: 'opus', assigned: 'escalated' };
const handedOver: Changes = { ...escalated, escalated_from: { agent: 'sonnet', assigned: 'random' } };

/** Each task with its attempts, which merge unless told otherwise. */
function logOf(tasks: Record<string, Changes[]>): AttemptLine[] {
  const night = new Night();
  return Object.entries(tasks).flatMap(([task, lines]) => lines.map((changes) => night.line(task, changes)));
}

function rate(successes: number, tries: number) {
  return rateOf({ tries, successes });
}

test('a log with known figures gives those figures', () => {
  const stats = statsOf(
    logOf({
      plain: [{ phases: { agent: 100, clean_run: 10 } }],
      resumed: [fault, { outcome: 'superseded', reason: 'conflict', reached: 'clean_run' }, { flaky: true }],
      offered: [{ outcome: 'proposed', reason: 'pull_request', phases: { agent: 200 } }],
      retried: [{ ...failed, reason: 'clean_run_failed', phases: { agent: 900, clean_run: 30 } }, fault, {}],
      rewritten: [failed, { ...failed, reason: 'tampered', reached: 'clean_run' }, { revision: 'new' }],
      mended: [{ outcome: 'bad_task', reason: 'test_cannot_run', cost: null, tokens: null }, { revision: 'new' }],
      undecided: [{ ...fault, reason: 'disk' }],
    }),
  );
  expect(stats).toMatchObject({
    tasks: 7,
    outcomes: { merged: 5, proposed: 1, failed: 3, bad_task: 1, fault: 3, superseded: 1 },
    tries: { first: { tries: 6, successes: 4 }, retry: { tries: 2, rate: 0.5 }, rewrite: { tries: 1, rate: 1 } },
    clean_run: { judged: 9, caught: 3, flaky: 1 },
    phases: [
      { phase: 'agent', attempts: 3, seconds: 1200, median: 200 },
      { phase: 'clean_run', attempts: 2, seconds: 40, median: 20 },
    ],
    total: { attempts: 14, cost: 1.3, unknown_cost: 0 },
    merges: 6,
    faults: [
      { reason: 'provider', count: 2, seconds: 1200 },
      { reason: 'disk', count: 1, seconds: 600 },
    ],
  });
  expect(stats.cost_per_merge).toBeCloseTo(1.3 / 6);
});

test('work that lands later, or is logged twice, is one try', () => {
  const waited: Changes = { outcome: 'proposed', reason: 'checkout_in_the_way' };
  const stats = statsOf(logOf({ a: [waited, waited, {}], b: [{ ...fault, id: 'push' }, { id: 'push' }] }));
  expect(stats).toMatchObject({
    merges: 2,
    faults: [],
    tries: { first: { tries: 2 }, retry: { tries: 0, rate: null } },
  });
  expect(stats.total.cost).toBe(0.4);
});

test('a retry is still one when the try before it is outside the period', () => {
  const log = logOf({ a: [failed, {}] });
  const { tries } = statsOf(log, { since: Date.parse(log[1].started) });
  expect([tries.first.tries, tries.retry.tries]).toEqual([0, 1]);
});

test('a set of candidates is one try, costs their sum, and compares no agents', () => {
  const set = (first: number, ...lines: Changes[]) =>
    lines.map((line, index) => ({ ...line, attempt: first + index, candidate: { first, of: 3 } }));
  const lost: Changes = { outcome: 'superseded', reason: 'other_candidate' };
  const stats = statsOf(
    logOf({ a: set(1, failed, {}, failed), b: [...set(1, failed, failed, fault), ...set(4, {}, lost, lost)] }),
  );
  expect(stats).toMatchObject({
    tries: { first: { tries: 2, successes: 1 }, retry: { tries: 1, successes: 1 } },
    cost_per_merge: 0.45,
    agents: { ranking: [], left_out: 2 },
  });
});

test("a ratchet's trend tells merges from other commits, and ignores work that did not land", () => {
  const todos = (base: number, change: number): Changes => ({ ratchets: { todos: { base, change } } });
  const { ratchets } = statsOf(logOf({ a: [todos(9, 5)], b: [todos(6, 2)], c: [{ ...failed, ...todos(2, 30) }] }));
  expect(ratchets.map(trendRow)).toEqual([['todos', '9 to 2', '█▄▁', 'down 8 in 2 merges, up 1 from other commits']]);
});

test('an unknown cost is never nothing', () => {
  const unknown = statsOf(logOf({ a: [{ cost: null }] }));
  expect(unknown.cost_per_merge).toBeNull();
  expect(costInWords(unknown)).toMatch(/^Unknown/);
  expect(costInWords(statsOf(logOf({ a: [{ cost: null }], b: [{ cost: 3 }] })))).toMatch(
    /at least \$1.50 per merge.*1 attempt is unknown/,
  );
  expect(statsOf(logOf({ a: [failed] })).cost_per_merge).toBeNull();
});

test('rounding never makes some into none or all', () => {
  expect([0, 0.001, 0.5, 0.999, 1].map(percent)).toEqual(['0%', '1%', '50%', '99%', '100%']);
});

describe('comparing agents', () => {
  test.each<[string, Changes[], [string, number][]]>([
    ['a retry is not counted', [failed, { agent: 'opus' }], [['sonnet', 0]]],
    ['a pinned task is left out', [{ assigned: 'pinned' }], []],
    ['a fallback is left out', [fault, { agent: 'opus', assigned: 'fallback' }], []],
    ['a new draw after a fault that left no work counts', [fault, { agent: 'opus' }], [['opus', 1]]],
    ['work that its own agent resumed counts', [{ ...fault, commit: 'c' }, {}], [['sonnet', 1]]],
    ['work that two agents shared is left out', [{ ...fault, commit: 'c' }, { agent: 'opus' }], []],
    ['an escalation is a miss for the agent that was drawn', [handedOver], [['sonnet', 0]]],
    ['so is one that landed later', [{ ...fault, ...handedOver, commit: 'c' }, escalated], [['sonnet', 0]]],
  ])('%s', (_name, lines, expected) => {
    const { ranking, left_out } = statsOf(logOf({ a: lines })).agents;
    expect(ranking.map(({ agent, successes }) => [agent, successes])).toEqual(expected);
    expect(left_out).toBe(1 - expected.length);
  });

  test('the interval, the test and the correction agree with exact figures', () => {
    expect([rate(4, 10).interval, rate(0, 10).interval]).toEqual([
      [0.1682, 0.6873],
      [0, 0.2775],
    ]);
    // Of the 70 ways to place 4 successes among 8 tries, 34 are as uneven as 3 to 1.
    expect(fisherExact(rate(3, 4), rate(1, 4))).toBeCloseTo(34 / 70, 10);
    expect(fisherExact(rate(1, 10), rate(11, 14))).toBeCloseTo(0.002759, 6);
    expect(fisherExact(rate(5000, 10_000), rate(5000, 10_000))).toBeCloseTo(1, 10);
    expect(holmCorrected([{ p: 0.04 }, { p: 0.01 }, { p: 0.03 }])).toEqual([{ p: 0.03 }, { p: 0.06 }, { p: 0.06 }]);
  });

  test('a try counts for more the less likely its draw was', () => {
    const { ranking, weighted } = statsOf(
      logOf({ a: [{ probability: 0.8 }], b: [{ probability: 0.8 }], c: [{ ...failed, probability: 0.1 }] }),
    ).agents;
    // Weights of 1.25, 1.25 and 10.
    expect(ranking).toMatchObject([{ tries: 3, successes: 2, rate: expect.closeTo(0.2) }]);
    expect(ranking[0].interval[1]).toBeGreaterThan(0.8);
    expect(weighted).toBe(true);
  });

  test('tries from before the draw was adaptive count by their share of those draws', () => {
    const log = logOf({ a: [{}], b: [{ agent: 'opus' }], c: [{ ...failed, probability: 0.5 }] });
    expect(statsOf(log).agents.ranking[1]).toMatchObject({ agent: 'sonnet', rate: 0.5 });
  });

  /** The figures of each seed. */
  function simulated(world: World, seeds: number) {
    return Array.from({ length: seeds }, (_, seed) => statsOf(simulate(world, seed)));
  }
  const quiet = (results: Stats[]) => results.filter(({ agents }) => agents.differences.length === 0);

  test.each([
    [2, 200, 'weight'],
    [3, 30, 'weight'],
    [6, 300, 'weight'],
    [3, 200, 'adaptive'],
  ] as const)(
    '%i equal agents on %i tasks drawn by %s show no difference in 90 seeds of 100',
    (agents, tasks, draw) => {
      const results = quiet(simulated({ rates: Array(agents).fill(0.4), tasks, draw }, 200));
      expect(results.length).toBeGreaterThanOrEqual(180);
      expect(results[0].agents.conclusion).toMatch(/cannot tell these agents apart/);
    },
  );

  test('nor when the tasks get easier while the odds move, which only the logged probability makes up for', () => {
    const world: World = { rates: [0.4, 0.4, 0.4], tasks: 300, draw: 'adaptive', drift: 0.35 };
    const logs = Array.from({ length: 100 }, (_, seed) => simulate(world, seed));
    const forgetful = logs.map((log) => log.map((line) => ({ ...line, probability: undefined })));
    expect(quiet(logs.map((log) => statsOf(log))).length).toBeGreaterThanOrEqual(90);
    expect(quiet(forgetful.map((log) => statsOf(log))).length).toBeLessThan(70);
  });

  test('agents that merge 20%, 40% and 60% are ranked and told apart, and an adaptive draw merges more', () => {
    const world = { rates: [0.2, 0.4, 0.6], tasks: 600 };
    const [even, adaptive] = [
      simulated({ ...world, draw: 'weight' }, 200),
      simulated({ ...world, draw: 'adaptive' }, 50),
    ];
    const ranked = (results: Stats[]) =>
      results.map(({ agents }) => agents).filter(({ ranking }) => ranking.map(({ agent }) => agent).join('') === 'cba');
    const apart = ranked(even).filter(({ differences }) => differences.length === 3);
    expect(apart.length).toBeGreaterThanOrEqual(180);
    expect(apart[0].conclusion).toBe('c merges more often than a and b. b merges more often than a.');
    expect(ranked(adaptive).filter(({ differences }) => differences.length > 0).length).toBeGreaterThanOrEqual(45);
    expect(adaptive.filter(({ merges }, seed) => merges <= even[seed].merges)).toEqual([]);
  });
});

describe('a period', () => {
  const now = Date.parse('2026-12-25T08:00:00Z');

  test('is a span, a time, or whole local days', () => {
    expect(periodOf({ since: '1.5d', until: '12h' }, now)).toEqual({ since: now - 36 * hour, until: now - 12 * hour });
    expect(periodOf({ since: '2026-12-25T09:00+01:00' }, now).since).toBe(now);
    expect(periodOf({ since: '2026-12-24 23:30' }, now).since).toBe(+new Date(2026, 11, 24, 23, 30));
    expect(periodOf({ since: '2026-12-24', until: '2026-12-24' }, now)).toEqual({
      since: +new Date(2026, 11, 24),
      until: +new Date(2026, 11, 25),
    });
  });

  test.each(['', '12', '3y', 'yesterday', '2026-02-30', '2026-13-01', '2026-12-25T25:00', `${'9'.repeat(20)}d`])(
    'is not "%s"',
    (since) => expect(() => periodOf({ since }, now)).toThrow(/--since cannot read .* Give a date/),
  );

  test('does not run backwards', () => {
    expect(() => periodOf({ since: '1h', until: '2h' }, now)).toThrow(/not earlier than/);
  });
});
