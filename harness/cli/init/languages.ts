import type { Language } from './project-kind.ts';

const anyOf = (names: string): RegExp => new RegExp(`(?<![\\w-])(?:${names.replaceAll(' ', '|')})(?![\\w.-])`);

export const languages = {
  javascript: {
    sources: /\.(?:[cm]?[jt]sx?|vue|svelte)$/,
    programs: anyOf('npm npx pnpm yarn bunx? node eslint prettier tsc biome vitest jest'),
    standsAlone: ['package-lock.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'],
  },
  python: {
    sources: /\.py$/,
    programs: anyOf('python3? pip3? uvx? poetry pytest tox nox ruff mypy pyright black isort flake8 pylint codespell'),
    standsAlone: ['uv.lock', 'poetry.lock'],
    buildsItself: true,
  },
  rust: { sources: /\.rs$/, programs: anyOf('cargo rustfmt'), standsAlone: ['Cargo.lock'], buildsItself: true },
  go: {
    sources: /\.go$/,
    programs: anyOf('go gofmt gofumpt goimports golangci-lint staticcheck gotestsum'),
    standsAlone: ['go.mod'],
    buildsItself: true,
  },
  java: {
    sources: /\.(?:java|kt|scala|groovy)$/,
    programs: anyOf('mvnw? gradlew?'),
    standsAlone: [],
    buildsItself: true,
  },
  ruby: { sources: /\.rb$/, programs: anyOf('bundle rake rails rspec rubocop'), standsAlone: ['Gemfile.lock'] },
  php: { sources: /\.php$/, programs: anyOf('composer php phpunit phpstan pest'), standsAlone: ['composer.lock'] },
  c: { sources: /\.(?:c|cc|cpp|cxx)$/, programs: anyOf('cmake ctest'), standsAlone: [] },
} satisfies Record<string, Language>;
