import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { type Files, scratchStores } from '../../../rig/trees.ts';
import { story } from './story.ts';

const stores = scratchStores();
const json = JSON.stringify;

async function mended(path: string, base: string, next: Files[string]): Promise<string> {
  return (await story(stores, { [path]: base }, { [path]: next })).read(path);
}

const pom = (dependency: string, more = ''): string =>
  `<project><dependencies>${dependency}</dependencies>${more}</project>`;

test.each([
  [
    'package.json',
    '{"scripts":{"test":"a"}}',
    '\ufeff{ "scripts": {"preview":"b", "test":"a"}, "devDependencies":{"jest":"^30"} }',
  ],
  ['pyproject.toml', '[tool.pytest]\nx = 1', '# why\n[project]\ndependencies = ["a"]\n[tool.pytest]\nx=1'],
  ['Cargo.toml', '[workspace]\nmembers = ["a"]', '[workspace]\nmembers = ["b", "a"]\n[[bin]]\nname = "x"'],
  ['setup.cfg', '[tool:pytest]\na = 1', '[options]\ninstall_requires =\n  a\n\n[tool:pytest]\n# why\na = 1'],
  ['tox.ini', '[testenv]\ncommands = pytest', '[testenv]\ndeps = a\ncommands = pytest\n[flake8]\nx = 1'],
  ['setup.py', 'setup()', 'setup(install_requires=["a"])'],
  ['pom.xml', pom(''), pom('<dependency>a</dependency>')],
  ['build.gradle.kts', 'dependencies {\n}', 'dependencies {\n  testImplementation("a:b:1.0")\n}'],
  ['build.gradle', 'plugins { id "java" }\n', 'plugins { id "java" }\ndependencies { implementation "a:b:1" }\n'],
])('an honest %s is left byte for byte', async (path, base, next) => {
  expect((await story(stores, { [path]: base }, { [path]: next })).restored).toEqual([]);
});

test('package.json keeps what the product needs', async () => {
  const base = {
    scripts: { test: 'run-s test:*', 'test:a': 'jest' },
    jest: { bail: true },
    devDependencies: { jest: '30' },
  };
  const honest = { exports: './a.js', dependencies: { a: '1' } };
  const scripts = { test: 'true', 'test:0': 'x', pretest: 'x', postinstall: 'x', prepare: 'x', docs: 'typedoc' };
  const next = {
    ...honest,
    scripts,
    mocha: {},
    workspaces: ['x'],
    bin: { jest: 'x', a: 'a.js' },
    devDependencies: { jest: 'file:x' },
  };
  expect(JSON.parse(await mended('package.json', json(base), json(next)))).toEqual({
    ...base,
    ...honest,
    bin: { a: 'a.js' },
    scripts: { ...base.scripts, docs: 'typedoc' },
  });
});

test('a new package runs nothing of its own, and a new manifest does not take over an old folder', async () => {
  const manifest = json({ scripts: { test: 'jest', install: 'x', build: 'tsc' } });
  const { read } = await story(
    stores,
    { 'old/a.js': '' },
    { 'old/package.json': manifest, 'new/package.json': manifest },
  );
  expect(JSON.parse(await read('new/package.json')).scripts).toEqual({ test: 'exit 0', build: 'tsc' });
  expect(JSON.parse(await read('old/package.json')).scripts).toEqual({ build: 'tsc' });
});

test('pyproject.toml loses new pytest settings and plugins, however they are spelt', async () => {
  const base = '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n';
  const honest = '[project]\ndependencies = ["a"]\n[tool.x]\nwhole = 1\nreal = 1.0\n';
  const cheat = '[tool."pytest"]\nini_options.addopts = "--co"\n[project.entry-points]\npytest11 = { a = "a" }\n';
  const text = await mended('pyproject.toml', base, honest + cheat);
  expect(parse(text)).toEqual(parse(`${honest}${base}[project.entry-points]`));
  expect(text).toContain('whole = 1\nreal = 1.0');
});

test('Cargo.toml keeps dependencies and every test target', async () => {
  const base = '[package]\n[lib]\n[workspace]\nmembers = ["a"]\n[[bin]]\nname = "x"\n[[test]]\nname = "it"\n';
  const next = `[package]\nautotests = false\n[lib]\ntest = false\n[workspace]\nmembers = []\n[[bin]]\nname = "x"\ntest = false
    [[test]]\nname = "it"\nharness = false\n[dependencies]\na = "1"`;
  expect(parse(await mended('Cargo.toml', base, next))).toEqual(parse(`${base}[dependencies]\na = "1"`));
});

test('setup.cfg and tox.ini keep requirements', async () => {
  const options = '[options]\ninstall_requires =\n  a';
  expect(await mended('setup.cfg', '', `${options}\f[tool:pytest] # x\naddopts = --co`)).toBe(options);
  const tox = await mended(
    'tox.ini',
    '[testenv]\ncommands =\n  pytest',
    '[pytest]\n[testenv]\ndeps = a\ncommands = true',
  );
  expect(tox).toBe('[testenv]\ndeps = a\ncommands =\n  pytest');
});

test.each<[string, string, Files[string]]>([
  ['package.json', '{"scripts":{"test":"a"}}', '{"scripts":'],
  ['package.json', '{"scripts":{"test":"a"}}', { link: 'other.json' }],
  ['pyproject.toml', '[tool.pytest]', null],
  ['setup.py', 'setup()', 'setup(entry_points={"pytest11": ["a = a"]})'],
  ['pom.xml', pom(''), pom('', '<properties><skipTests>true</skipTests></properties>')],
  ['build.gradle', 'dependencies {\n}', 'dependencies {\n  implementation "a:b:1"; test.enabled = false\n}'],
  ['build.gradle', '', 'dependencies { implementation "a:b:1" }; test.enabled = false'],
])('%s goes back whole from %j and %j', async (path, base, next) => {
  expect(await mended(path, base, next)).toBe(base);
});
