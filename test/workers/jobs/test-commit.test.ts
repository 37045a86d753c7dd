// The task's test runs beside the suite, and the result is that of running one after the other.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Checks } from '../../../workers/checks/checks.ts';
import { needs } from '../../rig/needs.ts';
import { until } from '../../rig/scratch.ts';
import { project } from './cache/rig.ts';

const commands = ({ log }) =>
  log.match(/^\[nightjar\] \w+: .*|^\[nightjar\] \w{40} \w+/gm).map((line) => line.slice(11));

async function open(context, kind = 'bubblewrap', spec = {}) {
  needs(context, kind);
  const rig = await project(kind, { lock: '1', main: '' }, { spec });
  const commit = await rig.candidate({ main: 'new' });
  return { ...rig, commit, run: (more) => rig.check({ commit, setup: undefined, cache: undefined, ...more }) };
}

describe.each(['bubblewrap', 'docker'])('%s', (kind) => {
  test('both are under way at once, each in its own checkout, and share one log', async (context) => {
    const stage = mkdtempSync(join(tmpdir(), 'nj-stage-'));
    onTestFinished(() => rmSync(stage, { recursive: true }));
    const { run, machine, logOf, commit } = await open(context, kind, { mounts: [stage] });
    const meet = (own: string, other: string) =>
      `touch ${own}; echo here-$((1 + 1)); until test -e ${stage}/go; do sleep 0.02; done; test ! -e ${other}`;
    const [own, suite] = [meet('mine', 'theirs'), meet('theirs', 'mine')];
    const running = run({ attemptId: 'a', test: own, suite, lint: ['true'] });
    await until(() => ['run', 'run-suite'].every((label) => logOf('a', label).includes('here-2')));
    writeFileSync(join(stage, 'go'), '');

    const result = await running;
    expect(result).toMatchObject({ failure: undefined, lint: [] });
    expect(commands(result)).toEqual([`test: ${own}`, `suite: ${suite}`, `${commit} passed`]);
    expect(readdirSync(machine.path('evidence/a')).sort()).toEqual(['lint-run.log', 'run.log']);
  });
});

test("the task's test is the failure whichever ends first, and stops the suite", async (context) => {
  const { run, commit } = await open(context);
  for (const [own, suite] of [
    ['sleep 0.5; false', 'exit 2'],
    ['false', 'sleep 1000'],
  ]) {
    const result = await run({ test: own, suite });
    expect(result.failure).toMatchObject({ check: 'test' });
    expect(commands(result)).toEqual([`test: ${own}`, `${commit} failed`]);
  }
  expect((await run({ test: 'sleep 0.5', suite: 'false' })).failure).toMatchObject({ check: 'suite' });
});

test('a change for which setup must run is set up once', async (context) => {
  const { check, candidate } = await open(context);
  await check();
  const result = await check({ commit: await candidate({ lock: '2' }), test: 'true' });
  expect(result).toMatchObject({ failure: undefined, setups: 1 });
});

test.for([
  ['is repeated if the test took a notable part of its limit', 1, undefined],
  ['stands otherwise', 1e9, 'suite'],
])("a suite's timeout %s", async ([, limit, failed], context) => {
  const { run } = await open(context);
  const { inOrder } = Checks.prototype;
  const failure = { kind: 'check', check: 'suite', end: { kind: 'timeout', limit, usual: 1 }, excerpt: '' };
  const timeouts = [{ failure, reports: {} }];
  // The least limit for a suite is a minute.
  const spy = vi.spyOn(Checks.prototype, 'inOrder').mockImplementation(async function (asked) {
    return (asked.suite && timeouts.pop()) || inOrder.call(this, asked);
  });
  onTestFinished(() => spy.mockRestore());
  expect((await run({ test: 'true', suite: ': suite', usualTime: 1 })).failure?.check).toBe(failed);
});
