// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are GitHub's expressions
import { describe, expect, test } from 'vitest';
import { readCi } from '../../../harness/ci/read.ts';
import { type Files, filesOf, read, scripts, workflow, workflowFile } from './project.ts';

type Row = [name: string, files: Files, ...steps: string[]];
const reads = async (...[, files, ...steps]: Row): Promise<void> => expect(await read(files)).toEqual(steps);
const matrix = (rows: unknown): object => ({ strategy: { matrix: rows } });
const golangci = (path: string): string =>
  `lint ~/tools/go/golangci-lint run <= GOTOOLCHAIN=auto GOBIN=~/tools/go go install github.com/golangci/golangci-lint${path}`;

describe('a workflow', () => {
  test.each<[unknown, boolean]>([
    ['push', true],
    [['schedule', 'pull_request'], true],
    [{ push: { branches: ['main'], tags: ['v*'] } }, true],
    [{ push: { tags: ['v*'] } }, false],
    [{ push: { branches: ['release/*'] } }, false],
    [{ release: null, workflow_dispatch: null }, false],
  ])('on %j is a gate: %s', async (on, gates) => {
    expect(await read(workflow(['pytest'], {}, { on }))).toEqual(gates ? ['test pytest'] : []);
  });

  test.each<[string, boolean]>([
    ["runner.os == 'linux'", true],
    ["${{ runner.os != 'Linux' }}", false],
    ['failure()', false],
    ['!cancelled() && (success() || failure())', true],
    ["github.event_name != 'pull_request'", true],
    ["github.event_name == 'schedule'", false],
    ["startsWith(github.ref, 'refs/tags/')", false],
    ["needs.changes.outputs.code == 'true'", true],
    ["needs.changes.outputs.code == 'true' && matrix.coverage", false],
    ["contains(github.event.pull_request.labels.*.name, 'slow')", false],
    ['contains(fromJSON(\'["Linux"]\'), runner.os)', true],
  ])('runs a step if %s: %s', async (condition, runs) => {
    const files = workflow([{ run: 'pytest', if: condition }], {}, { on: ['push', 'pull_request'] });
    expect(await read(files)).toEqual([runs ? 'test pytest' : '(conditional) pytest']);
  });

  test.each<Row>([
    ['for Forgejo', { '.forgejo/workflows/a.yaml': workflow(['pytest'])[workflowFile] }, 'test pytest'],
    [
      'with folders',
      {
        ...workflow(['go vet', { run: 'jest', 'working-directory': './web/' }], {
          defaults: { run: { 'working-directory': 'api' } },
        }),
        'api/a': '',
        'web/a': '',
      },
      'lint in api: go vet',
      'test in web: jest',
    ],
    [
      'with variables, of which some are for CI alone',
      workflow(
        [{ run: 'cargo test $FLAGS', env: { TZ: 'UTC' } }],
        { env: { FLAGS: '--all-features' } },
        { env: { RUSTFLAGS: '-D warnings', CARGO_TERM_COLOR: 'always' } },
      ),
      "test RUSTFLAGS='-D warnings' TZ=UTC cargo test --all-features",
    ],
    [
      'with a matrix of systems and versions',
      workflow(
        [
          'mypy --python-version ${{ matrix.python }}',
          { run: 'pytest', if: "matrix.python == '3.12'" },
          { run: 'nose2', if: "matrix.os == 'windows-latest'" },
        ],
        {
          'runs-on': '${{ matrix.os }}',
          ...matrix({ os: ['windows-latest', 'ubuntu-latest'], python: ['3.10', '3.12'] }),
        },
      ),
      'lint mypy --python-version 3.10',
      'test pytest',
      '(conditional) nose2',
    ],
    [
      'with a job for each version',
      {
        [workflowFile]: JSON.stringify({
          on: 'push',
          jobs: Object.fromEntries(
            ['3.10', '3.12'].map((python) => [
              `on-${python}`,
              { ...matrix({ python: [python] }), steps: [{ run: 'mypy --python-version ${{ matrix.python }}' }] },
            ]),
          ),
        }),
      },
      'lint mypy --python-version 3.10',
    ],
    [
      'with a matrix of tasks',
      workflow(
        ["go ${{ matrix.task }} ${{ matrix.flag || './...' }}"],
        matrix({
          task: ['vet', 'test', 'run'],
          exclude: [{ task: 'run' }],
          include: [{ task: 'test', flag: '-race' }, { task: 'build' }],
        }),
      ),
      'lint go vet ./...',
      'test go test -race',
      'build go build ./...',
    ],
    [
      'with a computed matrix',
      workflow(['pytest ${{ matrix.path }}'], matrix('${{ fromJSON(needs.a.outputs.b) }}')),
      '(expression) pytest …',
    ],
    [
      'on Windows',
      workflow(['npm ci', 'jest', 'eslint .'], { 'runs-on': 'windows-latest' }),
      '(other-os) jest',
      'lint eslint .',
    ],
    [
      'on nightly',
      workflow([{ uses: 'dtolnay/rust-toolchain@nightly' }, 'cargo test']),
      '(other-toolchain) cargo test',
    ],
    [
      'that may fail',
      workflow([
        { run: 'mypy .', 'continue-on-error': 'True' },
        { run: 'pytest', 'continue-on-error': 'False' },
      ]),
      '(optional) mypy .',
      'test pytest',
    ],
    [
      'with a database',
      workflow(['pytest', 'mypy .'], { services: { db: { image: 'postgres' } } }),
      '(service) pytest',
      'lint mypy .',
    ],
    [
      'with secrets',
      workflow([
        { run: 'pytest live', env: { KEY: '${{ secrets.KEY }}' } },
        { run: 'pytest', env: { CODECOV_TOKEN: '${{ secrets.A }}' } },
      ]),
      '(secret) pytest live',
      'test pytest',
    ],
    [
      'that checks out another project',
      workflow([{ uses: 'actions/checkout@v4', with: { repository: 'a/b' } }, 'pytest']),
      '(elsewhere) pytest',
    ],
    [
      'that checks out into a folder',
      workflow([
        { uses: 'actions/checkout@v4', with: { path: 'own' } },
        { run: 'pytest', 'working-directory': 'own' },
      ]),
      'test pytest',
    ],
    ['in another language', workflow([{ run: 'print(1)', shell: 'python' }]), '(unknown) print(1)'],
    [
      'with a local action',
      {
        ...workflow([{ uses: './.github/actions/check', with: { path: 'src' } }]),
        '.github/actions/check/action.yml': {
          inputs: { flags: { default: '--strict' } },
          runs: { steps: [{ run: 'mypy ${{ inputs.flags }} ${{ inputs.path }}', shell: 'bash' }] },
        },
      },
      'lint mypy --strict src',
    ],
    [
      'with a local workflow',
      {
        [workflowFile]: { on: 'push', jobs: { a: { uses: './.github/workflows/b.yml', with: { path: 'src' } } } },
        '.github/workflows/b.yml': {
          on: 'workflow_call',
          jobs: { b: { steps: [{ run: 'mypy ${{ inputs.path }}' }] } },
        },
      },
      'lint mypy src',
    ],
    [
      'with actions',
      workflow([
        { uses: 'actions/setup-python@v5' },
        { uses: 'astral-sh/ruff-action@v3', with: { version: '0.6.1' } },
        { uses: 'actions-rs/cargo@v1', with: { command: 'test', args: '--all-features' } },
        { uses: 'cypress-io/github-action@v6' },
        { uses: 'codecov/codecov-action@v5' },
        { uses: 'example/odd@v1' },
      ]),
      'lint ~/tools/ruff/bin/ruff check . <= PIP ruff==0.6.1',
      'test cargo test --all-features',
      '(browser) cypress-io/github-action',
      '(release) codecov/codecov-action',
      '(unknown) example/odd',
    ],
    [
      'with golangci-lint, pinned',
      workflow([{ uses: 'golangci/golangci-lint-action@v8', with: { version: 'v2.1' } }]),
      golangci('/v2/cmd/golangci-lint@v2.1'),
    ],
    [
      'with golangci-lint and its older settings',
      { ...workflow([{ uses: 'golangci/golangci-lint-action@v6' }]), '.golangci.yml': 'linters: {}' },
      golangci('/cmd/golangci-lint@v1'),
    ],
  ])('%s', reads);

  test('says where each step is from', async () => {
    expect(await readCi(filesOf(workflow(['ruff check .'])))).toEqual([
      {
        source: `${workflowFile}, all`,
        folder: '',
        text: 'ruff check .',
        role: 'lint',
        command: 'ruff check .',
        tool: 'ruff check',
      },
    ]);
  });
});

describe("GitLab's pipeline", () => {
  const job = (more: object): Files => ({ '.gitlab-ci.yml': { unit: { script: 'pytest', ...more } } });

  test.each<Row>([
    [
      'with defaults, extends, anchors and references',
      {
        'api/a': '',
        '.gitlab-ci.yml': `
variables: { TZ: UTC }
default: { before_script: [cd api] }
.base: &base { variables: { MODE: fast } }
.types: { script: [mypy .] }
unit: { extends: .base, script: [pytest] }
types:
  <<: *base
  before_script: []
  script:
    - !reference [.types, script]
`,
      },
      'test in api: TZ=UTC MODE=fast pytest',
      'lint TZ=UTC MODE=fast mypy .',
    ],
    [
      'with includes',
      {
        '.gitlab-ci.yml': { include: ['/ci/*.yml', { template: 'Sast.yml' }] },
        'ci/a.yml': { include: '.gitlab-ci.yml', unit: { script: 'pytest' } },
      },
      '(unreadable) Sast.yml',
      'test pytest',
    ],
    ['with a manual job', job({ when: 'manual' }), '(conditional) pytest'],
    ['with a job for tags', job({ only: ['tags'] }), '(conditional) pytest'],
    ['with a rule for tags', job({ rules: [{ if: '$CI_COMMIT_TAG' }] }), '(conditional) pytest'],
    ['with a rule for a pattern of tags', job({ rules: [{ if: '$CI_COMMIT_TAG =~ /^v/' }] }), '(conditional) pytest'],
    [
      'with a rule for merge requests',
      job({ rules: [{ if: '$SKIP', when: 'never' }, { if: '$CI_PIPELINE_SOURCE == "merge_request_event"' }] }),
      'test pytest',
    ],
    ['with a job that may fail', job({ allow_failure: true }), '(optional) pytest'],
    ['with a service', job({ services: ['postgres'] }), '(service) pytest'],
    ['with a deployment', job({ script: './ship', environment: 'live' }), '(release) ./ship'],
  ])('%s', reads);
});

describe('hooks', () => {
  const preCommit = (rev: string, hooks: object[], top: object = {}): Files => ({
    '.pre-commit-config.yaml': { repos: [{ repo: rev ? 'https://example.com/a' : 'local', rev, hooks }], ...top },
  });
  const staged = (glob: string, command: string): Files => ({
    '.husky/pre-commit': 'npx lint-staged\n',
    'package.json': { 'lint-staged': { [glob]: command } },
  });
  const over = (files: string, command: string): string => `FILES ${files} | xargs -0r ${command}`;

  test.each<Row>([
    ['of husky', { '.husky/pre-push': '. "$(dirname "$0")/_/husky.sh"\ntsc --noEmit\n' }, 'lint npx tsc --noEmit'],
    [
      'of lint-staged',
      staged('*.{js,ts}', 'prettier --write'),
      `format ${over("'*.js' '*.ts'", 'npx prettier --check')} => ${over("'*.js' '*.ts'", 'npx prettier --write')}`,
    ],
    [
      'that repeat a check of CI',
      { ...staged('*.js', 'eslint --fix'), ...workflow(['npx eslint .']) },
      'lint npx eslint .',
    ],
    [
      'that a script of CI covers',
      {
        '.husky/pre-commit': 'prettier -w .',
        ...scripts({ lint: 'eslint . && prettier -c .' }),
        ...workflow(['npm run lint']),
      },
      'lint npm run lint => npx prettier --write .',
    ],
    [
      'whose settings are a program',
      { '.husky/pre-commit': 'npx lint-staged', 'lint-staged.config.js': '' },
      '(unknown) npx lint-staged',
    ],
    [
      'of lefthook',
      {
        'api/a': '',
        'lefthook.yml': {
          'pre-commit': { commands: { a: { glob: '*.py', run: 'flake8 {staged_files}' } } },
          'pre-push': { jobs: [{ root: 'api/', run: 'go vet' }] },
          'commit-msg': { jobs: [{ run: 'odd' }] },
        },
      },
      `lint ${over("'*.py'", 'flake8')}`,
      'lint in api: go vet',
    ],
    [
      'of pre-commit, with their versions, arguments and exclusions',
      preCommit(
        '7.1.0',
        [
          {
            id: 'flake8',
            args: ['--select=E,F'],
            exclude: '(?x)^(\n old/ | # why\n gen/ )',
            additional_dependencies: ['flake8-bugbear'],
          },
        ],
        { exclude: '^docs/' },
      ),
      `lint ${over("'*.py' | grep -zvPe '^docs/' | grep -zvPe '^(old/|gen/)'", '~/tools/flake8/bin/flake8 --select=E,F')} <= PIP flake8==7.1.0 flake8-bugbear`,
    ],
    [
      'of pre-commit, frozen',
      {
        '.pre-commit-config.yaml':
          'repos:\n- repo: a\n  rev: 0a1b2c  # frozen: v0.6.1\n  hooks: [{ id: ruff, args: [--fix] }]\n',
      },
      `lint ${over("'*.py' '*.pyi'", '~/tools/ruff/bin/ruff check --force-exclude')} <= PIP ruff==0.6.1`,
    ],
    [
      'of pre-commit, that cannot be had',
      preCommit('0a1b2c', [{ id: 'ruff' }, { id: 'odd' }, { id: 'mypy', stages: ['manual'] }]),
      '(hook) pre-commit run ruff',
      '(hook) pre-commit run odd',
    ],
    [
      'of pre-commit, local',
      preCommit('', [{ id: 'types', entry: 'mypy src', language: 'system', pass_filenames: false }]),
      'lint mypy src',
    ],
    [
      'of pre-commit, run by CI',
      { ...workflow([{ uses: 'pre-commit/action@v3', env: { TZ: 'UTC' } }]), ...preCommit('v1.0', [{ id: 'go-vet' }]) },
      'lint TZ=UTC go vet ./...',
    ],
    [
      'or, with no CI, the usual scripts',
      scripts({ lint: 'eslint .', format: 'prettier -w .', start: 'node .' }),
      'lint npm run lint',
      'format npx prettier --check . => npx prettier --write .',
    ],
    ['but not a script that CI leaves alone', { ...scripts({ lint: 'eslint .' }), ...workflow(['jest']) }, 'test jest'],
  ])('%s', reads);
});

describe('a file that is odd', () => {
  const refused = `(unreadable) ${workflowFile}`;
  const levels = (count: number, line: (n: number) => string): string[] =>
    Array.from({ length: count }, (_, n) => line(n));

  test.each<Row>([
    ['is broken', { [workflowFile]: 'on: [push\njobs: {' }, refused],
    ['is huge', { [workflowFile]: '#'.repeat(600_000) }, refused],
    [
      'calls one that is broken',
      { ...workflow(['tox', 'mypy .']), 'tox.toml': '[' },
      '(unreadable) tox',
      'lint mypy .',
    ],
    ['calls a large program', { ...workflow(['node lint.js']), 'lint.js': ' '.repeat(600_000) }, 'lint node lint.js'],
    [
      'has values of the wrong shape',
      { [workflowFile]: { on: 'push', jobs: { a: 1, b: { steps: [null, 2, { run: [] }], strategy: [] } } } },
    ],
    [
      'swells through aliases',
      { [workflowFile]: ['a0: &a0 [x]', ...levels(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)].join('\n') },
      refused,
    ],
    [
      'calls itself',
      { ...workflow([{ uses: './a' }]), 'a/action.yml': { runs: { steps: [{ uses: './a' }] } } },
      refused,
    ],
    ['extends itself', { '.gitlab-ci.yml': { a: { extends: 'a', script: 'pytest' } } }, '(unreadable) .gitlab-ci.yml'],
    [
      'has scripts that double',
      {
        ...workflow(['npm run 0']),
        ...scripts(Object.fromEntries(levels(25, (n) => `npm run ${n + 1}; npm run ${n + 1}`).entries())),
      },
      '(unreadable) npm run 0',
    ],
    [
      'has variables that double',
      workflow([['A=a', ...levels(60, () => 'A=$A$A'), 'pytest $A'].join('\n')]),
      '(expression) pytest $A',
    ],
    [
      'has a Makefile whose variables double',
      { ...workflow(['make']), Makefile: `A = ${'$(A) '.repeat(9)}\nall:\n\tpytest $(A)` },
      '(unreadable) make',
    ],
    [
      'has a byte order mark and CRLF',
      {
        [workflowFile]: '\ufeffon: push\r\njobs:\r\n  a:\r\n    steps:\r\n    - run: |\r\n        make\r\n',
        Makefile: 'a:\r\n\tpytest\r\n',
      },
      'test make',
    ],
    [
      'has shell in a value',
      workflow([{ run: 'pytest', env: { A: "x'; touch y", 'B;C': 'd' } }]),
      String.raw`test A='x'\''; touch y' pytest`,
    ],
    ['has escapes for a terminal', workflow(['pytest "\u001b[2Ja"']), '(unknown) pytest "a"'],
  ])('%s', reads);
});
