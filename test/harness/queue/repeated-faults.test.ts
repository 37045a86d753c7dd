import { expect, test } from 'vitest';
import { keepsFaulting } from '../../../harness/queue/repeated-faults.ts';

const outcomes = { ok: 'merged', bad: 'failed', conflict: 'superseded' };

/** Attempts one after another, each written `task:reason`. */
function blamesA(story: string) {
  const log = story.split(' ').map((step, at) => {
    const [task, reason] = step.split(':');
    return {
      task,
      reason,
      outcome: outcomes[reason] ?? 'fault',
      agent: 'x',
      rounds: 1,
      started: new Date(at * 1000).toISOString(),
      seconds: 1,
    };
  });
  return keepsFaulting(
    log.filter(({ task }) => task === 'a'),
    log,
    3,
  );
}

const three = 'a:agent_crashed b:agent_crashed c:agent_crashed';

test.each([
  ['a:agent_crashed a:agent_crashed a:agent_crashed', true],
  ['a:agent_crashed a:interrupted a:agent_crashed a:agent_crashed', true],
  ['a:agent_crashed a:bad a:agent_crashed a:agent_crashed', false],
  ['a:agent_crashed b:agent_crashed a:agent_crashed b:agent_crashed a:agent_crashed', false],
  ['c:ok a:agent_crashed b:agent_crashed a:agent_crashed b:agent_crashed a:agent_crashed', true],
  ['d:ok a:agent_crashed b:agent_crashed a:agent_crashed c:agent_crashed a:agent_crashed', false],
  ['a:agent_crashed b:agent_crashed a:agent_crashed b:ok a:agent_crashed', false],
  [`${three} d:ok ${three} ${three} a:agent_crashed`, true],
  [`${three} d:ok ${three} a:agent_crashed`, false],
  [`${three} d:ok ${three} e:agent_crashed ${three} a:agent_crashed`, false],
  [`${three} b:ok ${three} ${three} a:agent_crashed`, false],
  ['a:provider b:provider c:ok a:provider b:provider a:provider', true],
  ['c:ok a:provider b:provider a:provider b:provider a:provider', false],
  ['a:provider a:provider a:provider', false],
  ['b:ok a:provider a:provider a:provider', false],
  ['a:provider b:ok a:provider a:provider', true],
  ['a:provider b:ok a:provider c:provider a:provider', false],
  ['a:provider a:provider a:provider b:ok', false],
  ['a:usage_limit b:ok a:auth a:interrupted a:disk a:base_red', false],
  ['a:conflict b:ok a:conflict c:ok a:conflict', true],
])('%s: %s', (story, blamed) => {
  expect(blamesA(story)).toBe(blamed);
});
