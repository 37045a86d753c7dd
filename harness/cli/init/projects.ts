// The kinds of project that `init` knows. Only `setup` has a network, and only the workspace and HOME outlast it.
import { parse } from 'smol-toml';
import { z } from 'zod';
import { messageOf, Refusal } from '../../../workers/lib/errors.ts';

/** The files at the root of the branch. What is not committed does not reach a sandbox. */
export interface RootFiles {
  has(name: string): boolean;
  /** Empty for a file that is not there. */
  read(name: string): Promise<string>;
}

export interface Commands {
  setup?: string;
  suite: string;
  /** How a task would run one test. */
  test: string;
}

export interface ProjectKind {
  name: string;
  /** Any of these files tells it. */
  markerFiles: string[];
  /** What bubblewrap must find on this machine. */
  program: string;
  image: string;
  /** What the image lacks, as lines of a Dockerfile. */
  build?: string[];
  commands(tree: RootFiles): Commands | Promise<Commands>;
}

const node = { image: 'node:24', build: ['RUN corepack enable'] };
const python = { image: 'python:3.13' };

/** The first that fits is taken, so lock files come before what they lock. */
const kinds: ProjectKind[] = [
  {
    ...node,
    name: 'pnpm',
    markerFiles: ['pnpm-lock.yaml'],
    program: 'pnpm',
    commands: async (tree) => {
      // The file also holds the settings of a single package.
      const several = /^packages:/m.test(await tree.read('pnpm-workspace.yaml'));
      const workspaces = several ? { all: 'pnpm -r test', one: 'pnpm --filter PACKAGE test' } : undefined;
      return nodeCommands(tree, 'pnpm install --frozen-lockfile', 'pnpm test', workspaces);
    },
  },
  {
    ...node,
    name: 'Yarn',
    markerFiles: ['yarn.lock'],
    program: 'yarn',
    commands: async (tree) => {
      const classic = !(await tree.read('yarn.lock')).includes('__metadata:');
      return nodeCommands(tree, `yarn install ${classic ? '--frozen-lockfile' : '--immutable'}`, 'yarn test');
    },
  },
  {
    ...python,
    name: 'uv',
    markerFiles: ['uv.lock'],
    program: 'uv',
    build: ['RUN pip install uv'],
    commands: uvCommands,
  },
  {
    name: 'Cargo',
    markerFiles: ['Cargo.toml'],
    program: 'cargo',
    image: 'rust:1',
    build: ['# Crates must go under HOME to outlast `setup`.', 'ENV CARGO_HOME='],
    commands: (tree) => ({
      setup: tree.has('Cargo.lock') ? 'cargo fetch --locked' : 'cargo fetch',
      suite: 'cargo test --offline --workspace',
      test: 'cargo test --offline --test slugify',
    }),
  },
  {
    name: 'Go',
    markerFiles: ['go.mod'],
    program: 'go',
    image: 'golang:1',
    build: ['# Modules must go under HOME to outlast `setup`.', 'ENV GOPATH='],
    commands: () => ({ setup: 'go mod download', suite: 'go test ./...', test: 'go test ./slugify' }),
  },
  {
    name: 'npm',
    markerFiles: ['package.json'],
    program: 'npm',
    image: node.image,
    commands: async (tree) => {
      const locked = tree.has('package-lock.json') || tree.has('npm-shrinkwrap.json');
      const several = /"workspaces"\s*:/.test(await tree.read('package.json'));
      const workspaces = several
        ? { all: 'npm test --workspaces --if-present', one: 'npm test -w PACKAGE --' }
        : undefined;
      return nodeCommands(tree, locked ? 'npm ci' : 'npm install --no-package-lock', 'npm test', workspaces);
    },
  },
  {
    ...python,
    name: 'pip',
    markerFiles: ['pyproject.toml', 'setup.py', 'requirements.txt'],
    program: 'python3',
    commands: pipCommands,
  },
];

export function kindOf(tree: RootFiles): ProjectKind | undefined {
  return kinds.find(({ markerFiles }) => markerFiles.some((name) => tree.has(name)));
}

/** Its suite fails until the user writes one, so that nothing merges untested. */
export const unknownKind = {
  image: node.image,
  commands: { suite: 'echo "Set suite in nightjar.yaml." && false', test: './test-slugify.sh' },
};

/** How to test a monorepo's packages. A file passed to the root's script would be looked for in each of them. */
interface Workspaces {
  all: string;
  one: string;
}

async function nodeCommands(
  tree: RootFiles,
  setup: string,
  runScript: string,
  workspaces?: Workspaces,
): Promise<Commands> {
  const script = /"test"\s*:\s*"(.*)"/.exec(await tree.read('package.json'))?.[1];
  // `npm init` writes a script that only fails.
  const suite = script && !script.includes('no test specified') ? runScript : (workspaces?.all ?? 'node --test');
  const one = workspaces?.one ?? (suite === 'npm test' ? 'npm test --' : suite);
  return { setup, suite, test: `${one} test/slugify.test.js` };
}

const table = z.record(z.string(), z.unknown()).optional();
const pyproject = z.object({
  project: z.object({ 'optional-dependencies': table }).optional(),
  'dependency-groups': table,
});

async function pythonPackage(tree: RootFiles): Promise<{ declared: boolean; extras: string[]; groups: string[] }> {
  const { project, 'dependency-groups': groups } = await tree
    .read('pyproject.toml')
    .then((text) => pyproject.parse(parse(text)))
    .catch((error: unknown) => {
      throw new Refusal(`The committed pyproject.toml cannot be read. Mend it first.\n${messageOf(error)}`);
    });
  const forTests = (lists = {}): string[] => Object.keys(lists).filter((name) => /^(dev|tests?|testing)$/.test(name));
  return {
    declared: project !== undefined || tree.has('setup.py'),
    extras: forTests(project?.['optional-dependencies']),
    groups: forTests(groups).map((name) => `--group ${name}`),
  };
}

/** pytest runs unittest's tests too. `python -m` lets them import from the project's root. */
function withPytest(setup: string, enter: string): Commands {
  const suite = `${enter} python -m pytest`;
  return { setup, suite, test: `${suite} tests/test_slugify.py` };
}

async function uvCommands(tree: RootFiles): Promise<Commands> {
  const { extras, groups } = await pythonPackage(tree);
  const sync = ['uv sync --locked', ...extras.map((name) => `--extra ${name}`), ...groups].join(' ');
  return withPytest(`${sync} && uv pip install pytest`, 'uv run --no-sync');
}

async function pipCommands(tree: RootFiles): Promise<Commands> {
  const { declared, extras, groups } = await pythonPackage(tree);
  const lists = ['', '-dev', '_dev', '-test', '_test'].map((kind) => `requirements${kind}.txt`);
  const wanted = [
    ...lists.filter((name) => tree.has(name)).map((name) => `-r ${name}`),
    ...(declared ? [extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .'] : []),
    ...groups,
    'pytest',
  ];
  // Older releases of pip have no --group.
  const installs = [...(groups.length > 0 ? ["'pip>=25.1'"] : []), wanted.join(' ')];
  const setup = ['python3 -m venv ~/venv', ...installs.map((what) => `~/venv/bin/pip install ${what}`)].join(' && ');
  // Activated, so that tests find the project's own commands.
  return withPytest(setup, '. ~/venv/bin/activate &&');
}
