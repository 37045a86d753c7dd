import { expect, test } from 'vitest';
import { honest, repository, task } from '../rig/night.ts';
import type { Scratch } from '../rig/scratch.ts';

const once = { failures: 1, repairs: 0 };

async function printed(repo: Scratch, ...args: string[]) {
  const { stdout, stderr, exitCode } = await repo.nightjar(...args);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}

test('an adaptive draw turns to the agent that merges, and logs the chance of each draw', async () => {
  const repo = repository({
    tasks: ['a', 'b', 'c', 'd'],
    settings: {
      draw: 'adaptive',
      agents: {
        able: { command: honest },
        unable: { command: 'touch wrong.txt' },
        spare: { command: honest, weight: 0 },
      },
      limits: once,
    },
  });
  await repo.night();

  // Whoever is drawn, the result speaks for `able`. The next draw may come before a merge is in the log.
  const forAble = repo.log.map(({ agent, probability }) => (agent === 'able' ? probability : 1 - probability));
  expect(Math.min(...forAble)).toBeCloseTo(0.5);
  expect(Math.max(...forAble)).toBeGreaterThan(0.6);
  expect(await printed(repo, 'stats')).toContain('These rates are weighted');
});

test('stats shows how a ratchet moved, and the summary drops a merge that is reverted', async () => {
  const repo = repository({
    files: { todos: 'a\nb\nc\n' },
    tasks: ['a', task('b', { needs: ['a'] })],
    agent: `grep -v $NIGHTJAR_TASK todos > left; mv left todos; ${honest}`,
    settings: { ratchets: { todos: 'wc -l < todos' } },
  });
  await repo.night();

  expect(await printed(repo, 'stats')).toMatch(/Ratchets\n +todos +3 to 1 +█▅▁ +down 2 in 2 merges\n/);
  expect(JSON.parse(await printed(repo, 'stats', '--json')).ratchets).toMatchObject([
    { name: 'todos', from: 3, to: 1, by_merges: -2, merges: [{ task: 'a' }, { task: 'b', base: 2, change: 1 }] },
  ]);

  await printed(repo, 'revert', 'b');
  const summary = await printed(repo, 'summary');
  expect(summary).toMatch(/^1 merged, 1 set aside\n.*Reverted\n-+\n[^\n]*: b\./s);
  expect(summary).not.toContain('Create b.txt');
});

test('the summary ranks set-aside tasks by how close they came, and names the cause that they share', async () => {
  const tests = `const { test } = require('node:test');
    for (const n of [1, 2, 3, 4]) test('part ' + n, () => require('node:fs').statSync('part' + n));`;
  const parts = (count: number, priority: number) =>
    task(`parts-${count}`, { test: 'node --test --test-reporter=tap parts.test.cjs', priority });
  const repo = repository({
    files: { 'parts.test.cjs': tests },
    tasks: [parts(2, 3), parts(3, 2), parts(1, 1)],
    agent: 'for n in $(seq $(echo $NIGHTJAR_TASK | cut -d- -f2)); do echo done > part$n; done',
    settings: { limits: once },
  });
  await repo.night();

  const summary = await printed(repo, 'summary');
  expect(summary.match(/The attempt fixed.*/g)).toEqual(
    [3, 2, 1].map((fixed) => `The attempt fixed ${fixed} of 4 failing tests.`),
  );
  expect(summary).toMatch(/Recurring problems\n.*In 3 of 3 recent tasks.*\n {2}limits\.repairs: raise it/s);
  expect(await printed(repo, 'show', 'parts-3')).toContain('(score 0.75)');
});

test('candidates count as one try, and the summary says that the merge was the best of them', async () => {
  const repo = repository({
    tasks: [task('a', { candidates: 2 })],
    settings: { workers: 2, agents: { able: { command: honest }, idle: { command: 'true' } }, limits: once },
  });
  await repo.night();

  expect(JSON.parse(await printed(repo, 'stats', '--json'))).toMatchObject({
    tries: { first: { tries: 1, successes: 1 }, retry: { tries: 0 } },
    agents: { ranking: [], left_out: 1 },
  });
  expect(await printed(repo, 'summary')).toMatch(/best of 2 candidates · 2 attempts.*written by agent able/s);
  expect(await printed(repo, 'show', 'a')).toMatch(/candidate 2 of 2.*The change\n +git show/s);
});

test('an agent that stands in for the drawn one is logged as a fallback', async () => {
  const agents = { drawn: { command: 'exit 75' }, spare: { command: honest, weight: 0.000000001 } };
  const repo = repository({ tasks: ['a'], settings: { agents, limits: { fault_wait: '1h' } } });
  await repo.night();

  expect(repo.log).toMatchObject([
    { outcome: 'fault', agent: 'drawn', assigned: 'random' },
    { outcome: 'merged', agent: 'spare', assigned: 'fallback' },
  ]);
});
