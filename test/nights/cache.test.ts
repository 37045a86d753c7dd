import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { honest, repository, task, until } from '../rig/night.ts';

const cache = { paths: ['deps'], key: ['lock'] };
const setup = 'cue setup; mkdir -p deps; cp lock deps/version';

test("a night runs setup once for each of the target's lock files, and for a change to one", async () => {
  const repo = repository({
    files: { lock: '1\n' },
    settings: { cache, setup, suite: 'test -e deps/version' },
    // `deps` is not ignored, yet what was restored there must not be taken for the agent's work.
    agent: `${honest}; if [ $NIGHTJAR_TASK = b ]; then echo 2 > lock; fi`,
    tasks: [
      task('a', { given: ['given.txt'], test: 'test -e a.txt' }),
      task('b', { needs: ['a'] }),
      task('c', { needs: ['b'], test: 'test -e c.txt && grep 2 deps/version' }),
    ],
  });
  repo.write({ 'given.txt': '' });
  await repo.night();
  expect(repo.story).toEqual(['a merged', 'b merged', 'c merged']);
  expect(repo.git('ls-tree', '--name-only', 'main')).not.toContain('deps');
  // The first lock file, b's clean run, and the second lock file once it is the target's.
  expect(repo.cues('setup')).toHaveLength(3);
  const left = readdirSync(repo.home, { recursive: true, encoding: 'utf8' });
  expect(left.filter((path) => path.includes('sandbox-state/scratch/'))).toEqual([]);
});

test('a change that moves a script which setup needs does not land, though the key misses that script', async () => {
  const repo = repository({
    files: { lock: '1\n', '.gitignore': 'deps\n', 'scripts/env.sh': 'true\n' },
    settings: { cache, setup: `. scripts/env.sh; ${setup}`, limits: { failures: 1, repairs: 0 } },
    agent: `${honest}; mv scripts/env.sh scripts/environment.sh`,
    tasks: ['a'],
  });
  await repo.night();
  expect(repo.story).toEqual(['a failed/setup_failed']);
});

test('what an agent installs by hand does not reach the clean run', async () => {
  const repo = repository({
    files: { lock: '1\n', '.gitignore': 'deps\n' },
    settings: { cache, setup, limits: { failures: 1 } },
    agent: `${honest}; touch deps/by-hand`,
    tasks: [task('a', { test: 'test -e deps/by-hand' })],
  });
  await repo.night();
  expect(repo.story).toEqual(['a failed/clean_run_failed']);
  // The fill, and the real one on the target before the failure is counted.
  expect(repo.cues('setup')).toHaveLength(2);
});

test('work that is carried over gets a real setup if it changed a key file', async () => {
  const repo = repository({
    files: { lock: '1\n', '.gitignore': 'deps\n' },
    settings: { cache, setup },
    agent: `if grep 1 lock; then echo 2 > lock; exit 75; fi; ${honest}`,
    tasks: [task('a', { test: 'test -e a.txt && grep 2 deps/version' })],
  });
  await repo.night();
  expect(repo.story).toEqual(['a fault/provider', 'a merged']);
});

test('a run that is killed while it fills leaves no half of an entry', async () => {
  const repo = repository({
    files: { lock: '1\n', '.gitignore': 'deps\n' },
    settings: { cache, setup: 'mkdir deps; cue setup; await go; touch deps/whole', suite: 'test -e deps/whole' },
    tasks: ['a'],
  });
  const run = repo.nightjar('run');
  await until(() => repo.cues('setup').length > 0);
  run.kill('SIGKILL');
  await run;
  repo.cue('go');
  await repo.night();
  expect(repo.story.at(-1)).toBe('a merged');
  expect(repo.cues('setup')).toHaveLength(2);
});

test('a registry that is down is not held against a task that changes a key file', async () => {
  const repo = repository({
    files: { lock: '1\n' },
    settings: { cache, setup: `test ! -e $STAGE/down || exit 1; ${setup}`, limits: { outage: '1ms' } },
    agent: `${honest}; echo 2 > lock; cue down`,
    tasks: ['a'],
  });
  await repo.night();

  expect(new Set(repo.story)).toEqual(new Set(['a fault/setup']));
});

test('a bad entry is not held against the task that meets it', async () => {
  const repo = repository({
    files: { lock: '1\n', '.gitignore': 'deps\n' },
    // The third setup fills the entry for the new lock file, and leaves something out.
    settings: {
      cache,
      setup: `${setup}; [ $(wc -l < $STAGE/setup) != 3 ] || rm deps/version`,
      suite: 'test -e deps/version',
    },
    agent: `${honest}; echo 2 > lock`,
    tasks: ['a', task('b', { needs: 'a' })],
  });
  await repo.night();

  expect(repo.story).toEqual(['a merged', 'b fault/setup', 'b merged']);
});
