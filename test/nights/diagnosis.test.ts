// What `check` and the summary say when a project does not work at once.
import { expect, test } from 'vitest';
import { honest, repository, task } from '../rig/night.ts';

test('check sets up once, shows how each test fails, and neither it nor the run tests a known base again', async () => {
  const repo = repository({
    settings: { setup: 'cue setup', suite: 'cue suite', workers: 2 },
    tasks: [
      task('a', { test: 'test -e a.txt || { echo "a.txt is not there"; false; }' }),
      task('loads', {
        spec: 'Export two from lib.js.',
        test: 'node --test test/two.js',
        given: 'test/two.js',
        hold: false,
      }),
      task('typo', { test: 'node --test test/typo.js', given: 'test/typo.js' }),
    ],
  });
  repo.write({ 'test/two.js': "require('../lib.js')", 'test/typo.js': 'test((' });
  const { stdout } = await repo.nightjar('check');
  expect(stdout).toContain('| a.txt is not there');
  expect(stdout.match(/^\w+(?=.*\n.*did not even load)/gm)).toEqual(['typo']);
  expect(repo.cues('suite')).toHaveLength(1);
  // Once for all, and once more in case setup builds the test that did not load.
  expect(repo.cues('setup')).toHaveLength(2);

  await repo.nightjar('check', 'a');
  await repo.night('a');
  expect([repo.story, repo.cues('suite').length]).toEqual([['a merged'], 2]);
});

test.each([
  ['echo "Error: connect ECONNREFUSED 127.0.0.1:5432"', 'ports: [5432]'],
  ['echo "mise ERROR No version is set for shim: node"', 'mounts: [~/.config/mise]'],
  ['echo "KeyError: DATABASE_URL"', 'env: [DATABASE_URL]'],
  ['echo "ENOENT: open config/local.json"', 'copy: [config/local.json]'],
  ['echo "1 failing"', 'sandbox.copy, sandbox.mounts'],
])('a suite that fails with %s is told the likely setting', async (command, setting) => {
  const repo = repository({
    tasks: ['a'],
    settings: { suite: `${command}; false` },
    files: { '.gitignore': 'config\n' },
    env: { DATABASE_URL: 'x' },
  });
  repo.write({ '../home/.config/mise/config.toml': '', 'config/local.json': '{}' });
  expect((await repo.nightjar('check')).stdout).toContain(setting);
  if (setting.startsWith('ports')) expect((await repo.night()).stdout.replace(/\s+/g, ' ')).toContain(setting);
});

test('a test script that watches is named at once', async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { suite: 'npm test' },
    files: { 'package.json': '{ "scripts": { "test": "jest --watch" } }' },
  });
  const { exitCode, stdout } = await repo.nightjar('check');
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('`jest --watch` waits for files to change')]);
});

test('in the tasks folder only task files are protected, and both check and the failure name may_change', async () => {
  const repo = repository({
    files: { 'tasks/jobs.py': '', 'src/a.js': '' },
    settings: { limits: { failures: 1, repairs: 0 } },
    agent: `${honest}; case $NIGHTJAR_TASK in source) echo x > tasks/jobs.py;; queue) echo x > tasks/new.yaml;; ci) echo x > .travis.yml;; esac`,
    tasks: [
      task('source', { spec: 'Create src/b.js, and edit tasks/jobs.py.' }),
      'queue',
      task('ci', { spec: 'Edit .travis.yml.' }),
    ],
  });
  repo.write({ 'tasks/TODO.md': '- [ ] Something\n' });
  const { stdout } = await repo.nightjar('check');
  expect(stdout).toContain('may_change: [.travis.yml]');
  expect(stdout).toContain('nightjar import tasks/TODO.md');
  expect(stdout).not.toContain('src/b.js');

  expect((await repo.night()).stdout).toContain('nightjar import tasks/TODO.md');
  expect(repo.story.sort()).toEqual(['ci failed/tampered', 'queue failed/tampered', 'source merged']);
  expect(repo.log.find(({ task }) => task === 'ci').detail).toContain('may_change');

  expect(await repo.nightjar('requeue', 'ci', '--note', 'Leave CI alone.')).toMatchObject({ exitCode: 0 });
  expect(repo.read('logs/journal.jsonl')).toContain('Leave CI alone.');
});

test('the summary has the output of a setup that fails on the target', async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { setup: 'echo "error: no such package left-pad"; false', limits: { outage: '1ms' } },
  });
  await repo.night();
  expect(repo.read(`logs/summaries/${repo.log[0].run}.txt`)).toContain('no such package left-pad');
});

test('a change that fails the suite in its first run of it, the clean one, is told where', async () => {
  const repo = repository({
    tasks: ['a'],
    agent: `${honest}; touch broken`,
    settings: { limits: { failures: 1 } },
  });
  await repo.night();
  expect(repo.log[0].detail).toMatch(/^After the agent's change, in a clean checkout the suite exited/);
});

test("a change that fails the base's tests is told the test that failed, and not every file", async () => {
  const holds = (name: string, value: number) =>
    `require('node:test')('${name}', () => require('node:assert').ok(require('../limit.js') >= ${value}));\n`;
  const repo = repository({
    tasks: ['a'],
    files: {
      'limit.js': 'module.exports = 9;',
      'test/big.test.js': holds('is big', 9),
      'test/small.test.js': holds('is there', 1),
    },
    agent: `${honest}; sed -i s/9/5/ limit.js test/big.test.js; echo >> test/small.test.js`,
    settings: { suite: 'node --test', limits: { failures: 1 } },
  });
  await repo.night();
  expect(repo.log).toMatchObject([{ reason: 'tampered', detail: expect.stringContaining('is big" failed') }]);
  expect(repo.log[0].detail).not.toContain('small.test.js');
});

test('a no-break space under defaults is named', async () => {
  const repo = repository();
  repo.write({ 'tasks/all.yaml': 'defaults:\n  test:\u00a0make\ntasks:\n  - { id: a, spec: x }\n' });
  expect((await repo.nightjar('check')).stdout).toContain('no-break space');
});

test('a run that starts while the last one is still sending its summary waits for it', async () => {
  const { createServer } = await import('node:http');
  const answers = [];
  const server = createServer((_, response) => answers.push(response)).listen(0, '127.0.0.1');
  await new Promise((resolve) => server.once('listening', resolve));
  const repo = repository({ settings: { notify: { webhook: `http://127.0.0.1:${server.address().port}` } } });
  const first = repo.nightjar('run');
  await expect.poll(() => answers.length, { timeout: 60_000 }).toBe(1);
  repo.configure();
  const second = repo.nightjar('run');
  // Longer than a command waits for any other holder.
  await new Promise((resolve) => setTimeout(resolve, 5000));
  answers[0].end();
  expect([(await first).exitCode, (await second).exitCode]).toEqual([0, 0]);
  server.close();
});
