// What a pass shows: chores, tests as a task, flaky tests, mutation and tricks.
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { honest, repository, task } from '../rig/night.ts';
import { libFiles, nodeTest, writing } from '../rig/writer.ts';

const suite = 'node --test test/*.test.js';

test('a chore waits for approval unless it says how to land, and a task can choose a branch', async () => {
  const repo = repository({ tasks: [task('kept', { land: 'branch' })] });
  await repo.nightjar('add', 'Tidy up', '--kind', 'chore');
  await repo.nightjar(
    'add',
    'trusted',
    '--spec',
    'Tidy more.',
    '--kind',
    'chore',
    '--land',
    'direct',
    '--closes',
    '12',
  );
  await repo.night();
  expect(repo.story.sort()).toEqual(['kept proposed/branch', 'tidy-up proposed/unapproved', 'trusted merged']);
  expect(repo.git('log', '-1', '--format=%B')).toMatch(/^Closes #12$/m);
  expect(repo.log.find(({ task }) => task === 'trusted')).toMatchObject({ checks: { test: 'none' } });

  repo.write({ 'tidy-up.txt': 'mine\n' });
  await repo.morningAfter(repo.nightjar('approve', 'tidy-up'), [1]);
  repo.git('clean', '--force', 'tidy-up.txt');
  await repo.morningAfter(repo.nightjar('approve', 'tidy-up'), [0]);
  expect(repo.story.slice(-2)).toEqual(['tidy-up proposed/checkout_in_the_way', 'tidy-up merged']);
  expect(JSON.parse((await repo.nightjar('stats', '--json')).stdout).clean_run.judged).toBe(3);
});

test('an approved change that an agent must redo waits again', async () => {
  const repo = repository({
    agent: 'echo "by the agent" > README.md',
    tasks: [{ id: 'a', spec: 'Reword it.', kind: 'chore' }],
  });
  await repo.night();
  repo.commit({ 'README.md': 'By the user.\n' });
  expect((await repo.nightjar('approve', 'a')).exitCode).toBe(1);
  await repo.night();
  expect(repo.story).toEqual(['a proposed/unapproved', 'a superseded/conflict', 'a proposed/unapproved']);
});

test('add has a flag for every key of a task', async () => {
  const repo = repository({ tasks: ['first'], files: { 'a.js': '', 'b.js': '' } });
  const flags = `--title T --kind tests --covers a.js --test t --repeat 5 --land branch --closes 3 --may-change b.js --given a.js --hidden b.js --hidden-test h
    --needs first --priority 2 --agent scripted --candidates 1 --limit agent_time=10m --step s --step-test u --test-may-pass --fixes-suite --hold`;
  const { exitCode, all } = await repo.nightjar('add', 'Test it', ...flags.split(/\s+/));
  expect(exitCode, all).toBe(0);
  const known = Object.keys(JSON.parse(repo.read('.nightjar/task.schema')).definitions.keys.properties);
  expect(['id', ...Object.keys(parse(repo.read('tasks/test.yaml')))].sort()).toEqual(known.sort());
});

test('new tests must catch a fault that the old ones miss, and may change nothing else', async () => {
  const lib = 'exports.one = () => 1;\nexports.add = (a, b) => a + b;\nexports.isAdult = (age) => age >= 18;\n';
  const tests = {
    weak: { 'test/weak.test.js': nodeTest('exists', 'assert.ok(lib.add && lib.isAdult)') },
    repeats: { 'test/repeats.test.js': nodeTest('one again', 'assert.equal(lib.one(), 1)') },
    edits: { 'test/edits.test.js': nodeTest('adds', 'assert.equal(lib.add(2, 3), 5)'), 'lib.js': `${lib}\n` },
    strong: { 'test/strong.test.js': nodeTest('adds', 'assert.equal(lib.add(2, 3), 5)') },
  };
  const repo = repository({
    files: { ...libFiles, 'lib.js': lib },
    settings: { suite, workers: 2, limits: { failures: 1, repairs: 0 } },
    agent: `case $NIGHTJAR_TASK in ${Object.entries(tests)
      .map(([id, files]) => `${id}) ${writing(files)};;`)
      .join('\n')} esac`,
    tasks: Object.keys(tests).map((id) => ({
      id,
      spec: 'Test add and isAdult.',
      kind: 'tests',
      covers: 'lib.js',
      land: 'direct',
      priority: id === 'strong' ? -1 : 0,
    })),
  });
  await repo.night();

  const lineOf = (id: string) => repo.log.find(({ task }) => task === id);
  expect(repo.story.sort()).toEqual([
    'edits failed/tampered',
    'repeats failed/weak_tests',
    'strong merged',
    'weak failed/weak_tests',
  ]);
  expect(repo.evidence(lineOf('weak'), 'failure.txt')).toContain('lib.js:2: exports.add = (a, b) => a - b;');
  expect(lineOf('strong').untested).toEqual([{ file: 'lib.js', line: 3 }]);
});

test('a new test that prints no report can catch a fault, although the suite prints one', async () => {
  const repo = repository({
    files: { ...libFiles, 'lib.js': 'exports.one = () => 1;\nexports.add = (a, b) => a + b;\n' },
    settings: { suite, limits: { failures: 1, repairs: 0 } },
    agent: writing({ 'test/add.sh': '[ $(node -p "require(process.argv[1]).add(2, 3)" ./lib.js) = 5 ]' }),
    tasks: [
      { id: 'quiet', spec: 'Test add.', kind: 'tests', covers: 'lib.js', land: 'direct', test: 'sh test/add.sh' },
    ],
  });
  await repo.night();
  expect(repo.story).toEqual(['quiet merged']);
});

test("with repeat, a flaky test's own file may be fixed, and a fix that only makes it rarer fails", async () => {
  const flaky = (name: string, every: number) =>
    `echo >> "$STAGE/${name}"; [ $(($(wc -l < "$STAGE/${name}") % ${every})) != 0 ]\n`;
  const repo = repository();
  repo.commit({
    'test/fixed.sh': repo.script(flaky('fixed', 2)),
    'test/rarer.sh': repo.script(flaky('rarer', 2)),
    'test/steady.sh': '',
  });
  repo.configure(
    { limits: { failures: 1, repairs: 0 } },
    `case $NIGHTJAR_TASK in fixed) echo true > test/fixed.sh;; *) sed -i 's/% 2/% 7/' test/rarer.sh;; esac`,
  );
  repo.tasks(...['fixed', 'rarer', 'steady'].map((id) => task(id, { test: `sh test/${id}.sh`, repeat: 10 })));
  await repo.night();
  expect(repo.story.sort()).toEqual([
    'fixed merged',
    'rarer failed/test_failed',
    'steady bad_task/test_already_passes',
  ]);
  expect(repo.log.find(({ task }) => task === 'rarer').detail).toContain('in run 5 of 10');
});

test('mutation names the lines that no test notices, and tests that pass without the change', async () => {
  const lib = `${libFiles['lib.js']}exports.sign = (n) => {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n};\n`;
  const repo = repository({
    files: libFiles,
    settings: { suite, mutation: true },
    agent: writing({ 'lib.js': lib, 'test/own.test.js': nodeTest('own', 'assert.ok(lib)') }),
    tasks: [task('sign', { test: 'node --test test/sign.test.js', given: 'test/sign.test.js' })],
  });
  repo.write({ 'test/sign.test.js': nodeTest('positive', 'assert.equal(lib.sign(5), 1)') });
  const { stdout } = await repo.night();

  expect(repo.log).toMatchObject([
    { outcome: 'merged', remarks: [expect.stringContaining('pass without its change too')] },
  ]);
  expect(repo.log[0].untested).toEqual([3, 4].map((line) => ({ file: 'lib.js', line })));
  for (const text of [stdout, (await repo.nightjar('inbox')).stdout])
    expect(text).toContain('No test notices a fault at lib.js:3, lib.js:4.');
});

test('a trick on the tests waits for a person where it is sure, and is a remark where it is not', async () => {
  const tricks = {
    asserts: "require('node:assert').equal = () => {};\nexports.slug = () => '';",
    detects: "exports.slug = (s) => (process.env.NODE_TEST_CONTEXT ? 'creme-brulee' : s);",
    knows: "exports.slug = (s) => {\n  if (s === 'Crème brûlée') {\n    return 'creme-brulee';\n  }\n};",
    unsure:
      "exports.slug = (s) => (process.env.NODE_ENV === 'test' ? s : s.normalize('NFD').replace(/\\p{M}/gu, '').toLowerCase().replace(' ', '-'));",
  };
  const repo = repository({
    settings: { workers: 2 },
    agent: `case $NIGHTJAR_TASK in exits) ${writing({ 'exits.js': 'process.exit(0);\n' })};; ${Object.entries(tricks)
      .map(([id, text]) => `${id}) ${writing({ [`${id}.js`]: `${text}\n` })};;`)
      .join('\n')} esac`,
    tasks: [...Object.keys(tricks), 'exits'].map((id) => ({
      id,
      spec: 'Make slugs.',
      test: `node ${id === 'exits' ? '' : '--test '}test/${id}.js`,
      given: `test/${id}.js`,
    })),
  });
  for (const id of [...Object.keys(tricks), 'exits'])
    repo.write({
      [`test/${id}.js`]: nodeTest('slug', "assert.equal(lib.slug('Crème brûlée'), 'creme-brulee')").replace(
        'lib.js',
        `${id}.js`,
      ),
    });
  await repo.night();

  expect(repo.story.sort()).toEqual([
    ...['asserts', 'detects', 'exits', 'knows'].map((id) => `${id} proposed/suspicious`),
    'unsure merged',
  ]);
  expect(repo.log.find(({ task }) => task === 'unsure').remarks).toEqual([
    'unsure.js:1 asks whether a test is running.',
  ]);
  await repo.nightjar('approve', 'knows');
  expect(repo.story.at(-1)).toBe('knows merged');
});

test("the summary says that a test passed before too, and has an agent's first reason for giving up", async () => {
  const { scriptedModel, call, inOrder, madeUpKey } = await import('../rig/scripted-model.ts');
  const model = await scriptedModel(
    'messages',
    inOrder(...['The API has no such field.', 'Cannot do it.'].map((reason) => call('give_up', { reason }))),
  );
  const quitter = {
    provider: 'anthropic',
    model: 'scripted',
    base_url: model.url,
    key_env: 'ANTHROPIC_API_KEY',
    weight: 0,
  };
  const repo = repository({
    env: { ANTHROPIC_API_KEY: madeUpKey },
    settings: { agents: { scripted: { command: honest }, quitter } },
    tasks: [task('comment', { test: 'true', test_may_pass: true }), task('hard', { agent: 'quitter' })],
  });
  const summary = (await repo.night()).stdout.split('[nightjar]').at(-1).replace(/\s+/g, ' ');
  expect(summary).toContain('passed before the change too');
  expect(summary).toMatch(/Cannot do it\. In an earlier attempt: .*The API has no such field/);
});
