import { expect, test } from 'vitest';
import { exampleTest, guessNotes } from '../../../harness/cli/init/advice.ts';
import { choose } from '../../../harness/cli/init/choose.ts';
import { imageFor } from '../../../harness/cli/init/image.ts';
import { inTurn, planFor } from '../../../harness/cli/init/plan.ts';
import { untried } from '../../../harness/cli/init/trial.ts';
import { projectFiles } from '../../../harness/project/project-files.ts';

/** What `init` makes of these files with no trial. */
async function found(texts: Record<string, string>) {
  const files = projectFiles(Object.keys(texts), async (path) => texts[path]);
  const chosen = await choose(await planFor(files, []), untried('skipped'));
  const { kind } = chosen.projects[0].project;
  const commands = { setup: inTurn(chosen.setup), suite: inTurn(chosen.suite), test: exampleTest(chosen) };
  return { kind, commands, notes: guessNotes(chosen), image: await imageFor(kind, [files]) };
}
const manifest = (test: string, more = {}) => JSON.stringify({ scripts: { test }, ...more });

test.each([
  ['Bun', { 'bun.lock': '', 'package.json': '{}', 'a.test.ts': '' }, 'bun install --frozen-lockfile', 'bun test'],
  [
    'Poetry',
    {
      'pyproject.toml':
        '[tool.poetry]\n[tool.poetry.group.dev]\noptional = true\n[tool.poetry.group.dev.dependencies]\npytest = "*"',
      'tests/test_a.py': '',
    },
    '--with dev',
    'poetry run python -m pytest',
  ],
  ['Maven', { 'pom.xml': '' }, 'mvn -B', '--offline test'],
  ['Gradle', { 'build.gradle': '', gradlew: '' }, './gradlew', '--offline cleanTest test'],
  ['Bundler', { Gemfile: '', 'spec/a_spec.rb': '' }, 'bundle install', 'bundle exec rspec'],
  ['Composer', { 'composer.json': '"phpunit/phpunit"', 'phpunit.xml': '' }, 'composer install', 'vendor/bin/phpunit'],
  ['CMake', { 'CMakeLists.txt': 'enable_testing()' }, 'cmake -S .', 'ctest'],
  [
    'Go',
    { 'README.md': '', 'server/go.mod': '', 'server/a_test.go': '' },
    'cd server && go mod download',
    'cd server && go test ./...',
  ],
])('it knows a project of %s', async (name, files, setup, suite) => {
  const { kind, commands, notes } = await found(files);
  expect([kind.name, notes]).toEqual([name, []]);
  expect(commands).toMatchObject({ setup: expect.stringContaining(setup), suite: expect.stringContaining(suite) });
});

test.each([
  [{ 'package.json': manifest('vitest run') }, 'npm test', 'npm test -- test/slugify.test.js'],
  [{ 'package.json': manifest('mocha test/*.js && eslint .') }, 'npm test', 'npx mocha test/slugify.test.js'],
  [{ 'package.json': manifest('tsc && node --test dist') }, 'npm test', 'npx tsc && node --test test/slugify.test.js'],
  [{ 'package.json': manifest('jest --watch') }, 'npx jest', 'npx jest test/slugify.test.js'],
  [
    { 'package.json': manifest('vitest run', { workspaces: ['a'] }), 'a/package.json': '{}' },
    'npm test',
    'npm test -- test/slugify.test.js',
  ],
  [
    { 'package.json': '{ "workspaces": ["a"] }', 'a/package.json': manifest('jest') },
    'npm test --workspaces --if-present',
    'cd a && npm test -- test/slugify.test.js',
  ],
  [
    { 'pnpm-lock.yaml': '', 'pnpm-workspace.yaml': 'packages: [a]\n', 'a/package.json': manifest('jest') },
    'pnpm -r test',
    'cd a && pnpm test test/slugify.test.js',
  ],
])('with %j the suite ends, and the example runs one file', async (files, suite, test) => {
  expect((await found(files)).commands).toMatchObject({ suite, test });
});

test.each([
  [
    { 'package.json': manifest('jest'), 'server/go.mod': '', 'server/a_test.go': '' },
    'npm test && (cd server && go test ./...)',
  ],
  [
    { 'a/go.mod': '', 'a/a_test.go': '', 'b/Cargo.toml': '' },
    '(cd a && go test ./...) && (cd b && cargo test --offline --workspace)',
  ],
  [{ 'go.mod': '', 'a_test.go': '', 'v2/go.mod': '', 'v2/a_test.go': '' }, 'go test ./... && (cd v2 && go test ./...)'],
  [
    { 'Cargo.toml': '', 'crates/a/Cargo.toml': '', 'examples/b/package.json': manifest('jest') },
    'cargo test --offline --workspace',
  ],
  [{ 'Cargo.toml': '', 'requirements.txt': 'mkdocs', 'tools/go.mod': '' }, 'cargo test --offline --workspace'],
])('with %j the suite has each project that has tests of its own', async (files, suite) => {
  expect((await found(files)).commands.suite).toBe(suite);
});

test('it says what it cannot know', async () => {
  expect((await found({ 'package.json': manifest('jest --watch') })).notes).toEqual([
    expect.stringContaining('never ends'),
  ]);
  expect((await found({ Gemfile: '' })).notes).toEqual([expect.stringContaining('No tests were found')]);
});

test.each([
  [{ '.nvmrc': 'v22.4.1\n' }, 'node:22.4.1'],
  [{ '.nvmrc': 'lts/*\n' }, 'node:24'],
  [{ '.tool-versions': 'python 3.12.1\nnodejs 20.19.0\n' }, 'node:20.19.0'],
  [
    { '.nvmrc': '22', '.devcontainer/devcontainer.json': '{\n  // "image": "old"\n  "image": "example/dev:1"\n}' },
    'example/dev:1',
  ],
])('with %j the image is %s', async (files, image) => {
  expect((await found({ 'package.json': manifest('jest'), ...files })).image).toBe(image);
});
