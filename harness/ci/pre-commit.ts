// A sandbox cannot clone a hook's repository, so a well-known hook is replaced by its tool, from a registry.
import type { ProjectFiles } from '../project/project-files.ts';
import { at, list, type Table, table, text, texts, yamlIn } from './config.ts';
import { overFiles } from './hook-files.ts';
import { quoted } from './shell.ts';
import type { Job, Role, Script } from './steps.ts';
import { golangciLint, type Installed, registries } from './tools.ts';

export const preCommitFile = '.pre-commit-config.yaml';

interface Hook {
  from: (version: string, more: string[]) => Installed;
  entry: string;
  /** Absent for a tool that finds its own files. */
  types?: string[];
  /** Those that the hook has unless the project gives some. */
  args?: string[];
  /** `format` for a tool that rewrites files, and fails if it did. */
  role?: Role;
}

const pypi = (name: string) => (version: string, more: string[]) => registries.pypi(name, version, more);
const npm = (name: string) => (version: string, more: string[]) => registries.npm(name, version, more);
const python = (name: string, entry = name): Hook => ({ from: pypi(name), entry, types: ['python', 'pyi'] });
const basic = (entry: string, type: string, role: Role): Hook => ({
  from: pypi('pre-commit-hooks'),
  entry,
  types: [type],
  role,
});

const knownHooks: Record<string, Hook> = {
  ruff: python('ruff', 'ruff check --force-exclude'),
  'ruff-check': python('ruff', 'ruff check --force-exclude'),
  'ruff-format': python('ruff', 'ruff format --force-exclude'),
  black: python('black'),
  'black-jupyter': python('black'),
  isort: python('isort', 'isort --filter-files'),
  flake8: { ...python('flake8'), types: ['python'] },
  bandit: python('bandit'),
  pydocstyle: python('pydocstyle'),
  mypy: { ...python('mypy'), args: ['--ignore-missing-imports', '--scripts-are-modules'] },
  pyupgrade: { ...python('pyupgrade'), types: ['python'], role: 'format' },
  codespell: { ...python('codespell'), types: ['text'] },
  typos: { ...python('typos', 'typos --force-exclude'), types: ['text'] },
  yamllint: { ...python('yamllint'), types: ['yaml'] },
  'trailing-whitespace': basic('trailing-whitespace-fixer', 'text', 'format'),
  'end-of-file-fixer': basic('end-of-file-fixer', 'text', 'format'),
  'check-yaml': basic('check-yaml', 'yaml', 'lint'),
  'check-toml': basic('check-toml', 'toml', 'lint'),
  'check-json': basic('check-json', 'json', 'lint'),
  'check-ast': basic('check-ast', 'python', 'lint'),
  'debug-statements': basic('debug-statement-hook', 'python', 'lint'),
  prettier: { from: npm('prettier'), entry: 'prettier --ignore-unknown', types: ['text'] },
  eslint: { from: npm('eslint'), entry: 'eslint', types: ['javascript'] },
  markdownlint: { from: npm('markdownlint-cli'), entry: 'markdownlint', types: ['markdown'] },
  'golangci-lint': { from: golangciLint, entry: 'golangci-lint run' },
  'golangci-lint-full': { from: golangciLint, entry: 'golangci-lint run' },
};

/** Hooks that only call the toolchain. */
const toolchainHooks: Record<string, string> = {
  'go-fmt': 'gofmt -l .',
  'go-vet': 'go vet ./...',
  'go-mod-tidy': 'go mod tidy',
  fmt: 'cargo fmt',
  clippy: 'cargo clippy -- -D warnings',
  'cargo-check': 'cargo check',
};

const endings: Record<string, string[]> = {
  python: ['py'],
  javascript: ['js', 'mjs', 'cjs'],
  markdown: ['md'],
  yaml: ['yaml', 'yml'],
  rust: ['rs'],
  shell: ['sh'],
  jupyter: ['ipynb'],
};

export async function preCommitHooks(files: ProjectFiles, manual = false): Promise<Job[]> {
  // `autoupdate --freeze` keeps the version in a comment.
  const config = yamlIn((await files.read(preCommitFile)).replace(/(?<=rev: )\S+ +# *(?:frozen: *)?(v?\d\S*)/g, '$1'));
  return list(config.repos).flatMap((repo) =>
    list(at(repo, 'hooks')).flatMap((hook) => {
      const stages = texts(at(hook, 'stages') ?? config.default_stages ?? 'commit');
      const runs = stages.some((stage) => /commit$|push$/.test(stage) || (manual && stage === 'manual'));
      const name = text(at(hook, 'id'));
      const script = { folder: '', shown: `pre-commit run ${name}`, ...scriptOf(table(hook), table(repo), config) };
      return runs ? { name, scripts: [script] } : [];
    }),
  );
}

function scriptOf(hook: Table, repo: Table, config: Table): Omit<Script, 'folder'> {
  const id = text(hook.id);
  const isLocal = repo.repo === 'local';
  const known = Object.hasOwn(knownHooks, id) && !isLocal ? knownHooks[id] : undefined;
  const version = /^v?(\d+\.[\w.-]+)$/.exec(text(repo.rev))?.[1];
  const tool = version ? known?.from(version, texts(hook.additional_dependencies)) : undefined;
  const onPath = isLocal ? /^(?:unsupported|system|script)/.test(text(hook.language)) : false;
  if (!tool && !onPath) {
    const command = text(at(toolchainHooks, id));
    return command && !isLocal ? { text: command } : { text: quoted(id), why: 'hook' };
  }
  const types = texts(hook.types_or ?? hook.types ?? known?.types ?? (isLocal ? 'file' : undefined));
  const ofType = types.filter((type) => type !== 'text' && type !== 'file');
  const over = overFiles({
    globs: ofType.flatMap((type) => texts(at(endings, type) ?? type)).map((ending) => `*.${ending}`),
    include: texts([config.files, hook.files]),
    exclude: texts([config.exclude, hook.exclude]),
    textOnly: types.includes('text'),
  });
  const takesFiles = types.length > 0 && !/^(?:false|no)$/i.test(text(hook.pass_filenames));
  return {
    text: [text(hook.entry) || known?.entry, ...texts(hook.args ?? known?.args).map(quoted)].join(' '),
    install: tool?.install,
    role: known?.role,
    wrap: (command) => (takesFiles ? over : String)(`${tool?.bin ?? ''}${command}`),
  };
}
