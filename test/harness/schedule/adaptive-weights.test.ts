import { expect, test } from 'vitest';
import type { AttemptLine } from '../../../harness/log/attempt-line.ts';
import { adaptiveWeights } from '../../../harness/schedule/adaptive-weights.ts';
import { Night } from '../report/night.ts';

type Changes = Partial<AttemptLine>;

const failed: Changes = { outcome: 'failed', reason: 'test_failed' };
const many = (count: number, changes: Changes): Changes[] => Array(count).fill(changes);

/** The weights of sonnet, opus and a spare, after these attempts: each at a task of its own, by sonnet unless told. */
function weights(attempts: Changes[], draw = 'adaptive') {
  const night = new Night();
  const log = attempts.map((changes, index) => night.line(`${index}`, changes));
  const agents = Object.entries({ sonnet: 3, opus: 1, spare: 0 }).map(([name, weight]) => ({
    spec: { kind: 'program', name, model: null },
    weight,
  }));
  return adaptiveWeights({ settings: { agents, draw }, logs: { attempts: { read: () => log } } }).map(({ weight }) =>
    Number(weight.toFixed(3)),
  );
}

test('weights stay as written unless the draw is adaptive', () => {
  expect(weights([failed], 'weight')).toEqual([3, 1, 0]);
});

test('a weight is the chance of being best, above a floor', () => {
  expect(weights([])).toEqual([0.5, 0.5, 0]);
  // Beta(2, 1) is above Beta(1, 2) five times in six, and 0.1 + 0.8 * 5 / 6 is 0.767.
  expect(weights([{}, { ...failed, agent: 'opus' }])).toEqual([0.767, 0.233, 0]);
  expect(weights([...many(500, failed), ...many(500, { agent: 'opus' })])).toEqual([0.1, 0.9, 0]);
});

test.each<[string, Changes[]]>([
  ['faults', many(9, { outcome: 'fault', reason: 'provider' })],
  ['pinned tasks', many(9, { ...failed, assigned: 'pinned' })],
  ['candidates', many(9, { ...failed, candidate: { first: 1, of: 2 } })],
  ['retries of a task whose start is forgotten', many(9, { ...failed, attempt: 2 })],
  ["another model's failures", many(9, { ...failed, model: 'old' })],
  [
    "another model's escalations",
    [{ agent: 'spare', escalated_from: { agent: 'sonnet', assigned: 'random' } }, { model: 'old' }],
  ],
  ['old failures', [...many(9, failed), ...many(1000, { agent: 'spare', assigned: 'pinned' })]],
])('%s do not move the odds', (_name, attempts) => {
  expect(weights(attempts)).toEqual([0.5, 0.5, 0]);
});
