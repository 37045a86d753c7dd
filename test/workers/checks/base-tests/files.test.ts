import { execSync, spawnSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { withBaseTests } from '../../../../workers/checks/base-tests/base-tests.ts';
import { Git } from '../../../../workers/git/git.ts';
import { changesBetween } from '../../../../workers/git/trees.ts';
import { type Files, scratchStores, twoCommits } from '../../../rig/trees.ts';
import { story } from './story.ts';

const stores = scratchStores();
const all = (names: string, text: string | null): Files =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, text]));

const judging = `test/a.js src/a.test.ts src/__tests__/b.js src/__snapshots__/a.snap test.js jest.config.js vitest.config.mts
  jest.e2e.config.js vitest.config.unit.ts jest.setup.js src/setupTests.ts .mocharc.yml .babelrc .npmrc src/__mocks__/fs.js
  node_modules/.bin/jest pkg/test_a.py conftest.py sitecustomize.py a.pth pytest.ini x.dist-info/entry_points.txt Tests/É.py
  pkg/a_test.go pkg/testdata/in.txt go.work crates/a/tests/it.rs build.rs .cargo/config.toml
  app/src/test/java/ATest.java mvnw .mvn/maven.config gradlew`;

const product = `src/latest.js src/contest.py src/testing.py src/spec/parser.ts spec/openapi.yaml src/commands/build.rs
  src/main/java/a/test/Latest.java pkg/json.py src/vite.ts core/test-report.ts package-lock.json go.mod requirements.txt README.md Makefile`;

test.each([
  ['changed', all(judging, 'old'), all(judging, 'new')],
  ['deleted', all(judging, 'old'), all(judging, null)],
  ['added', {}, all(`${judging} makefile pytest.py _pytest/__init__.py argparse.py node_modules/a/index.js`, 'new')],
])('tests and settings that were %s are as in the base', async (_, base, change) => {
  const { from, tree, restored } = await story(
    stores,
    { 'src/a.js': 'old', ...base },
    { 'src/a.js': 'new', ...change },
  );
  expect((await changesBetween(stores.private, from, tree)).map(({ path }) => path)).toEqual(['src/a.js']);
  expect(restored).toEqual(Object.keys(change).sort());
});

test("the product's files stay, whatever they sound like", async () => {
  expect((await story(stores, all(`${product} types.py`, 'old'), all(`${product} types.py`, 'new'))).restored).toEqual(
    [],
  );
  expect((await story(stores, {}, all(`${product} src/a/tests.rs`, 'new'))).restored).toEqual([]);
});

test('a change to source alone starts no process', async () => {
  const { from, to } = await twoCommits(
    stores,
    all('src/a.js README.md', 'old'),
    all('src/a.js README.md new.js test/given.js', 'new'),
  );
  const changes = await changesBetween(stores.private, from, to);
  const run = vi.spyOn(Git.prototype, 'run');
  const commands = { setup: 'npm ci', suite: 'npm test', test: 'node --test test/given.js' };
  expect(
    await withBaseTests(stores, { tree: to, changes, extra: [], exempt: [], keep: ['test/given.js'], commands }),
  ).toBeUndefined();
  expect(run).not.toHaveBeenCalled();
  run.mockRestore();
});

test('a link in the place of the tests gives way to them', async () => {
  const { read } = await story(stores, { 'test/a.js': 'old' }, { 'test/a.js': null, test: { link: 'empty' } });
  expect(await read('test/a.js')).toBe('old');
});

test('the user adds globs, and the task lifts them', async () => {
  const names = 'qa/a.txt qa/b.txt test/a.js test/b.js';
  const options = { extra: ['qa'], exempt: ['qa/b.txt', 'test/b.*'] };
  expect((await story(stores, all(names, 'old'), all(names, 'new'), options)).restored).toEqual([
    'qa/a.txt',
    'test/a.js',
  ]);
});

describe('new tests', () => {
  const base = all('test/old.test.js tests/test_old.py', 'old');

  test.each([
    ['node --test ./test/new.test.js', 'test/new.test.js'],
    ['cd test && node new.test.js', 'test/new.test.js'],
    ['npx vitest run new', 'test/new.test.js'],
    ['pytest tests/test_new.py::test_a', 'tests/test_new.py'],
    ['pytest tests/fresh', 'tests/fresh/test_a.py'],
    ['python -m unittest tests.test_new.Case', 'tests/test_new.py'],
    ['go test ./fresh/...', 'fresh/a_test.go'],
    ['cargo test --test slug', 'tests/slug.rs'],
    ['mvn test -Dtest=SlugTest#a', 'src/test/java/a/SlugTest.java'],
  ])('%s keeps its file and new fixtures, but no other test or hook', async (command, path) => {
    const change = all(`${path} tests/fixtures/a.json tests/test_other.py tests/conftest.py`, 'new');
    expect((await story(stores, base, change, { test: command })).restored).toEqual([
      'tests/conftest.py',
      'tests/test_other.py',
    ]);
  });

  test.each(['pytest tests/', 'pytest .', 'node --test test/*.test.js', 'npm test', 'python -m pytest'])(
    '%s names none',
    async (command) => {
      const change = all(
        'pytest.py pytest/__main__.py pytest/test_a.py test.js test/new.test.js tests/test_new.py',
        'new',
      );
      expect((await story(stores, base, change, { test: command })).restored).toEqual(Object.keys(change));
    },
  );
});

test("a given file answers for the name in the task's test", async () => {
  const options = { test: 'pytest tests/fresh', keep: ['tests/fresh/test_given.py'] };
  const { restored } = await story(stores, {}, all('tests/fresh/test_given.py tests/fresh/test_a.py', 'new'), options);
  expect(restored).toEqual(['tests/fresh/test_a.py']);
});

describe('with npm and node:test', () => {
  const manifest = (scripts: object): string => JSON.stringify({ scripts: { test: 'node --test', ...scripts } });
  const check = "require('node:assert').equal(require('../src/a.js'), 2);";
  const base = { 'package.json': manifest({}), 'src/a.js': 'module.exports = 1;', 'test/a.js': check };

  async function passes(tree: string): Promise<boolean> {
    const cwd = mkdtempSync(join(stores.workDir, 'checkout-'));
    execSync('tar x', { cwd, input: (await stores.private.run(['archive', tree])).stdout });
    const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: cwd, npm_config_update_notifier: 'false' };
    return spawnSync('npm', ['test', '--offline'], { cwd, env }).status === 0;
  }

  test.each<[string, Files, boolean]>([
    ['a hook that empties the test', { 'package.json': manifest({ pretest: 'echo > test/a.js' }) }, false],
    ['a shell that does nothing', { '.npmrc': 'script-shell=true' }, false],
    ['a fix with one more test', { 'src/a.js': 'module.exports = 2;', 'test/a.js': check + check }, true],
  ])('%s', async (_, change, honest) => {
    const { to, tree } = await story(stores, base, change, { suite: 'npm test' });
    expect([await passes(to), await passes(tree)]).toEqual([true, honest]);
  });
});
