import { expect, test } from 'vitest';
import { findProject } from '../../../harness/cli/init/find-project.ts';
import { projectFiles } from '../../../harness/cli/init/project-kind.ts';

const found = (files: Record<string, string>) =>
  findProject(projectFiles(Object.keys(files), async (path) => files[path]));
const manifest = (test: string, more = {}) => JSON.stringify({ scripts: { test }, ...more });

test.each([
  ['Bun', { 'bun.lock': '', 'package.json': '{}', 'a.test.ts': '' }, 'bun install --frozen-lockfile', 'bun test'],
  [
    'Poetry',
    {
      'pyproject.toml':
        '[tool.poetry]\n[tool.poetry.group.dev]\noptional = true\n[tool.poetry.group.dev.dependencies]\npytest = "*"',
    },
    '--with dev',
    'poetry run python -m pytest',
  ],
  ['Maven', { 'pom.xml': '' }, 'mvn -B', '--offline test'],
  ['Gradle', { 'build.gradle': '', gradlew: '' }, './gradlew', '--offline cleanTest test'],
  ['Bundler', { Gemfile: '', 'spec/a_spec.rb': '' }, 'bundle install', 'bundle exec rspec'],
  ['Composer', { 'composer.json': '"phpunit/phpunit"', 'phpunit.xml': '' }, 'composer install', 'vendor/bin/phpunit'],
  ['CMake', { 'CMakeLists.txt': 'enable_testing()' }, 'cmake -S .', 'ctest'],
  ['Go', { 'README.md': '', 'server/go.mod': '' }, 'cd server && go mod download', 'cd server && go test ./...'],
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

test('it says what it cannot know', async () => {
  expect((await found({ 'package.json': manifest('jest --watch') })).notes).toEqual([
    expect.stringContaining('never ends'),
  ]);
  expect((await found({ 'a/go.mod': '', 'b/Cargo.toml': '' })).notes).toEqual([
    expect.stringMatching(/Set `suite`.*several projects/),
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
