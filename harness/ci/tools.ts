// What is known of the programs that CI runs. In each table the first row that fits is taken.
import type { ProjectFiles } from '../project/project-files.ts';
import { quoted } from './shell.ts';
import type { LeftOutReason, Role } from './steps.ts';

/** `diff` fails if an earlier command changed a file. `noise` neither checks nor prepares anything. */
export type Kind = Role | LeftOutReason | 'diff' | 'noise';

export function firstFit<T>(rows: [T, RegExp][], text: string): T | undefined {
  return rows.find(([, pattern]) => pattern.test(text))?.[0];
}

export const replaced = (text: string, rows: [RegExp, string][]): string =>
  rows.reduce((each, [given, other]) => each.replace(given, other), text);

/** Matches a command that starts with one of these, which `|` parts. */
const starts = (...programs: string[]): RegExp => new RegExp(`^(?:${programs.join('|')})(?=\\s|$)`);

const options = (withValue: string): string => String.raw`(?: (?:${withValue}) [^\s-]\S*| -\S+)*`;
const uvOptions = options('--(?:only-|no-)?group|--extra|--with|--from|--python|-p|--package|--project|--directory');

/** What only starts another program. */
export const launchers = new RegExp(
  `^(?:(?:${[
    String.raw`\w+=(?:"[^"]*"|'[^']*'|[^\s"'])*|dotenv(?: -[ec] \S+)* --|cross-env|env|time|exec|timeout \S+|xargs(?: -\S+)*`,
    `(?:npx|bunx|pnpx|npm exec|(?:pnpm|yarn) (?:exec|dlx))${options('-p|--package')}`,
    `(?:uv run|uvx|uv tool run)${uvOptions}`,
    '(?:poetry|pdm|pipenv|pipx|rye) run|bundle exec|go tool(?! cover)',
    String.raw`(?:\S*/)?(?:python[\d.]*|coverage run)${options('-[WX]|--source')} -I?m|(?:\S*/)?python[\d.]* -Im`,
    `(?:c8|nyc)(?! report| check-coverage)${options('-r|--reporter')}`,
  ].join('|')}) )*`,
);

export const kinds: [Kind, RegExp][] = [
  ['diff', /^git (?:diff(?:-index|-files)? .*--(?:exit-code|quiet)|status .*(?:--porcelain|-s\b))/],
  ['coverage', /^(?:coverage .*--fail-under|(?:c8|nyc) check-coverage)/],
  ['noise', /^\S+(?: \S+)? (?:--version|-version|--help|-V|version)$|^(?:node|npm|pnpm|yarn|rustc) -[vV]+$/],
  [
    'noise',
    starts(String.raw`echo|printf|set|true|:|exit|ls|pwd|cat|mkdir|rm|rimraf|del(?:-cli)?|chmod|sleep|test|\[`),
  ],
  [
    'noise',
    starts('env|printenv|which|command|date|df|tree|cd|tee|grep|e?awk|head|tail|wc|sort|tr|cut|find|diff|read'),
  ],
  [
    'noise',
    starts(String.raw`(?:source|\.) \S*activate|git (?:config|status|log|diff|rev-parse|ls-files)|go (?:env|list)`),
  ],
  [
    'noise',
    starts('(?:npm|pnpm|yarn|poetry|pip3?|uv) (?:config|cache|store|info|why|ls|list|freeze|env|pip list)|cargo clean'),
  ],
  [
    'noise',
    starts(
      '(?:coverage|c8|nyc) (?:report|xml|html|combine|erase|lcov|json)|go tool cover|uname|dirname|jq|tparse|cargo metadata',
    ),
  ],
  [
    'system',
    starts(
      String.raw`sudo|apt(?:-get)?|apk|yum|dnf|brew|choco|rustup|nvm|corepack|uv python|\S+ (?:i|install|add)(?: \S+)* (?:-f?g|--global)`,
    ),
  ],
  [
    'browser',
    starts('playwright|cypress|karma|wdio|testcafe|nightwatch|lhci|xvfb-run|start-server-and-test|wtr|web-test-runner'),
  ],
  ['browser', /^(?:vitest .*--browser(?![.\w]*=false)|ng (?:test|e2e)|wasm-pack test|test-storybook)/],
  [
    'benchmark',
    /^(?:cargo (?:bench|fuzz|codspeed)|vitest bench|go test .*-(?:bench|fuzz)\b|pytest .*--codspeed|hyperfine|asv)/,
  ],
  [
    'release',
    starts('(?:npm|pnpm|yarn|cargo|poetry|uv|hatch|flit|pdm|lerna|jsr|vsce)(?: -\\S+)* publish|twine|changeset'),
  ],
  [
    'release',
    starts('semantic-release|release-it|goreleaser|pkg-pr-new|codecov|coveralls|goveralls|git (?:push|commit|tag|add)'),
  ],
  [
    'release',
    starts(
      'docker (?:push|login)|vercel|netlify|wrangler (?:deploy|publish)|aws|gcloud|kubectl|scp|ssh|rsync|chromatic',
    ),
  ],
  [
    'release',
    starts(
      '(?:uv|poetry|hatch|pdm|flit) build|build|mkdocs gh-deploy|cargo package|(?:npm|pnpm|yarn) (?:pack|version)',
    ),
  ],
  ['service', starts('docker|docker-compose|podman|psql|mysql|redis-cli|redis-server|kind|minikube|wait-on')],
  ['history', starts('commitlint|git(?! grep)|danger|diff-cover|towncrier check|cz check')],
  [
    'network',
    starts(
      'curl|wget|gh|(?:npm|pnpm|yarn(?: npm)?) (?:audit|outdated)|cargo (?:audit|deny|outdated|semver-checks|update)',
    ),
  ],
  ['network', starts('govulncheck|pip-audit|safety|snyk|trivy|lychee|sonar-scanner|uv lock(?! --check)|zizmor')],
  ['other-toolchain', /^cargo (?:\+|miri|msrv|udeps|minimal-versions|.* -Z)/],
  ['other-os', /^(?:cross |cargo .*--target[ =])/],
  [
    'variant',
    /^(?:sed .*-i|(?:npm|pnpm|yarn|bun|poetry|uv|cargo) (?:add|remove)|(?:npm|pnpm) i(?:nstall)? (?:-[DE] |--(?:no-)?save\S* )*[\w@]|.*pip uninstall)/,
  ],
  [
    'setup',
    starts('(?:npm|pnpm|yarn|bun) (?:ci|clean-install|i|install)|yarn(?: --\\S+)*$|nci|ni|(?:bundle|composer) install'),
  ],
  [
    'setup',
    starts('(?:pip3?|pipx|poetry|pdm|pipenv|uv pip|uv tool) (?:install|sync)|uv (?:sync|venv)|venv|virtualenv'),
  ],
  ['setup', /^cp \S+[.-](?:example|sample|dist|template|test|ci)\b/],
  ['setup', starts('go (?:get|install|mod (?:download|verify))|cargo (?:fetch|b?install|generate-lockfile)')],
  [
    'test',
    starts(
      'vitest|jest|mocha|ava|tape?|uvu|borp|jasmine|(?:bun|deno|react-scripts|hatch|dotnet|mix|swift|rake|rails) test',
    ),
  ],
  [
    'test',
    starts(String.raw`(?:node|tsx)(?: \S+)* --test|pytest|py\.test|unittest|nose2|coverage run|\S+ \S*manage\.py test`),
  ],
  ['build', /^cargo test .*--no-run/],
  [
    'test',
    starts(
      'go test|gotestsum|ginkgo|cargo (?:test|nextest|llvm-cov|tarpaulin|insta test|hack test)|rspec|phpunit|pest|ctest',
    ),
  ],
  ['lint', /^(?:vue-)?tsc\b.*--noEmit/i],
  [
    'lint',
    starts(
      'eslint|oxlint|xo|standard|stylelint|biome (?:ci|check|lint)|(?:next|ng|deno) (?:lint|check)|tsd|tstyche|knip|publint',
    ),
  ],
  [
    'lint',
    starts(
      'attw|svelte-check|astro check|nux[it] typecheck|flow|markdownlint(?:-cli2?)?|cspell|depcruise|sherif|remark',
    ),
  ],
  [
    'lint',
    starts(
      'ruff|flake8|pylint|mypy|(?:based)?pyright|ty check|pyrefly|pyflakes|pycodestyle|pydocstyle|bandit|codespell',
    ),
  ],
  [
    'lint',
    starts(
      'poetry check|check-manifest|deptry|vulture|yamllint|shellcheck|actionlint|typos|hadolint|rubocop|standardrb|phpstan|psalm|phpcs',
    ),
  ],
  [
    'lint',
    starts('go vet|golangci-lint|staticcheck|revive|golint|errcheck|gosec|cargo (?:clippy|check|doc|machete|hack)'),
  ],
  [
    'build',
    starts(
      '(?:vue-)?tsc|tsgo|(?:vite|next|nux[it]|astro|ng|svelte-kit|prisma|vite-ssg|bun) (?:build|prepare|sync|generate)',
    ),
  ],
  [
    'build',
    starts(
      'tsup|tsdown|rollup|webpack|esbuild|[uo]n?build|babel|swc|ncc|go (?:build|generate)|cargo build|cmake|maturin',
    ),
  ],
];

/** For a script, target or file whose commands do not tell. */
export const kindsByName: [Kind, RegExp][] = [
  ['benchmark', /bench|fuzz|\bperf\b/i],
  ['browser', /browser(?!slist)|cypress|playwright|karma|storybook/i],
  ['release', /release|deploy|publish|upload/i],
  ['setup', /(?:\b|_)(?:install|setup|bootstrap|deps)$|^install(?:\b|_)/i],
  ['format', /^(?!.*(?:check|lint|test|verify|ci)).*\b(?:format|fmt|prettier)\b|\bfix\b/i],
  ['lint', /lint|type-?check|check[:_-]?types?|\b(?:types|typing|tsc|mypy|vet|clippy|format|fmt|prettier|style)\b/i],
  ['test', /(?:\b|_)(?:tests?|unit|spec|coverage)(?:\b|_)/i],
  ['build', /\b(?:build|compile|generate|codegen)\b/i],
];

/** Flags that mean something only on CI's machines, or that would keep a check from failing. */
export const droppedFlags: [command: RegExp, flags: RegExp][] = [
  [/^/, / \+stable\b| --target[ =]x86_64-unknown-linux-gnu| --shard[ =]\S+/g],
  [/^uvx? /, / --python[ =](?:\$\([^)]*\)|\S)+| -p 3\S*/g],
  [
    /\b(?:eslint|oxlint|xo|standard|stylelint|ruff|markdownlint\S*|golangci-lint) /,
    / --(?:fix|exit-non-zero-on-fix|show-fixes)(?= |$)/g,
  ],
  [/\bbiome (?:check|lint) /, / --(?:write|apply|fix|unsafe|staged)(?= |$)/g],
  [/\b(?:typos|codespell) /, / (?:--write-changes|-w)(?= |$)/g],
];
export const neverFails = / --(?:exit-zero|issues-exit-code[ =]0)\b/;

/** Variables that describe CI's machine, or only colour the output. */
export const droppedVariables =
  /^(?:CI|PATH|HOME|GOPATH|GOBIN|GOPROXY|GOTOOLCHAIN|TERM|HUSKY|SKIP|TOXENV|UV_PYTHON.*|UV_NO_PROGRESS|RUSTC_WRAPPER|RUST_BACKTRACE|CARGO_INCREMENTAL|(?:MAVEN|GRADLE)_OPTS|(?:GITHUB|GH|RUNNER|ACTIONS|GIT|GITLAB|CI|FF|DOCKER|RUSTUP|SCCACHE)_.*)$|COLOR|IMAGE|^TRANSFER_METER|CACHE|VERSION|TOKEN|PROXY|REGISTRY|INDEX|_HOME$|SKIP_\w*DOWNLOAD|^UV_SYSTEM|^\d|[a-z\W]/;

/** Variables that tools read. Any other that CI's own file reads is taken to be for that file alone. */
export const toolVariables = /^(?:RUST|CARGO_|C?GO[A-Z_]|NODE_|PYTHON[A-Z]|PYTEST|DJANGO|TZ$|LANG$)/;

interface Formatter {
  /** The start of the command. The flags below go after it. */
  head: RegExp;
  /** The flags that choose what it does, and those of them that make it fail. */
  modes: string;
  fails?: string;
  check: string;
  write?: string;
  /** Its `check` only lists files. */
  lists?: boolean;
}

export const formatters: Formatter[] = [
  {
    head: starts('prettier(?:@\\S+)?', 'oxfmt'),
    modes: '--write|-w',
    fails: '--check|-c|-l|--list-different',
    check: '--check',
    write: '--write',
  },
  {
    head: starts('ruff(?:@\\S+)? format', 'isort'),
    modes: '--diff|--exit-non-zero-on-\\S+',
    fails: '--check|--check-only|-c',
    check: '--check',
  },
  {
    head: starts('black', 'mdformat', 'deno fmt', 'mix format', 'taplo (?:fmt|format)'),
    modes: '--diff',
    fails: '--check',
    check: '--check',
  },
  { head: starts('cargo fmt', 'rustfmt'), modes: '--(?= --check$|$)', fails: '--check', check: '--check' },
  { head: starts('biome format'), modes: '--write|--fix', check: '', write: '--write' },
  { head: starts('gofmt', 'gofumpt', 'goimports', 'shfmt'), modes: '-[ldwe]+', check: '-l', write: '-w', lists: true },
  { head: starts('go mod tidy'), modes: '-v', fails: '-diff', check: '-diff' },
  { head: starts('golangci-lint fmt'), modes: '-d', fails: '--diff', check: '--diff' },
  { head: starts('dotnet format'), modes: '--check', fails: '--verify-no-changes', check: '--verify-no-changes' },
];

/** What stands in for a formatter that has no flag for checking, and for a tool that only colours another's output. */
export const standIns: [RegExp, string][] = [
  [/^go fmt(?: \S+)*/, 'gofmt -w .'],
  [/^richgo /, 'go '],
  [/\bdprint fmt\b/, 'dprint check'],
  [/\b(spotless\w*)Apply\b/, '$1Check'],
  [/\bspotless:apply\b/, 'spotless:check'],
  [/\bktlintFormat\b/, 'ktlintCheck'],
];

/** Checks whose rewriting command is another word. */
export const rewriters: [RegExp, string][] = [
  [/\bbiome (?:ci|check)\b.*/, 'biome check --write --linter-enabled=false'],
  [/\bdprint check\b/, 'dprint fmt'],
  [/(spotless\w*|spotless:)[cC]heck\b/, '$1Apply'],
  [/\b(spotless|spring-javaformat):(?:Apply|validate)\b/, '$1:apply'],
  [/\bfmt:check\b/, 'fmt:format'],
  [/\bktlintCheck\b/, 'ktlintFormat'],
  [/\bcheckFormat\b/, 'format'],
];

/** Flags that change what a command checks. Settings that lack one do not cover CI's step. */
export const tellingFlags =
  /(?<= )(?:--(?:all-features|no-default-features|all-targets|workspace|doctest-modules|strict|typecheck)|-race|(?:--features|-tags|--project|--config|--max-warnings|-[DP]|-p(?! no:))[ =]?\S+)(?= |$)/g;
export const tellingVariables = /\bRUST(?:DOC)?FLAGS=(?:'[^']*'|\S+)/g;

/** A tool that also does the work of these. */
export const alsoDoes: Record<string, string[]> = {
  'go test': ['go build'],
  'go vet': ['go build'],
  'cargo test': ['cargo build', 'cargo check', 'cargo nextest', 'cargo llvm-cov'],
  'cargo clippy': ['cargo check', 'cargo build'],
  'biome check': ['biome ci', 'biome lint', 'biome format'],
  'biome ci': ['biome check', 'biome lint', 'biome format'],
  'mvn test': ['mvn compile'],

  pytest: ['unittest'],
};

export interface Installed {
  install: string;
  /** The folder of its programs, with a slash. */
  bin: string;
}

/** Each tool gets a folder of its own under HOME, so that the project's dependencies stay as they are. */
export const registries = {
  pypi: (name: string, version = '', more: string[] = []): Installed => ({
    install: `python3 -m venv ${home(name)} && ${home(name)}/bin/pip install -q ${[version ? `${name}==${version}` : name, ...more].map(quoted).join(' ')}`,
    bin: `${home(name)}/bin/`,
  }),
  npm: (name: string, version = 'latest', more: string[] = []): Installed => ({
    install: `npm install --prefix ${home(name)} ${[`${name}@${version}`, ...more].map(quoted).join(' ')}`,
    bin: `${home(name)}/node_modules/.bin/`,
  }),
  go: (name: string, version = ''): Installed => ({
    install: `GOTOOLCHAIN=auto GOBIN=~/tools/go go install ${quoted(`${name}@${version ? `v${version}` : 'latest'}`)}`,
    bin: '~/tools/go/',
  }),
};

const home = (name: string): string => `~/tools/${name.replace(/\W+/g, '-').replace(/^-/, '')}`;

export function golangciLint(version = ''): Installed {
  const major = version.startsWith('1') ? '' : '/v2';
  return registries.go(`github.com/golangci/golangci-lint${major}/cmd/golangci-lint`, version);
}

/** Linters that can keep to what has changed since a commit, and the flag that names it. */
const sinceFlags: [RegExp, string][] = [[/\bgolangci-lint run\b(?!.* --new)/, '--new-from-rev=']];

export function onlyNewFindings(command: string, since: string): string | undefined {
  const [call, flag] = sinceFlags.find(([pattern]) => pattern.test(command)) ?? [];
  return call && command.replace(call, (found) => `${found} ${flag}${quoted(since)}`);
}

/** With `fix = true`, ruff mends what it finds and then passes. */
export async function ruffFixes(files: ProjectFiles, folder: string): Promise<boolean> {
  const paths = ['pyproject.toml', 'ruff.toml', '.ruff.toml'].flatMap((name) => [name, `${folder}/${name}`]);
  return (await Promise.all(paths.map(files.read))).some((text) => /^fix *= *true/m.test(text));
}

/** Version 2 refuses the settings of version 1, which do not name a version. */
export async function golangciLintFor(files: ProjectFiles): Promise<Installed> {
  const settings = files.paths.find((path) => /(?:^|\/)\.golangci\.(?:ya?ml|toml|json)$/.test(path));
  return golangciLint(settings && !/^ {0,2}"?version"? *[:=]/m.test(await files.read(settings)) ? '1' : '');
}

/** Commands that download their tool, which only `setup` can: the pattern, the install, and the command for afterwards. */
export const downloaders: [RegExp, string, string][] = [
  [
    new RegExp(`^uv run(?=${uvOptions} --(?:(?:only-)?group|extra|with|all-))(${uvOptions}) .*`),
    'uv run$1 true',
    'UV_OFFLINE=1 $&',
  ],
  [/^uv run(?! .*--no-sync) (.*)/, '', 'uv run --no-sync $1'],
  [new RegExp(`^((?:uvx|uv tool run)${uvOptions} \\S+).*`), '$1 --version', 'UV_OFFLINE=1 $&'],
  [
    /^(?:npx(?: -y| --yes)?|pnpm dlx|pnpx|yarn dlx) (@?[^\s@]+@\S+)(.*)/,
    'npm exec --yes --package $1 -- true',
    'npx --offline --yes $1$2',
  ],
  [
    /^go run (\S+\/([a-z][\w-]{2,})(?:\/v\d+)?@\S+)(.*)/,
    'GOTOOLCHAIN=auto GOBIN=~/tools/go go install $1',
    '~/tools/go/$2$3',
  ],
  [/^go mod tidy.*/, '(go mod tidy -diff >/dev/null || true)', '$&'],
];

/** What the name of a job, or of its file, tells. */
export const jobReasons: [LeftOutReason, RegExp][] = [
  ['benchmark', /bench|fuzz|codspeed/i],
  ['browser', /cypress|playwright|browser/i],
  ['network', /codeql/i],
  ['release', /release|deploy|publish|pages|preview/i],
];

/** Secrets that only speed a job up, or report on it. */
export const harmlessSecrets = /CODECOV|COVERALLS|TURBO|NX_|DEVELOCITY|GRADLE|SONAR|GITHUB|GH_/;
