import { expect, test } from 'vitest';
import { honest, repository, until } from '../rig/night.ts';

/** a, b and c reach the merge queue in that order. Each clean run says what it holds, and waits to be let go. */
function threeInLine(suite = 'true') {
  const holds = '"$(ls *.txt | tr -d "\\n" | sed s/.txt//g)"';
  return repository({
    files: { '.gitignore': 'workspace\n' },
    tasks: ['a', 'b', 'c'],
    settings: {
      workers: 3,
      limits: { failures: 1 },
      suite: `[ -e workspace ] || ! ls *.txt || { echo ${holds} >> $STAGE/runs; cue run-${holds}; await go; ${suite}; }`,
    },
    agent: `case $NIGHTJAR_TASK in b) await run-a ;; c) await run-ab ;; esac; touch workspace; ${honest}`,
  });
}

test('clean runs go at once, each on top of those ahead, and land in order with no second run', async () => {
  const repo = threeInLine();
  const run = repo.nightjar('run');
  await repo.await('run-abc');
  expect(repo.log).toEqual([]);
  repo.cue('go');
  await repo.morningAfter(run);

  expect(repo.git('log', '--format=%(trailers:key=Nightjar-Task,valueonly)').split(/\s+/)).toEqual(['c', 'b', 'a']);
  expect(repo.cues('runs')).toEqual(['a', 'ab', 'abc']);
});

test('when one fails, those behind it are rebuilt without it, at no cost to their tasks', async () => {
  const repo = threeInLine('test ! -e a.txt');
  const run = repo.nightjar('run');
  await until(() => repo.cues('runs').includes('abc'));
  repo.cue('go');
  await repo.morningAfter(run);

  expect(repo.story.sort()).toEqual(['a failed/suite_failed', 'b merged', 'c merged']);
  expect(repo.log.filter(({ flaky }) => flaky)).toEqual([]);
  expect(repo.git('ls-files', '*.txt')).toBe('b.txt\nc.txt');
});

test('a worker starts its next task while its last one is in the queue', async () => {
  const repo = repository({
    files: { '.gitignore': 'workspace\n' },
    tasks: ['a', 'b'],
    settings: { suite: '[ -e workspace -o ! -e a.txt ] || await began-b' },
    agent: `cue began-$NIGHTJAR_TASK; touch workspace; ${honest}`,
  });
  await repo.night();

  expect(repo.story.sort()).toEqual(['a merged', 'b merged']);
});
