import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readCi } from '../../../harness/ci/read.ts';
import { choose } from '../../../harness/cli/init/choose.ts';
import { missedBy } from '../../../harness/cli/init/missed-ci.ts';
import { inTurn, planFor } from '../../../harness/cli/init/plan.ts';
import { settingsText, workersFor } from '../../../harness/cli/init/templates.ts';
import { untried } from '../../../harness/cli/init/trial.ts';
import { type Ended, verdictOf } from '../../../harness/cli/init/verdict.ts';
import { projectFiles } from '../../../harness/project/project-files.ts';

const filesOf = (texts: Record<string, string>) => projectFiles(Object.keys(texts), async (path) => texts[path]);
const ci = (...jobs: string[][]) => ({
  '.github/workflows/ci.yml': JSON.stringify({
    on: ['push', 'pull_request'],
    jobs: Object.fromEntries(
      jobs.map((steps, at) => [`job${at}`, { 'runs-on': 'ubuntu-latest', steps: steps.map((run) => ({ run })) }]),
    ),
  }),
});
const npm = (scripts: object) => ({ 'package.json': JSON.stringify({ scripts }), 'package-lock.json': '' });
const go = { 'server/go.mod': '', 'server/a_test.go': '' };
const python = {
  'pyproject.toml': '[project]\nname = "a"\n[dependency-groups]\nstyle = ["ruff==0.9.0"]\ndocs = ["sphinx"]\n',
  'tests/test_a.py': '',
};

const ran = (passed: number, failed: string[] = []): Ended => ({
  status: failed.length > 0 ? 1 : 0,
  output: '',
  failedTests: failed.length > 0 ? failed : undefined,
  report: {
    passed,
    failed: failed.length,
    skipped: 0,
    errors: 0,
    finished: true,
    allNamed: false,
    names: { passed: [], failed, skipped: [] },
  },
});
const fails = (output: string, status = 1): Ended => ({ status, output });

/** `machine` says how a command ends, given what has been installed. By default it passes. */
type Machine = (command: string, installed: string, known?: string[]) => Ended | false | undefined;

async function init(texts: Record<string, string>, machine?: Machine) {
  const files = filesOf(texts);
  const installs: string[] = [];
  const tryOut = async (key, command, known) => {
    const ended = machine?.(command, installs.join('\n'), known) || { status: 0, output: '' };
    if (key === 'setup') installs.push(command);
    return verdictOf(key, ended);
  };
  const chosen = await choose(await planFor(files, await readCi(files), 'main'), machine ? tryOut : untried('skipped'));
  const agents = [{ name: 'a', keys: '{ command: x }', variable: 'X', howToLogIn: '' }];
  const text = settingsText(chosen, { branch: 'main', agents, sandbox: {}, workers: 2 });
  return { chosen, text, settings: parse(text), installs };
}

test.each([
  [
    'the linters and the formatter of CI',
    {
      ...npm({ test: 'vitest run', lint: 'eslint .', types: 'tsc --noEmit' }),
      ...ci(['npm ci', 'npm run lint', 'npm run types', 'npx prettier --check .', 'npm test']),
    },
    {
      setup: 'npm ci',
      suite: 'npm test',
      lint: ['npm run lint', 'npm run types', 'npx prettier --check .'],
      format: 'npx prettier --write .',
    },
  ],
  [
    'a test script of another name',
    { ...npm({ 'test:a': 'jest' }), ...ci(['npm run test:a']) },
    { suite: 'npm run test:a' },
  ],
  ['the same, with no CI', npm({ 'test:unit': 'jest' }), { suite: 'npm run test:unit' }],
  [
    'the flags of a test',
    { 'Cargo.toml': '', ...ci(['cargo test --all-features']) },
    { suite: 'cargo test --all-features' },
  ],
  [
    'the flags of an install',
    { ...npm({ test: 'jest' }), ...ci(['npm ci --legacy-peer-deps', 'npm test']) },
    { setup: 'npm ci --legacy-peer-deps' },
  ],
  [
    'a build, which goes before the tests and never in setup',
    { ...npm({ build: 'tsc', test: 'node --test' }), ...ci(['npm ci', 'npm run build', 'npm test']) },
    { setup: 'npm ci', suite: 'npm run build && npm test' },
  ],
  [
    'a second project, though CI does not name it',
    { ...npm({ test: 'jest' }), ...go, ...ci(['npm test']) },
    { setup: 'npm ci && (cd server && go mod download)', suite: 'npm test && (cd server && go test ./...)' },
  ],
  [
    'one of two build tools',
    { 'pom.xml': '', 'build.gradle': '', ...ci(['./gradlew test'], ['mvn -B test']) },
    { suite: 'mvn --offline -B test' },
  ],
  [
    'the wider of two runs of the same tests',
    { 'go.mod': '', ...ci(['go test -covermode=count ./...'], ['go test -race ./...']) },
    { suite: 'go test -race ./...' },
  ],
  ['a test script less its install', npm({ test: 'npm install && jest' }), { suite: 'npx jest' }],
  ['a test script less its browser', npm({ test: 'jest && cypress run' }), { suite: 'npx jest' }],
  [
    "CI's installs, in the environment of setup and with no copy of the project",
    { ...python, ...ci(['python -m pip install --upgrade pip', 'pip install . ruff', 'ruff check .']) },
    {
      setup: expect.stringMatching(/ pytest && ~\/venv\/bin\/pip install -e \. ruff$/),
      lint: ['. ~/venv/bin/activate && ruff check .'],
    },
  ],
  [
    'a group that only the linter needs',
    { ...python, 'uv.lock': '', ...ci(['uv run --group style ruff check']) },
    {
      setup: expect.stringMatching(/&& uv sync --frozen --inexact --group style$/),
      lint: ['uv run --no-sync ruff check'],
    },
  ],
])('with no trial it takes %s', async (_, files, settings) => {
  expect((await init(files)).settings).toMatchObject(settings);
});

test('a release is listed with its reason, and is run by nothing', async () => {
  const { text, settings } = await init({ ...npm({ test: 'jest' }), ...ci(['npm test'], ['npm publish']) });
  expect(JSON.stringify(settings)).not.toContain('publish');
  expect(text).toMatch(/^# +it releases.*\n# +npm publish$/m);
});

test('tests that fail without a build get it in the suite, and not in setup', async () => {
  const { settings } = await init(
    npm({ build: 'tsc', test: 'node --test' }),
    (command) => command === 'npm test' && fails("Error: Cannot find module '../dist/a.js'"),
  );
  expect(settings).toMatchObject({ setup: 'npm ci', suite: 'npm run build && npm test' });
});

test('a missing linter is installed from the group that has it, once', async () => {
  const { settings, installs } = await init(
    { ...python, 'uv.lock': '', ...ci(['ruff check .', 'ruff format --check .']) },
    (command, installed) =>
      /ruff/.test(command) && !/style/.test(installed) && fails('error: Failed to spawn: `ruff`', 2),
  );
  expect(settings.lint).toHaveLength(2);
  expect(settings.setup).toBe(inTurn(installs));
  expect(installs.slice(1)).toEqual(['uv sync --frozen --inexact --group style']);
});

test('a red lint command is kept, and one that cannot run is left out with its key line', async () => {
  const { settings, chosen, text } = await init(
    { ...npm({ test: 'jest', lint: 'eslint .' }), ...ci(['npm run lint', 'shellcheck a.sh', 'npm test']) },
    (command) =>
      (command === 'npm run lint' && fails('a.js\n  1:1  error  no-undef')) ||
      (/shellcheck/.test(command) && fails('sh: 1: shellcheck: not found', 127)),
  );
  expect(settings.lint).toEqual(['npm run lint']);
  expect(chosen.failing).toMatchObject([{ key: 'lint', line: expect.stringContaining('no-undef') }]);
  expect(text).toMatch(/^# +it lacks shellcheck:\n# +shellcheck a\.sh\n# +\| sh: 1: shellcheck: not found$/m);
});

test.each([
  [true, 'npm ci && (npm run lint || true)', ['npm run lint']],
  [false, 'npm ci', undefined],
])('a linter that downloads is run in setup too, only if that helps: %s', async (helps, setup, lint) => {
  const { settings } = await init(
    { ...npm({ test: 'jest', lint: 'eslint .' }), ...ci(['npm run lint']) },
    (command, installed) =>
      command === 'npm run lint' && !(helps && /lint/.test(installed)) && fails('getaddrinfo EAI_AGAIN example.com'),
  );
  expect([settings.setup, settings.lint]).toEqual([setup, lint]);
});

test.each([
  [true, 'staticcheck ./...'],
  [false, expect.stringContaining('~/tools/go')],
])('a tool is compiled only if the sandbox lacks it: %s', async (isFound, lint) => {
  const { settings } = await init(
    { 'go.mod': '', ...ci(['go install honnef.co/go/tools/cmd/staticcheck@v0.6.1', 'staticcheck ./...']) },
    (command) => !isFound && command.startsWith('staticcheck') && fails('sh: 1: staticcheck: not found', 127),
  );
  expect(settings.lint).toEqual([lint]);
  expect(settings.setup.includes('go install')).toBe(!isFound);
});

test("CI's command gives way to the usual one if it runs no test", async () => {
  const { settings, chosen } = await init(
    { ...npm({ test: 'jest', 'test:a': 'mocha' }), ...ci(['npm run test:a']) },
    (command) => /test/.test(command) && ran(command === 'npm test' ? 3 : 0),
  );
  expect(settings.suite).toBe('npm test');
  expect(chosen.leftOut).toMatchObject([{ text: 'npm run test:a', why: 'it runs no test' }]);
});

test.each([
  ['a few of many', 50, true, ['online'], 0],
  ['too many', 5, true, undefined, 1],
  ['a few that cannot be excused', 50, false, undefined, 1],
])(
  'failing tests are excused only if they are few, and the suite then passes: %s',
  async (_, passed, works, known, red) => {
    const { settings, chosen } = await init(
      npm({ test: 'jest' }),
      (command, _installed, excused) => command === 'npm test' && !(works && excused) && ran(passed, ['online']),
    );
    expect([settings.suite, settings.known_failures, chosen.failing.length]).toEqual(['npm test', known, red]);
  },
);

test('a runner that does not name its failures is made to, and a flaky test is excused too', async () => {
  const unnamed = { ...ran(50, ['a']), failedTests: undefined, output: '==== 1 failed, 50 passed in 1s ====' };
  const { settings } = await init(python, (command, _installed, known = []) => {
    if (!command.includes('-m pytest')) return false;
    if (!command.includes('-rfE')) return unnamed;
    return known.length < 2 && ran(50, [known.length > 0 ? 'flaky' : 'a']);
  });
  expect(settings).toMatchObject({ suite: expect.stringContaining('-rfE'), known_failures: ['a', 'flaky'] });
});

test('tests that fail by themselves are run once, and not again in other ways', async () => {
  let runs = 0;
  const files = { ...npm({ build: 'tsc', test: 'jest', 'test:unit': 'jest' }), ...ci(['npm run test']) };
  await init(files, (command) => /test/.test(command) && ++runs > 0 && ran(1, ['a']));
  expect(runs).toBe(1);
});

test('an install that fails is told as the cause', async () => {
  const { chosen } = await init(
    { 'go.mod': '', ...ci(['go run example.com/lint/cmd/staticcheck@v1.0.0 ./...']) },
    (command) =>
      (/go install/.test(command) && fails('go: example.com/lint requires go >= 9.0')) ||
      (/staticcheck/.test(command) && fails('sh: 1: /home/tools/go/staticcheck: not found', 127)),
  );
  expect(chosen.leftOut).toMatchObject([{ why: expect.stringMatching(/install fails.*toolchain/) }]);
});

test.each([
  [0, 'npm run format'],
  [1, undefined],
])('a format script that CI does not run is taken only if it rewrites nothing: %i', async (rewrote, format) => {
  const files = { ...npm({ test: 'jest', format: 'tool format' }), ...ci(['npm test']) };
  const { settings } = await init(files, (command) => /format/.test(command) && { status: 0, output: '', rewrote });
  expect(settings.format).toBe(format);
});

test('what CI installs or runs twice is written once', async () => {
  const tox = '[testenv:a]\ncommands = flake8 .\n[testenv:b]\ncommands = mypy\n[testenv:c]\ncommands = pylint a\n';
  const first = [
    'pip install -e .',
    'pip install coveralls',
    'pip install flake8',
    'flake8 .',
    'python -m unittest t.py',
  ];
  const { settings } = await init(
    { ...python, 't.py': '', 'tox.ini': tox, ...ci(first, ['pip install tox', 'tox -e a,b,c', 'pytest t.py']) },
    (command) => command.endsWith(' t.py') && ran(7),
  );
  expect(settings.suite.match(/t\.py/g)).toHaveLength(1);
  expect(settings.lint).toEqual([
    '. ~/venv/bin/activate && flake8 .',
    '~/tools/envs/b/bin/mypy',
    '~/tools/envs/c/bin/pylint a',
  ]);
  expect(settings.setup.split(' && ').slice(2)).toEqual([
    '~/venv/bin/pip install coverage flake8',
    'python3 -m venv ~/tools/tox',
    '~/tools/tox/bin/pip install -q tox',
    '~/tools/tox/bin/tox -e b --notest --workdir ~/tools/envs',
    '~/tools/tox/bin/tox -e c --notest --workdir ~/tools/envs',
  ]);
});

test('a second project that cannot be set up is left out, but the main one never is', async () => {
  const files = { ...npm({ test: 'jest' }), ...go };
  const noGo = await init(files, (command) => /\bgo /.test(command) && fails('sh: 1: go: not found', 127));
  expect(noGo.settings).toMatchObject({ setup: 'npm ci', suite: 'npm test' });
  expect(noGo.text).toMatch(/fails: it lacks go:\n# +the Go project in server\//);

  const noNpm = await init(files, (command) => /npm /.test(command) && fails('sh: 1: npm: not found', 127));
  expect(noNpm.settings.suite).toBe('npm test && (cd server && go test ./...)');
  expect(noNpm.chosen).toMatchObject({ failing: [{ key: 'setup', text: 'npm ci' }], untried: [{ text: 'npm test' }] });
});

test.each([
  ['lint', fails('error: no such command: `machete`', 101), 'unfit', 'it lacks machete'],
  ['lint', fails('make: golangci-lint: No such file or directory', 2), 'unfit', 'it lacks golangci-lint'],
  ['lint', fails('/usr/bin/python3: No module named mypy'), 'unfit', 'it lacks mypy'],
  ['lint', fails('Killed', 137), 'unfit', 'it exits with 137'],
  [
    'lint',
    fails("a.ts(1,1): error TS2322: Type 'string' is not assignable to type 'number'.", 2),
    'red',
    'it exits with 2',
  ],
  [
    'suite',
    fails('The cypress npm package is installed, but the Cypress binary is missing.'),
    'unfit',
    'it needs a browser',
  ],
  ['suite', { ...ran(9, ['a']), output: 'getaddrinfo ENOTFOUND example.com' }, 'red', '1 of its 10 tests fail'],
  ['format', { status: 0, output: '', rewrote: 40 }, 'unfit', 'it rewrites 40 files that are committed'],
] as const)('%s that ends as %j is %s', (key, ended, kind, why) => {
  expect(verdictOf(key, ended)).toMatchObject({ kind, why });
});

test('a linter whose version in CI cannot be had judges the changed lines, if the one at hand is red on the target', async () => {
  const pinned = 'go install github.com/golangci/golangci-lint/cmd/golangci-lint@v1.53.0';
  const { settings } = await init({ 'go.mod': '', ...ci([pinned, 'golangci-lint run --timeout=5m']) }, (command) => {
    if (command.includes('go install')) return fails('go: not found: unknown revision');
    if (command.startsWith('~/tools')) return fails('sh: 1: /home/tools/go/golangci-lint: not found', 127);
    return command === 'golangci-lint run --timeout=5m' && fails('a.go:1:1: QF1008: could remove it (staticcheck)');
  });

  expect(settings.lint).toEqual(['golangci-lint run --new-from-rev=origin/main --timeout=5m']);
  expect(settings.setup).not.toContain('go install');
});

test('the lines given for missed steps cover them, and a comment leaves one out', async () => {
  const files = filesOf({
    ...npm({ test: 'jest', lint: 'eslint .' }),
    ...go,
    ...ci(['npm ci', 'npm run lint', 'npm test'], ['cd server && go test -race ./...']),
  });
  const settings = { setup: 'npm ci', suite: 'npm test' };
  const { instead } = await missedBy(settings, '', files);
  expect(instead).toEqual({
    setup: 'npm ci && (cd server && go mod download)',
    suite: 'npm test && (cd server && go test -race ./...)',
    lint: ['npm run lint'],
  });
  expect(await missedBy({ ...settings, ...instead }, '', files)).toBeUndefined();
  expect((await missedBy(settings, '#  npm run lint\n', files)).instead.lint).toBeUndefined();
});

test('a linter that a later install turns red is named', async () => {
  const { chosen } = await init(
    { ...python, ...ci(['pip install flake8', 'flake8 .'], ['pip install mypy', 'mypy a']) },
    (command, installed) => /flake8 \./.test(command) && /mypy/.test(installed) && fails('./b.py:1:1: F401'),
  );
  expect(chosen.failing).toMatchObject([{ key: 'lint', text: expect.stringContaining('flake8 .') }]);
});

test.each([
  [1, 1, 1],
  [2, 24, 2],
  [8, 7.7, 2],
  [32, 128, 4],
])('%i cores and %d GB get %i workers', (cores, gigabytes, workers) => {
  expect(workersFor({ cores, bytes: gigabytes * 2 ** 30 })).toBe(workers);
});
