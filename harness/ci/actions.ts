// Actions that are not in the repository, as the commands that they amount to.
import type { LeftOutReason, Script } from './steps.ts';
import { firstFit, golangciLint, type Installed, registries } from './tools.ts';

type Action = (input: (name: string) => string, version: string | undefined) => Partial<Script>;

const installed = ({ install, bin }: Installed, text: string): Partial<Script> => ({
  text,
  install,
  wrap: (command) => bin + command,
});

const actions: [Action, RegExp][] = [
  [
    (input, version) => {
      const text = `golangci-lint run ${input('args')}`;
      return version ? installed(golangciLint(version), text) : { text };
    },
    /^golangci\/golangci-lint-action/,
  ],
  [
    () => installed(registries.go('honnef.co/go/tools/cmd/staticcheck'), 'staticcheck ./...'),
    /^dominikh\/staticcheck-action/,
  ],
  [
    (input) => ({ text: `pre-commit run ${input('extra_args')}` }),
    /^(?:pre-commit\/action|j178\/prek-action|tox-dev\/action-pre-commit)/,
  ],
  [
    (input, version) =>
      installed(registries.pypi('ruff', version), `ruff ${input('args') || 'check'} ${input('src') || '.'}`),
    /\/ruff-action/,
  ],
  [
    (input, version) =>
      installed(registries.pypi('black', version), `black ${input('options') || '--check'} ${input('src') || '.'}`),
    /^psf\/black/,
  ],
  [() => installed(registries.pypi('codespell'), 'codespell'), /^codespell-project\/actions-codespell/],
  [(input) => installed(registries.pypi('typos'), `typos ${input('files')}`), /^crate-ci\/typos/],
  [
    (input) => ({
      text: `cargo ${input('command')} ${input('args')}`,
      why: input('use-cross') === 'true' ? 'other-os' : undefined,
    }),
    /^(?:actions-rs\/cargo|clechasseur\/rs-cargo)/,
  ],
  [(input) => ({ text: `cargo clippy ${input('args')}` }), /\/(?:rs-)?clippy-(?:check|action)/],
  [() => ({ text: 'cargo fmt --all --check' }), /^actions-rust-lang\/rustfmt/],
  [
    (input) => ({ text: input('arguments') && `./gradlew ${input('arguments')}` }),
    /\/gradle-(?:build|command)-action|^gradle\/actions\/setup/,
  ],
  [(input) => ({ text: input('command') || input('run') }), /\/retry(?:-action)?@/],
  [(input) => ({ text: input('run'), why: 'browser' }), /xvfb/],
];

const reasons: [LeftOutReason | 'noise', RegExp][] = [
  ['browser', /cypress|playwright|lighthouse|chromatic|browser-actions/],
  ['noise', /^actions\/(?:checkout|cache|(?:up|down)load-artifact)|setup|install|toolchain|cache|harden-runner/],
  [
    'noise',
    /paths-filter|changed-files|alls-green|skip-duplicate|cancel|wrapper-validation|report|summary|comment|mise-action/,
  ],
  ['benchmark', /bench|codspeed|fuzz/],
  [
    'release',
    /release|publish|deploy|pages|upload|codecov|coveralls|goveralls|changesets|autofix|login|attest|commit-action/,
  ],
  ['service', /^docker|redis|postgres|mysql|mongo/],
  [
    'network',
    /codeql|scorecard|dependency-|audit|deny|vuln|snyk|trivy|sonar|lychee|semver-checks|zizmor|github-script/,
  ],
  ['history', /commitlint|pull-request|labeler|changelog|size/],
];

export function actionScript(uses: string, input: (name: string) => string): Partial<Script> {
  const name = uses.toLowerCase().replace(/^https:\/\/[^/]+\//, '');
  const action = firstFit(actions, name);
  if (action) return action(input, /^v?(\d[\d.]*)$/.exec(input('version'))?.[1]);
  const why = firstFit(reasons, name) ?? 'unknown';
  return why === 'noise' ? { text: '' } : { text: 'action', why };
}
