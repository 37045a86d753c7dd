import { parse } from 'smol-toml';
import { z } from 'zod';
import { messageOf, Refusal } from '../../../workers/lib/errors.ts';
import type { Commands, ProjectFiles } from './project-kind.ts';

const table = z.record(z.string(), z.unknown()).optional();
const pyproject = z.object({
  project: z.object({ 'optional-dependencies': table }).optional(),
  'dependency-groups': table,
});

async function pythonPackage(files: ProjectFiles): Promise<{ declared: boolean; extras: string[]; groups: string[] }> {
  const { project, 'dependency-groups': groups } = await files
    .read('pyproject.toml')
    .then((text) => pyproject.parse(parse(text)))
    .catch((error: unknown) => {
      throw new Refusal(`The committed pyproject.toml cannot be read. Fix it first.\n${messageOf(error)}`);
    });
  const forTests = (lists = {}): string[] => Object.keys(lists).filter((name) => /^(dev|tests?|testing)$/.test(name));
  return {
    declared: project !== undefined || files.has('setup.py'),
    extras: forTests(project?.['optional-dependencies']),
    groups: forTests(groups).map((name) => `--group ${name}`),
  };
}

/** pytest runs unittest's tests too. `python -m` lets them import from the project's root. */
function withPytest(setup: string, enter: string): Commands {
  const suite = `${enter} python -m pytest`;
  return { setup, suite, test: `${suite} tests/test_slugify.py` };
}

export async function uvCommands(files: ProjectFiles): Promise<Commands> {
  const { extras, groups } = await pythonPackage(files);
  const sync = ['uv sync --locked', ...extras.map((name) => `--extra ${name}`), ...groups].join(' ');
  return withPytest(`${sync} && uv pip install pytest`, 'uv run --no-sync');
}

export async function pipCommands(files: ProjectFiles): Promise<Commands> {
  const { declared, extras, groups } = await pythonPackage(files);
  const lists = ['', '-dev', '_dev', '-test', '_test'].map((kind) => `requirements${kind}.txt`);
  const wanted = [
    ...lists.filter((name) => files.has(name)).map((name) => `-r ${name}`),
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

export async function poetryCommands(files: ProjectFiles): Promise<Commands> {
  const { extras } = await pythonPackage(files);
  const text = await files.read('pyproject.toml');
  const groups = [...text.matchAll(/^\[tool\.poetry\.group\.(dev|tests?|testing)\]/gm)].map(
    ([, name]) => `--with ${name}`,
  );
  const setup = ['poetry install --no-interaction', ...extras.map((name) => `--extras ${name}`), ...groups].join(' ');
  if (/\bpytest\b/.test(text)) return withPytest(setup, 'poetry run');
  const suite = 'poetry run python -m unittest';
  // Discovery goes only into packages.
  const outside = files.paths.some((path) => path.startsWith('tests/')) && !files.has('tests/__init__.py');
  return { setup, suite: outside ? `${suite} discover -s tests` : suite, test: `${suite} tests/test_slugify.py` };
}
