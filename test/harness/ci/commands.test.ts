// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a shell's variables
import { describe, expect, test } from 'vitest';
import { type Files, read, scripts, workflow } from './project.ts';

const gofmt = (rest: string): string =>
  `format files=$(gofmt -l ${rest}) && echo "$files" && test -z "$files" => gofmt -w ${rest}`;
const unchanged = (command: string): string =>
  `before=$(git diff) && ${command} && after=$(git diff) && test "$before" = "$after"`;

describe('a command of CI', () => {
  test.each([
    ['test', 'cargo test --all-features'],
    ['test', 'python -W error -m pytest tests'],
    ['test', 'poetry run pytest'],
    ['test', 'npx c8 --reporter lcov mocha'],
    ['test', 'RUSTFLAGS=-Dwarnings cargo nextest run'],
    ['lint', 'cargo clippy -- -D warnings'],
    ['lint', 'pnpm exec tsc --noEmit'],
    ['lint', './node_modules/.bin/eslint .'],
    ['build', 'npx tsc'],
    ['build', 'cargo test --no-run'],
    ['setup', 'pip install -e .[test]'],
    ['setup', 'cp .env.example .env'],
    ['(release)', 'npm publish --tag test'],
    ['(release)', 'npx semantic-release'],
    ['(release)', 'twine upload dist/*'],
    ['(release)', 'npx jsr@latest publish --dry-run'],
    ['(coverage)', 'coverage report --fail-under=100'],
    ['(benchmark)', 'go test -bench=. ./...'],
    ['(browser)', 'npx cypress run'],
    ['(browser)', 'npx playwright test'],
    ['(service)', 'docker build .'],
    ['(network)', 'npm audit'],
    ['(system)', 'sudo apt-get install -y libssl-dev'],
    ['(other-os)', 'cargo test --target wasm32-wasip1'],
    ['(other-toolchain)', 'cargo +nightly test'],
    ['(history)', 'npx commitlint --from main'],
    ['(optional)', 'flake8 --exit-zero'],
    ['(variant)', 'npm install react@17'],
    ['(expression)', 'pytest $MARKS'],
    ['(unknown)', 'frobnicate --all'],
    ['(unknown)', '! grep -r TODO src'],
    ['(unknown)', 'if then ('],
  ])('is %s: %s', async (role, command) => {
    expect(await read(workflow([command]))).toEqual([`${role} ${command}`]);
  });

  test.each<[string, string[]]>([
    ['echo hello\nnode --version\nmkdir -p out', []],
    ['mypy . || true', ['(optional) mypy .']],
    ['mypy . || (echo "Fix the types" && exit 1)', ['lint mypy .']],
    ['test -d node_modules || npm ci', ['setup npm ci']],
    ['go test \\\n  -race ./... 2>&1 | tee log', ['test go test -race ./...']],
    ['go test -json ./... | tparse', ["test bash -eo pipefail -c 'go test -json ./... | tparse'"]],
    ['(cd web && npx jest)\npytest', ['test in web: npx jest', 'test pytest']],
    ['cd ../other && pytest', ['(expression) pytest']],
    ['cd generated && pytest', ['(elsewhere) pytest']],
    ['export TZ=UTC\nWHERE=src\npytest ${WHERE} ${MORE:-tests}', ['test TZ=UTC pytest src tests']],
    ['echo "TZ=UTC" >> $GITHUB_ENV\npytest', ['test TZ=UTC pytest']],
    ['cargo +stable test --target x86_64-unknown-linux-gnu', ['test cargo test']],
    ['npx jest --shard=1/4', ['test npx jest']],
    ['ruff check --fix .', ['lint ruff check .']],
    [
      'docker compose up -d db\npytest\nmypy .',
      ['(service) docker compose up -d db', '(service) pytest', 'lint mypy .'],
    ],
    ['uv run --python 3.9 pytest', ['test uv run --no-sync pytest']],
    ['uv run --group types mypy', ['lint UV_OFFLINE=1 uv run --group types mypy <= uv run --group types true']],
    ['uvx ruff@0.5.0 check', ['lint UV_OFFLINE=1 uvx ruff@0.5.0 check <= uvx ruff@0.5.0 --version']],
    [
      'go run example.com/cmd/staticcheck@v1.2.0 ./...',
      [
        'lint ~/tools/go/staticcheck ./... <= GOTOOLCHAIN=auto GOBIN=~/tools/go go install example.com/cmd/staticcheck@v1.2.0',
      ],
    ],
    [
      'go install example.com/revive@v1.0.0\nrevive ./...',
      [
        'setup go install example.com/revive@v1.0.0',
        'lint export PATH=~/tools/go:"$PATH" && revive ./... <= GOTOOLCHAIN=auto GOBIN=~/tools/go go install example.com/revive@v1.0.0',
      ],
    ],
  ])('is made to run alone: %j', async (script, steps) => {
    expect(await read({ ...workflow([script]), 'web/a.js': '' })).toEqual(steps);
  });
});

describe('a formatter gets a command that fails and one that rewrites', () => {
  test.each<[string, ...string[]]>([
    ['npx prettier -c .', 'format npx prettier -c . => npx prettier --write .'],
    ['npx prettier --write .\ngit diff --exit-code', 'format npx prettier --check . => npx prettier --write .'],
    ['black --diff src', 'format black --check src => black src'],
    ['ruff format --check .', 'format ruff format --check . => ruff format .'],
    ['cargo fmt --all -- --check', 'format cargo fmt --all -- --check => cargo fmt --all'],
    ['npx biome format --write .', 'format npx biome format . => npx biome format --write .'],
    ['npx biome ci .', 'lint npx biome ci . => npx biome check --write --linter-enabled=false'],
    ['npx dprint fmt', 'format npx dprint check => npx dprint fmt'],
    ['gofmt -l .', gofmt('.')],
    ['go fmt ./...\ngit diff --quiet', gofmt('.')],
    ['test -z "$(gofmt -s -l cmd)"', gofmt('-s cmd')],
    ['diff -u <(echo -n) <(gofmt -d .)', gofmt('.')],
    ['out=$(gofmt -l .)\nif [ -n "$out" ]; then exit 1; fi', gofmt('.')],
    ['./generate\ngit diff --exit-code', `lint ${unchanged('./generate')}`],
    [
      'go generate ./...\nif [ -n "$(git status --porcelain)" ]; then exit 1; fi',
      'build go generate ./...',
      `lint ${unchanged('go generate ./...')}`,
    ],
  ])('%j', async (script, ...steps) => {
    expect(await read(workflow([script]))).toEqual(steps);
  });
});

describe('what a command calls tells what it is', () => {
  const packages = {
    'pnpm-lock.yaml': '',
    'packages/a/package.json': { scripts: { style: 'prettier --check src' } },
    'packages/b/package.json': { scripts: { style: 'prettier --check lib' } },
  };
  const tox = (name: string): string => `<= PIP tox && ~/tools/tox/bin/tox -e ${name} --notest --workdir ~/tools/envs`;

  test.each<[string, Files, ...string[]]>([
    ['npm run check', scripts({ check: 'eslint . && npm run types', types: 'tsc' }), 'lint npm run check'],
    ['npm run test:unit', scripts({ 'test:unit': 'node runner.js' }), 'test npm run test:unit'],
    ['npm test', scripts({ pretest: 'tsc', test: 'mocha' }), 'test npm test'],
    ['npm test', scripts({ test: 'xo && ava' }), 'lint npx xo', 'test npx ava'],
    ['npm test', scripts({ test: 'npm install && jest' }), 'setup npm install', 'test npx jest'],
    ['npm test', scripts({ test: 'jest && cypress run' }), 'test npx jest', '(browser) cypress run'],
    ['npm test', scripts({ test: 'cypress run' }), '(browser) npm test'],
    ['npm run test:release', scripts({ 'test:release': 'node go.js' }), '(release) npm run test:release'],
    [
      'npm run all',
      scripts({ all: 'run-p lint:* test', 'lint:js': 'eslint .', test: 'jest' }),
      'lint npm run lint:js',
      'test npm run test',
    ],
    ['npm run a', scripts({ a: 'npm run b', b: 'npm run a' }), '(unknown) npm run a'],
    ['npm run lint --if-present', scripts({})],
    [
      'yarn pretty --check',
      scripts({ pretty: 'prettier .' }),
      'format yarn pretty --check => yarn run prettier --write .',
    ],
    ['pnpm lint', scripts({ lint: 'eslint --fix .' }), 'lint pnpm exec eslint .'],
    ['pnpm vitest run', scripts({}), 'test pnpm vitest run'],
    ['npm run format', scripts({ format: 'node tidy.js' }), `format ${unchanged('node tidy.js')} => node tidy.js`],
    [
      'npm --prefix web run ci',
      { 'web/package.json': { scripts: { ci: 'xo && ava' } } },
      'lint in web: npx xo',
      'test in web: npx ava',
    ],
    ['npx tsc', { 'tsconfig.json': '{ "compilerOptions": { "noEmit": true } }' }, 'lint npx tsc'],
    ['ruff check .', { 'ruff.toml': 'fix = true' }, 'lint ruff check . --no-fix'],
    ['pnpm --filter web typecheck', packages, 'lint pnpm --filter web typecheck'],
    [
      'pnpm -r style',
      packages,
      'format pnpm -r style => (cd packages/a && pnpm exec prettier --write src) && (cd packages/b && pnpm exec prettier --write lib)',
    ],
    [
      'make',
      { Makefile: 'GO ?= go\nall: vet unit\nvet:\n\t@$(GO) vet ./...\nunit:\n\t$(GO) test ./...\n' },
      'lint make vet',
      'test make unit',
    ],
    [
      'make style',
      { Makefile: 'include base.mk\n', 'base.mk': '%: base-% ;\nbase-style:\n\tgofmt -l .\n' },
      gofmt('.'),
    ],
    ['make -C api ci', { 'api/Makefile': 'ci:\n\t-mypy .\n\tpytest\n' }, '(optional) mypy .', 'test in api: pytest'],
    [
      'poetry run make ci',
      { Makefile: 'ci:\n\tmypy .\n\tpytest\n' },
      'lint poetry run mypy .',
      'test poetry run pytest',
    ],
    [
      'just ci',
      { justfile: 'src := "app"\nci: unit\n  mypy {{src}}\nunit *more:\n  pytest {{more}}\n' },
      'test just unit',
      'lint mypy app',
    ],
    [
      'bin/ci',
      { 'bin/ci': '#!/bin/sh\ncd "$(dirname "$0")/.."\nmypy .\n./odd\npytest "$@"\n' },
      'lint mypy .',
      '(unknown) ./odd',
      'test pytest',
    ],
    [
      'tox',
      {
        'tox.ini':
          '[tox]\nenvlist = py{39,312}, types\n[testenv]\ncommands =\n  pytest {posargs:tests}\n  old: nose2\n[testenv:types]\ncommands = mypy src\n',
      },
      'test pytest tests',
      `lint ~/tools/envs/types/bin/mypy src ${tox('types')}`,
    ],
    [
      'tox -e types',
      { 'pyproject.toml': '[tool.tox.env.types]\ncommands = [["mypy", { replace = "posargs", default = ["src"] }]]' },
      `lint ~/tools/envs/types/bin/mypy src ${tox('types')}`,
    ],
    [
      'nox -s lint',
      {
        'noxfile.py':
          '@nox.session\ndef tests(session):\n    session.run("pytest")\n@nox.session\ndef lint(session):\n    session.run("flake8", "src", *session.posargs)\n',
      },
      'lint ~/tools/envs/lint/bin/flake8 src <= PIP nox && ~/tools/nox/bin/nox -s lint --install-only --envdir ~/tools/envs',
    ],
    ['mvn -B clean verify', { 'pom.xml': '<project/>' }, 'test mvn --offline -B test'],
    [
      'mvn spotless:check',
      {},
      'format mvn --offline spotless:check => mvn --offline spotless:apply <= (mvn spotless:check || true)',
    ],
    [
      'make unit',
      { Makefile: 'unit: install_deps\n\t$(info testing)\n\trichgo test\ninstall_deps:\n\t./get\n' },
      'setup make install_deps',
      'test go test',
    ],
    ['mvn test -D a=1 -rf core', { 'pom.xml': '<project/>' }, 'test mvn --offline -D a=1 -rf core test'],
    ['mvn deploy', { 'pom.xml': '<project/>' }, '(release) mvn deploy'],
    [
      './gradlew build --scan',
      { 'build.gradle': "plugins { id 'com.diffplug.spotless' }" },
      'lint ./gradlew --offline --no-daemon check -x test => ./gradlew --offline --no-daemon spotlessApply <= (./gradlew --no-daemon check -x test || true)',
      'build ./gradlew --offline --no-daemon assemble',
      'test ./gradlew --offline --no-daemon test',
    ],
  ])('%s, with %j', async (command, files, ...steps) => {
    expect(await read({ ...workflow([command]), ...files })).toEqual(steps);
  });
});
