import { expect, test } from 'vitest';
import { honest, repository, task } from '../rig/night.ts';
import { failsAtRandom, ids, tapSuite } from '../rig/suites.ts';

const summaryOf = async (repo) => JSON.parse((await repo.nightjar('summary', '--json')).stdout);
const merged = (tasks: string[]) => tasks.map((id) => `${id} merged`);

test.each([
  ['names', tapSuite({ steady: 'true', database: '[ $run -gt 2 ]' })],
  ['no names', 'cue suite; test $(wc -l < $STAGE/suite) -gt 2'],
])('a suite with %s that fails its first two runs is tried again, and all merge', async (_, suite) => {
  const repo = repository({ tasks: ids(5), settings: { suite } });
  const { exitCode, stdout } = await repo.night();

  expect([exitCode, repo.story]).toEqual([0, merged(ids(5))]);
  expect(stdout).toContain('tries it again in');
});

test('an old red test ends the run after a few tries and offers known_failures, which excuses it and nothing else', async () => {
  const suite = tapSuite({ 'reads the old export': 'false', steady: '[ ! -e breaks.txt ]' });
  const repo = repository({ tasks: ['a', 'breaks'], settings: { suite } });
  const { exitCode, stdout } = await repo.night();
  expect([exitCode, repo.cues('suite').length]).toEqual([1, 10]);

  const [offer] = /known_failures: \[.*\]/.exec(stdout);
  repo.write({ 'nightjar.yaml': `${repo.read('nightjar.yaml')}${offer}\n` });
  await repo.night();
  expect(await repo.states()).toEqual({ a: 'merged', breaks: 'set_aside' });
  expect(repo.log.at(-1)).toMatchObject({ reason: 'suite_failed', facts: { tests: ['steady'] } });
});

test("known_failures does not hide a lint error after the tests, or a crash, with Node's own runner", async () => {
  const files = {
    'old.test.js': "require('node:test')('old', () => { throw new Error('red'); });",
    'other.test.js': "if (require('node:fs').existsSync('crashes.txt')) process.exit(3);",
    'package.json': JSON.stringify({ scripts: { test: 'node --test && test ! -e lints.txt' } }),
  };
  const limits = { repairs: 0, failures: 1 };
  const settings = { suite: 'npm test', known_failures: ['ol*'], limits };
  const repo = repository({ files, settings, tasks: ['a', 'crashes', 'lints'] });
  await repo.night();

  expect(repo.story.sort()).toEqual(['a merged', 'crashes failed/suite_failed', 'lints failed/suite_failed']);
});

test('a test that fails half the time costs no task and no repair round, and the summary queues its repair', async () => {
  const suite = tapSuite({ steady: 'true', "it's racy": failsAtRandom(50, 1) });
  const repo = repository({ tasks: ids(8), settings: { suite } });
  const { stdout } = await repo.night();

  expect(new Set(Object.values(await repo.states()))).toEqual(new Set(['merged']));
  expect(repo.log.filter(({ outcome, rounds }) => outcome === 'failed' || rounds > 1)).toEqual([]);
  expect(repo.log.flatMap((line) => line.flaky_tests ?? [])).toContain("it's racy");
  expect(stdout).toMatch(/Flaky tests.*it's racy.*nightjar add/is);
  const [{ name, command }] = (await summaryOf(repo)).flaky_tests;
  expect(name).toBe("it's racy");
  expect((await repo.shell(command)).all).toMatch(/tasks\/fix-flaky/);
});

test('where no names can be read, whole runs are repeated and the summary says so', async () => {
  const suite = `cue suite; run=$(wc -l < $STAGE/suite); ${failsAtRandom(30, 2)}`;
  const repo = repository({ tasks: ids(6), settings: { suite } });
  const { stdout } = await repo.night();

  expect(new Set(Object.values(await repo.states()))).toEqual(new Set(['merged']));
  expect(stdout).toContain("could not read the tests' names");
});

test('a change that makes a steady test fail every other time does not land, in this attempt or the next', async () => {
  const suite = tapSuite({ steady: '[ ! -e a.txt -o $((run % 2)) = 1 ]' });
  const repo = repository({ tasks: ['a', 'b'], settings: { suite } });
  const { stdout } = await repo.night();

  expect(repo.story.sort()).toEqual(['a failed/flaky_change', 'a failed/flaky_change', 'b merged']);
  expect(stdout).toContain('makes "steady" fail now and then');
  expect((await summaryOf(repo)).flaky_tests).toEqual([]);
});

test('a suite that never flakes runs once on the base and once for each task', async () => {
  const repo = repository({ tasks: ids(4), settings: { suite: tapSuite({ steady: 'true' }) } });
  await repo.night();

  expect(repo.cues('suite')).toHaveLength(1 + 4);
});

test('setup that compiles a given test for code that does not exist yet holds up nothing', async () => {
  const repo = repository({
    tasks: [task('a', { given: [{ from: 'given/a.spec', to: 'a.spec' }] }), 'b'],
    settings: { setup: 'test ! -e a.spec -o -e a.txt' },
    agent: honest,
  });
  repo.write({ 'given/a.spec': 'uses a.txt\n' });
  await repo.night();

  expect(repo.story).toEqual(merged(['a', 'b']));
});
