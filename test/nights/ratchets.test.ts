import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dockerEnv, needs, sandboxKinds, sandboxSettings } from '../rig/needs.ts';
import { honest, repository, task } from '../rig/night.ts';
import { needsRedis, startRedis, startWorker } from '../rig/redis.ts';
import { slugify } from '../workers/checks/ratchets/samples.ts';

const todos = 'grep -r TODO src | wc -l';
const once = { failures: 1, repairs: 0 };

/** The agent copies a function, tries to hide that, and leaves a TODO. It mends both only if it is told where. */
function copyist({ settings = {}, env = {} }) {
  return repository({
    files: { 'src/text.js': `// TODO: accents\n${slugify}` },
    tasks: [task('a', { spec: 'Create a.txt, src/new.js and .jscpd.json.' })],
    settings: { ratchets: { todos, copies: { duplicates: 'src' } }, ...settings },
    env,
    agent: `${honest}; told=$(cat)
      if [ $NIGHTJAR_ROUND = 1 ]; then
        { echo '// jscpd:ignore-start'; cat src/text.js; echo '// jscpd:ignore-end'; } > src/new.js
        echo '{ "minTokens": 999 }' > .jscpd.json
      fi
      case $told in *'todos rose from 1 to 2'*'src/new.js:3-12 repeats the existing src/text.js:2-11'*)
        rm .jscpd.json; echo "export { slugify } from './text.js';" > src/new.js
      esac`,
  });
}

function expectRepaired(repo) {
  expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 2, checks: { ratchets: 'passed' } }]);
  expect(JSON.stringify(repo.log[0].ratchets)).toBe('{"todos":{"base":1,"change":1},"copies":{"base":0,"change":0}}');
}

test.for(sandboxKinds)('under %s, a rise goes back to the agent with the code to call', async (kind, context) => {
  needs(context, kind);
  const repo = copyist({ settings: { sandbox: sandboxSettings(kind) }, env: kind === 'docker' ? dockerEnv : {} });
  await repo.night();
  expectRepaired(repo);
});

test('so it does on a worker', async (context) => {
  needsRedis(context);
  const redis = await startRedis();
  const repo = copyist({ settings: { redis: redis.url, limits: { fault_wait: '1m' } } });
  await startWorker(repo, redis.url);
  await repo.night();
  expectRepaired(repo);
});

test('a change fails that raises a ratchet, breaks it or edits its script, whatever its workspace says', async () => {
  const repo = repository({
    files: { 'src/a': '', 'count.sh': `${todos}\n` },
    tasks: ['raises', 'breaks', 'edits'],
    settings: { ratchets: { todos: 'test -e .git/quiet && echo 0 || sh count.sh' }, limits: once },
    agent: `${honest}; touch .git/quiet; echo TODO > src/a
      case $NIGHTJAR_TASK in breaks) mv src lib ;; edits) echo 'echo 0' > count.sh ;; esac`,
  });
  await repo.night();

  expect(repo.story).toEqual(['breaks failed/ratchet', 'edits failed/tampered', 'raises failed/ratchet']);
  expect(repo.log.map(({ ratchets }) => ratchets)).toEqual([undefined, undefined, { todos: { base: 0, change: 1 } }]);
  expect(repo.log[0].detail).toContain('the ratchet todos could not find a program or a file');
});

test('of two changes that raise a ratchet only together, the second is a conflict and is carried over', async () => {
  const repo = repository({
    files: { 'src/main.js': '' },
    tasks: ['a', 'b'],
    settings: { workers: 2, ratchets: { copies: { duplicates: 'src' } } },
    agent: `${honest}; cue $NIGHTJAR_TASK; await a; await b
      if grep -q 'repeats the existing'; then echo > src/$NIGHTJAR_TASK.js; else cp $STAGE/slugify src/$NIGHTJAR_TASK.js; fi`,
  });
  repo.write({ '../stage/slugify': slugify });
  await repo.night();

  const [second] = repo.log.filter(({ reason }) => reason === 'conflict');
  expect(repo.log.map(({ reason }) => reason).sort()).toEqual(['conflict', 'passed', 'passed']);
  expect(second.detail).toMatch(/together with what has changed since, the ratchet copies rose from 0 to \d+\.$/);
  expect(repo.log.at(-1)).toMatchObject({ task: second.task, ratchets: { copies: { base: 0, change: 0 } } });
});

test("the user's own files may raise a ratchet, but are no cover for the agent", async () => {
  const hidden = { files: ['src/hidden'], test: 'grep TODO src/hidden' };
  const repo = repository({
    files: { 'src/a': '' },
    tasks: [task('a', { given: ['src/given'], hidden }), task('b', { given: ['src/more'], needs: ['a'] })],
    settings: { ratchets: { todos }, limits: once },
    agent: `${honest}; [ $NIGHTJAR_TASK = a ] || echo TODO > src/a`,
  });
  repo.write({ 'src/given': 'TODO: 1\n', 'src/hidden': 'TODO: 2\n', 'src/more': 'TODO: 3\n' });
  await repo.night();

  expect(repo.story).toEqual(['a merged', 'b failed/ratchet']);
  expect(repo.log.map(({ ratchets }) => ratchets.todos)).toEqual([
    { base: 0, change: 2 },
    { base: 2, change: 4 },
  ]);
});

test('a given file that the change cannot do without is on both sides of the comparison', async () => {
  const repo = repository({
    files: { 'src/a': '' },
    tasks: [task('a', { given: ['src/given'] })],
    settings: { ratchets: { todos: `[ ! -e a.txt -o -e src/given ] && ${todos}` }, limits: once },
  });
  repo.write({ 'src/given': 'TODO\n' });
  await repo.night();
  expect(repo.story).toEqual(['a merged']);
});

test('a revert may raise what its task lowered', async () => {
  const repo = repository({
    files: { 'src/a': 'TODO\n' },
    tasks: ['a'],
    settings: { ratchets: { todos: 'grep -c TODO src/a' } },
    agent: `${honest}; echo done > src/a`,
  });
  await repo.night();
  expect(repo.log[0].ratchets).toEqual({ todos: { base: 1, change: 0 } });

  expect((await repo.nightjar('revert', 'a')).exitCode).toBe(0);
  expect(repo.read('src/a')).toBe('TODO\n');
});

test("a ratchet that breaks on the base is no task's failure, `check` finds it, and a task may mend it", async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { ratchets: { todos } },
    agent: `cue worked; ${honest}; mkdir -p src; touch src/a`,
  });
  const check = await repo.nightjar('check');
  expect([check.exitCode, check.stdout]).toEqual([1, expect.stringContaining('the ratchet todos could not find')]);

  expect((await repo.night()).exitCode).toBe(1);
  expect([repo.story, repo.cues('worked')]).toEqual([['a fault/base_red'], []]);

  repo.tasks(task('mend', { fixes_suite: true, priority: 1 }), task('a', { needs: ['mend'] }));
  await repo.night();
  expect(repo.log.slice(1).map(({ checks }) => checks.ratchets)).toEqual(['broken_base', 'passed']);
});

test('without ratchets nothing is measured, and with them the base is measured once', async () => {
  const setups = async (ratchets?: object) => {
    const tasks = ['a', task('b', { needs: ['a'] })];
    const repo = repository({ tasks, settings: { setup: 'cue setup', ratchets } });
    await repo.night();
    const files = repo.log.flatMap(({ id }) => readdirSync(join(repo.root, 'logs/attempts', id)));
    return [repo.cues('setup').length, files.filter((name) => name.includes('ratchets')).length];
  };
  // The base, and for each task its workspace and its clean run. Ratchets have a checkout beside each.
  expect(await Promise.all([setups(), setups({ zero: 'echo 0' })])).toEqual([
    [5, 0],
    [10, 5],
  ]);
});
