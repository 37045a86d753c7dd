import { expect, test } from 'vitest';
import { missedSteps } from '../../../harness/ci/missed.ts';
import { readCi } from '../../../harness/ci/read.ts';
import { filesOf, scripts, workflow } from './project.ts';

const project = {
  ...scripts({ check: 'npm run lint && tsc --noEmit', lint: 'eslint .', test: 'jest', build: 'vite build' }),
  'src/a': '',
  'tests/a': '',
  'server/go.mod': '',
};

test.each<[inCi: string, settings: string, covered: boolean]>([
  ['npx eslint .', 'npm run check', true],
  ['npm run check', 'npx eslint . && npx tsc --noEmit', true],
  ['npm run check', 'npm run lint', false],
  ['npm run lint', 'npm test', false],
  ['npm run lint', 'npm run lint || true', false],
  ['npm run build', 'npm test', false],
  ['npx jest --coverage', 'npm test', true],
  ['pytest -v tests', '. ~/venv/bin/activate && python -m pytest', true],
  ['mypy src tests', 'mypy src', false],
  ['mypy src', 'uv run --no-sync mypy .', true],
  ['npx prettier --check src tests', 'npx prettier -c src tests', true],
  ['ruff format --check .', 'ruff check .', false],
  ['npx prettier --check .', 'npx prettier --write .', false],
  ['test -z "$(gofmt -l .)"', 'gofmt -l .', false],
  ['gofmt -l .', 'test -z "$(gofmt -l .)"', true],
  ['cargo test --all-features', 'cargo test --offline --workspace', false],
  ['cargo test --all --features a', 'cargo test --workspace --all-features', true],
  ['RUSTFLAGS=-Dwarnings cargo test', 'cargo test', false],
  ['cargo build --release', 'cargo test', true],
  ['go test -race ./...', 'go test ./...', false],
  ['cd server && go test ./...', 'go test ./...', false],
  ['cd server && go test ./...', '(cd server && go test ./...) && npm test', true],
  ['cd server && go test ./...', "sh -c 'npm test' && sh -c 'cd server && go test ./...'", true],
  ['mvn verify', './mvnw -B --offline test', true],
  ['npm ci && npm test && npm publish', 'npm test', true],
])('CI runs `%s`, and the settings `%s`. Covered: %s', async (inCi, command, covered) => {
  const files = filesOf({ ...project, ...workflow([inCi]) });
  const steps = await readCi(files);
  for (const settings of [{ suite: command }, { suite: 'true', lint: [command] }])
    expect(await missedSteps(steps, settings, files)).toHaveLength(covered ? 0 : 1);
});

test('a hook is covered by its tool, and by pre-commit', async () => {
  const files = filesOf({
    '.pre-commit-config.yaml': { repos: [{ repo: 'a', rev: 'v1.0.0', hooks: [{ id: 'ruff' }] }] },
  });
  const steps = await readCi(files);
  const missed = async (lint: string): Promise<number> => (await missedSteps(steps, { lint: [lint] }, files)).length;
  expect([await missed('ruff check .'), await missed('pre-commit run -a'), await missed('mypy .')]).toEqual([0, 0, 1]);
});
