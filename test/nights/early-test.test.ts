// A task sees its test fail while the change that it needs has its clean run.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../rig/needs.ts';
import { honest, repository, task, until } from '../rig/night.ts';

/** It says which work it saw. */
const second = { needs: 'a', test: 'echo "saw $(cat a.txt)"; cat given.txt; test -e b.txt', given: ['given.txt'] };

function chain(context, { agent = honest, first = {}, settings = {}, next = {} }) {
  needs(context, 'bubblewrap');
  const repo = repository({
    settings: { sandbox: { kind: 'bubblewrap' }, ...settings },
    agent,
    tasks: [task('a', first), task('b', { ...second, ...next })],
  });
  repo.write({ 'given.txt': 'a given line\n' });
  return repo;
}

const ranEarly = (repo) => repo.has(`logs/attempts/${repo.log.at(-1).id}/before-test.log`);
const toldOf = (repo) => repo.evidence(repo.log.at(-1), 'prompt-1.md');

test("the next attempt does not run the test again, and its agent is told that run's failure", async (context) => {
  const repo = chain(context, { settings: { setup: 'mkdir ~/deps' } });
  await repo.night();
  expect(repo.story).toEqual(['a merged', 'b merged']);
  expect(repo.evidence(repo.log[1], 'before-test.log')).toContain('saw done\na given line');
  expect(repo.evidence(repo.log[1], 'before.log')).not.toContain('test:');
  expect(toldOf(repo)).toContain('saw done');
});

test('after a repair, what counts is the run on the repaired work', async (context) => {
  const agent = `${honest}; if [ $NIGHTJAR_TASK = a ]; then if [ -e broken ]; then rm broken; else echo bad | tee broken > a.txt; fi; fi`;
  const repo = chain(context, { agent, first: { spec: 'Create a.txt and broken.' } });
  await repo.night();
  expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 2 }, { outcome: 'merged' }]);
  expect(ranEarly(repo)).toBe(true);
  expect(toldOf(repo)).toContain('saw done');
});

test('a given file that is edited meanwhile makes the attempt run the test itself', async (context) => {
  const repo = chain(context, {});
  const wait = `until test -e ${repo.stage}/go; do sleep 0.02; done`;
  repo.configure({ suite: `test ! -e a.txt || ${wait}`, sandbox: { kind: 'bubblewrap', mounts: [repo.stage] } });
  repo.tasks(task('b', { ...second, test: `${wait}; ${second.test}` }));
  const run = repo.nightjar('run');
  const evidence = () => readdirSync(join(repo.root, 'logs/attempts'), { recursive: true, encoding: 'utf8' });
  await until(() => repo.has('logs/attempts') && evidence().some((path) => path.includes('/next-')));
  repo.write({ 'given.txt': 'an edited line\n' });
  repo.cue('go');
  await repo.morningAfter(run);
  expect(repo.story.at(-1)).toBe('b merged');
  expect(ranEarly(repo)).toBe(false);
  expect(toldOf(repo)).toContain('saw done\nan edited line');
});

test('a test that passes once the change is on the target is still refused', async (context) => {
  const repo = chain(context, { next: { test: 'git cat-file -e origin/main:a.txt' } });
  await repo.night();
  expect(repo.story).toEqual(['a merged', 'b bad_task/test_already_passes']);
});

test('a need that does not land costs the next task no attempt, and its test does not hold up the run', async (context) => {
  const settings = { suite: 'test ! -e a.txt', limits: { failures: 1, repairs: 0 } };
  const repo = chain(context, { settings, next: { test: 'sleep 1000' } });
  await repo.night();
  expect(repo.story).toEqual(['a failed/suite_failed']);
});
