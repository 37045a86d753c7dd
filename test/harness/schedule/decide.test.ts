// The real decisions, pauses and task states, driven by a fake clock and attempts that take no real time.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deriveStatuses } from '../../../harness/queue/states.ts';
import { decide, mayRepair } from '../../../harness/schedule/decide.ts';
import { afterAttempt, scopeOf } from '../../../harness/schedule/pauses.ts';

const minute = 60_000;
const limits = { failures: 2, faults: 3, fault_wait: minute / 2, outage: 360 * minute };

const worlds = fc.record({
  workers: fc.integer({ min: 1, max: 4 }),
  agents: fc.array(
    fc.record({
      weight: fc.integer({ min: 1, max: 3 }),
      concurrency: fc.option(fc.integer({ min: 1, max: 2 }), { nil: undefined }),
    }),
    { minLength: 1, maxLength: 3 },
  ),
  tasks: fc.array(
    fc.record({
      priority: fc.nat(2),
      needs: fc.option(fc.nat()),
      pinned: fc.option(fc.nat()),
      fails: fc.nat(2),
      minutes: fc.integer({ min: 1, max: 40 }),
    }),
    { minLength: 1, maxLength: 12 },
  ),
  outage: fc.record({
    reason: fc.constantFrom('provider', 'usage_limit', 'sandbox', 'setup', 'disk'),
    agent: fc.nat(),
    from: fc.nat(120),
    minutes: fc.nat(300),
  }),
  draws: fc.array(fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true }), { minLength: 5, maxLength: 5 }),
});

function simulate({ workers, outage, draws, ...world }) {
  const agents = world.agents.map((agent, at) => ({ ...agent, spec: { name: `agent${at}` } }));
  const pick = (number) => agents[number % agents.length].spec.name;
  const tasks = world.tasks.map((task, at) => ({
    ...task,
    id: `task${at}`,
    revision: 'r',
    needs: task.needs === null || at === 0 ? [] : [`task${task.needs % at}`],
    agent: task.pinned === null ? undefined : pick(task.pinned),
  }));
  const trouble = { outcome: 'fault', reason: outage.reason };
  const hits = (agent, time) =>
    time >= outage.from * minute &&
    time < (outage.from + outage.minutes) * minute &&
    [`agent ${agent}`, 'machine'].includes(scopeOf(trouble, pick(outage.agent)));

  const [log, landings, faulted, starts] = [[], new Map(), new Map(), []];
  let [now, serial, busy, pauses] = [0, 0, [], new Map()];
  for (let turns = 0; turns < 10_000; turns += 1) {
    const statuses = deriveStatuses({
      list: { tasks, invalid: [] },
      log,
      journal: [],
      answers: new Map(),
      tip: 'tip',
      git: { landings, branches: new Map() },
      limits,
      baseIsRed: false,
      land: 'direct',
    });
    const ready = statuses
      .filter(({ id, state }) => state === 'queued' && !busy.some((each) => each.task === id))
      .map(({ id, failures, task }) => ({
        id,
        failures,
        priority: task.priority,
        agent: task.agent,
        needsAgent: true,
        overtaken: false,
        faulted: faulted.get(id) ?? 0,
      }));
    const decision = decide({ now, draw: draws[turns % draws.length], ready, busy, pauses, workers, agents });
    if (decision.do === 'end') return { decision, statuses, starts, now };

    if (decision.do === 'start') {
      const { task, failures, tries } = statuses.find(({ id }) => id === decision.task);
      const agent = decision.assignment.agent.spec.name;
      const verdict =
        failures < task.fails ? { outcome: 'failed', reason: 'test_failed' } : { outcome: 'merged', reason: 'passed' };
      const [ending, takes] = hits(agent, now) ? [trouble, 1000] : [verdict, task.minutes * minute];
      starts.push({ now, task, agent: decision.assignment.agent, busy, pauses, statuses, workers });
      serial += 1;
      busy = [
        ...busy,
        { serial, task: task.id, attempt: tries + 1, agent, stage: 'starting', began: now, ends: now + takes, ending },
      ];
      continue;
    }

    now = Math.min(
      ...busy.map(({ ends }) => ends),
      ...decision.pauses.map(([, { until }]) => until).filter((until) => until > now),
    );
    expect(now, 'a wait with nothing to wait for').toBeLessThan(Number.POSITIVE_INFINITY);
    for (const done of busy.filter(({ ends }) => ends <= now)) {
      const worked = done.ending.outcome !== 'fault';
      log.push({
        ...done,
        ...done.ending,
        revision: 'r',
        rounds: Number(worked),
        started: new Date(done.began).toISOString(),
        seconds: (now - done.began) / 1000,
      });
      if (done.ending.outcome === 'merged') landings.set(done.task, [{ attempt: done.attempt, at: now }]);
      if (!worked) faulted.set(done.task, done.serial);
      pauses = afterAttempt(
        pauses,
        { ...done, outcome: done.ending, worked },
        { clock: { wall: now, steady: now, awake: now }, latest: serial },
        limits,
      );
    }
    busy = busy.filter(({ ends }) => ends > now);
  }
  throw new Error('The run never ended.');
}

function always(holds, from = worlds) {
  fc.assert(
    fc.property(from, (world) => holds(simulate(world))),
    { seed: 7, numRuns: 300 },
  );
}

test('once the faults stop the queue drains, and only failures set a task aside', () => {
  always(({ decision, statuses }) => {
    expect(decision.fault).toBeUndefined();
    for (const { state, failures, task } of statuses.filter((status) => status.state !== 'blocked')) {
      expect([state, failures]).toEqual([task.fails < limits.failures ? 'merged' : 'set_aside', task.fails]);
    }
  });
});

test('no start passes the workers, a concurrency, a pin, a need or a pause, and a pause has one probe', () => {
  always(({ starts }) => {
    for (const { now, task, agent, busy, pauses, statuses, workers } of starts) {
      const { name } = agent.spec;
      const own = busy.filter((each) => each.agent === name);
      const faults = [
        busy.length >= workers,
        own.length >= agent.concurrency,
        task.agent !== undefined && task.agent !== name,
      ];
      faults.push(statuses.some(({ id, state }) => task.needs.includes(id) && state !== 'merged'));
      for (const [pause, under] of [
        [pauses.get('machine'), busy],
        [pauses.get(`agent ${name}`), own],
      ]) {
        faults.push(pause !== undefined && (!(now >= pause.until) || under.some(({ serial }) => serial > pause.after)));
      }
      expect(faults).not.toContain(true);
    }
  });
});

test('an outage that never ends ends the run, and sets nothing aside', () => {
  const endless = worlds.map((world) => ({
    ...world,
    agents: world.agents.slice(0, 1),
    outage: { ...world.outage, from: 0, minutes: 1e9 },
  }));
  always(({ decision, statuses, now }) => {
    expect(decision.fault).toBeDefined();
    expect(now).toBeLessThan(limits.outage + minute);
    expect(statuses.filter(({ state, failures }) => state === 'set_aside' || failures > 0)).toEqual([]);
  }, endless);
});

test('the pause doubles up to 32 times fault_wait', () => {
  let pauses = new Map();
  const waits = [1, 2, 3, 4, 5, 6, 7].map((serial) => {
    const ended = { serial, agent: 'a', outcome: { reason: 'provider' }, worked: false };
    pauses = afterAttempt(pauses, ended, { clock: { wall: 0, steady: 0, awake: 0 }, latest: serial }, limits);
    return pauses.get('agent a').until / limits.fault_wait;
  });

  expect(waits).toEqual([1, 2, 4, 8, 16, 32, 32]);
});

test('agents are drawn by weight, and a paused one is stood in for unless the task pinned it', () => {
  const agents = [3, 1, 0].map((weight, at) => ({ weight, spec: { name: 'abc'[at] } }));
  const choose = (draw, pauses = new Map(), agent = undefined) => {
    const ready = [{ id: 't', priority: 0, failures: 0, faulted: 0, needsAgent: true, agent }];
    const { assignment } = decide({ now: 0, draw, ready, busy: [], pauses, workers: 1, agents });
    return assignment && `${assignment.agent.spec.name} ${assignment.assigned}`;
  };
  const paused = new Map([['agent a', { until: 1, after: 0 }]]);

  expect([0, 0.74, 0.76, 0.999].map((draw) => choose(draw))).toEqual(['a random', 'a random', 'b random', 'b random']);
  expect([choose(0, paused), choose(0, paused, 'a'), choose(0, paused, 'c')]).toEqual([
    'b fallback',
    undefined,
    'c pinned',
  ]);
});

test.each([
  ['a worker is free', 2, ['a landing', 'b working'], true],
  ['every worker is busy', 1, ['a landing', 'b working'], false],
  ['its agent is at its concurrency', 2, ['a landing', 'a working'], false],
  ['the others only wait for their clean runs', 1, ['a landing', 'a landing'], true],
])('whether a repair may start when %s', (_when, workers, attempts, expected) => {
  const busy = attempts.map((each) => each.split(' ')).map(([agent, stage]) => ({ agent, stage }));
  const agents = [{ spec: { name: 'a' }, concurrency: 1 }, { spec: { name: 'b' } }];

  expect(mayRepair('a', { busy, workers, agents })).toBe(expected);
});
