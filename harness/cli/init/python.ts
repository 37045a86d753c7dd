import { parse } from 'smol-toml';
import { z } from 'zod';
import { shellWord } from '../../../workers/lib/shell.ts';
import type { ProjectFiles } from '../../project/project-files.ts';
import type { Commands, Prepared } from './project-kind.ts';

const table = z.record(z.string(), z.unknown()).default({});
const pyproject = z.object({
  project: z.object({ 'optional-dependencies': table }).optional(),
  'dependency-groups': table,
  tool: z.object({ poetry: z.object({ group: table, extras: table }).optional() }).optional(),
});

/** Names of a package's optional dependencies. */
interface Lists {
  extras: string[];
  groups: string[];
}

interface Package {
  declared: boolean;
  notes: string[];
  /** Those whose name and text pass. */
  lists(wanted: (name: string, text: string) => boolean): Lists;
}

async function pythonPackage(files: ProjectFiles): Promise<Package> {
  const read = await files
    .read('pyproject.toml')
    .then((text) => pyproject.parse(parse(text)))
    .catch(() => undefined);
  const poetry = read?.tool?.poetry;
  return {
    notes: read ? [] : ['The committed pyproject.toml is not valid, so its dependencies were not read.'],
    declared: read?.project !== undefined || files.has('setup.py'),
    lists(wanted) {
      const names = (lists: object): string[] =>
        Object.entries(lists).flatMap(([name, list]) => (wanted(name, JSON.stringify(list)) ? name : []));
      return {
        extras: names({ ...read?.project?.['optional-dependencies'], ...poetry?.extras }),
        groups: names({ ...read?.['dependency-groups'], ...poetry?.group }),
      };
    },
  };
}

const forTests = (name: string): boolean => /^(dev|tests?|testing)$/.test(name);
const flags = (flag: string, names: string[]): string => names.map((name) => ` ${flag} ${shellWord(name)}`).join('');

/** How one tool keeps a project's virtual environment. */
interface Environment {
  /** Makes a command find it. */
  enter(command: string): string;
  /** Takes the arguments of `pip install`. */
  pip: string;
  /** Installs these too, and removes nothing. */
  add(lists: Lists): string;
}

const uvValue = '(?:--(?:(?:only-|no-)?group|extra|with(?:-\\w+)?|python|package|resolution|directory|project)|-p)';
const runner = new RegExp(`\\b(?:uv|poetry|pdm|pipenv) run((?: ${uvValue} \\S+| -(?!m )\\S*)*) (-m )?`, 'g');
const pipInstall = /^(?:python[\d.]* -I?m |uv |poetry run )?pip3? install ([^&|;]*)$/;
const sync = /^(?:uv sync|uv run(?=.* true$)|poetry (?:install|sync)|pdm (?:install|sync))\b([^&|;]*)$/;
/** A tool that has an environment of its own. */
const apart = /(?:~\/tools|\.[tn]ox)\/|\buvx /;
/** They make environments, which is done here already. */
const installer = /^["']?(?:pip|uv|poetry|pdm|pipx|virtualenv|[tn]ox(?:-[\w-]+)?)(?![\w-])/;
/** Nothing is uploaded here, but CI may count on these to bring `coverage`. */
const uploader = /^(?:coveralls|codecov)$/;
/** Tools that have the name of their package. Any other name could be a stranger's. */
const tools =
  /^(?:ruff|black|isort|flake8|pylint|mypy|pyright|ty|codespell|bandit|pydocstyle|pycodestyle|pyflakes|yamllint|coverage|build|twine|pre-commit|pytest-(?:cov|xdist|timeout))$/;

/** CI's commands, whichever tool it uses, are put in terms of the one environment that `setup` makes. */
function inEnvironment(files: ProjectFiles, own: Package, { enter, pip, add }: Environment): Partial<Commands> {
  const adding = (lists: Lists): string[] => (lists.extras.length + lists.groups.length > 0 ? [add(lists)] : []);
  const askedBy = (options: string): string[] => {
    const all = own.lists(() => true);
    const named = (flag: string): string[] =>
      [...options.matchAll(new RegExp(` (?:${flag})[ =]("[^"]*"|\\S+)`, 'g'))].flatMap(
        ([, names = '']) => names.match(/[\w.-]+/g) ?? [],
      );
    const groups = named('--(?:only-)?group|--with|--only|-G');
    const packages = named('--with').filter((name) => !all.groups.includes(name));
    return [
      ...adding({
        extras: options.includes('--all-extras') ? all.extras : named('--extras?|-E'),
        groups: all.groups.filter((name) => groups.includes(name) || options.includes('--all-groups')),
      }),
      ...packages.map((name) => `${pip} ${name}`),
    ];
  };
  return {
    notes: own.notes,
    adaptCheck: (command): Prepared =>
      apart.test(command)
        ? { command, installs: [] }
        : {
            command: enter(
              command
                .replace(/^UV_OFFLINE=1 /, '')
                .replace(runner, (_all, _options, module) => (module ? 'python -m ' : '')),
            ),
            installs: [...command.matchAll(runner)].flatMap(([, options = '']) => askedBy(options)),
          },
    adaptInstall(command) {
      const [, options] = sync.exec(command) ?? [];
      if (options !== undefined) return askedBy(options);
      const words = pipInstall
        .exec(command)?.[1]
        ?.match(/(?:"[^"]*"|'[^']*'|\S)+/g)
        ?.filter((word) => !installer.test(word) && !/^(?:--(?:system|user|upgrade)|-U)$/.test(word));
      if (!words) return undefined;
      if (own.declared && /^(?:-e )?\.$/.test(words.join(' '))) return [];
      // An installed copy would hide a change from the tests.
      const editable = words.map((word, at) =>
        /^["']?\.(?:\[|["']?$)/.test(word) && !/^(?:-e|--editable)$/.test(words[at - 1] ?? '')
          ? `-e ${word}`
          : word.replace(uploader, 'coverage'),
      );
      return words.some((word) => !word.startsWith('-')) ? [`${pip} ${editable.join(' ')}`] : [];
    },
    async provide(name) {
      const wanted = name?.replaceAll('_', '-');
      const mention = wanted && new RegExp(`(?:^|")${wanted.replace(/[^\w]/g, '[-_.]')}(?![\\w-])`, 'im');
      const isWanted = (list: string, text: string): boolean =>
        mention ? mention.test(text) : /test|lint|typ|mypy|check|dev/.test(list);
      const installs = adding(own.lists(isWanted));
      for (const path of files.paths.filter((path) => /^(?:[\w-]+\/)?[\w-]*requirements[\w/-]*\.txt$/.test(path)))
        if (isWanted(path, await files.read(path))) installs.push(`${pip} -r ${shellWord(path)}`);
      return [...installs.slice(0, 2), ...(wanted && tools.test(wanted) ? [`${pip} ${wanted}`] : [])];
    },
  };
}

/** pytest runs unittest's tests too. `python -m` lets them import from the project's root. */
function withPytest(files: ProjectFiles, { enter }: Environment): Omit<Commands, 'setup'> {
  const suite = enter('python -m pytest');
  return {
    suite,
    otherSuites: ['tests', 'test'].flatMap((name) => (files.inFolder(name).paths.length > 0 ? `${suite} ${name}` : [])),
    test: `${suite} tests/test_slugify.py`,
    guessed: !files.paths.some((path) => /(?:^|\/)(?:test[^/]*|[^/]*_test|(?:tests?|testing)\/.*)\.py$/.test(path)),
  };
}

/** A wrapper reaches only one program, so anything longer gets the environment activated. */
const through =
  (wrapper: string, activate: string) =>
  (command: string): string =>
    /^\w+=|[&|;($\n]/.test(command) ? `. ${activate} && ${command}` : `${wrapper} ${command}`;

export async function uvCommands(files: ProjectFiles): Promise<Commands> {
  const own = await pythonPackage(files);
  const options = ({ extras, groups }: Lists): string => flags('--extra', extras) + flags('--group', groups);
  const environment: Environment = {
    enter: through('uv run --no-sync', '.venv/bin/activate'),
    pip: 'uv pip install',
    add: (lists) => `uv sync --frozen --inexact${options(lists)}`,
  };
  const setup = (how: string): string => `uv sync ${how} && uv pip install pytest`;
  return {
    setup: setup(`--locked${options(own.lists(forTests))}`),
    otherSetups: [setup(`--frozen${options(own.lists(forTests))}`), setup('--frozen')],
    ...withPytest(files, environment),
    ...inEnvironment(files, own, environment),
  };
}

export async function pipCommands(files: ProjectFiles): Promise<Commands> {
  const own = await pythonPackage(files);
  const pip = '~/venv/bin/pip install';
  const install = (before: string[], { extras, groups }: Lists, after = ''): string => {
    const project = own.declared ? [extras.length > 0 ? `-e ${shellWord(`.[${extras.join(',')}]`)}` : '-e .'] : [];
    // Older releases of pip have no --group.
    const newer = groups.length > 0 ? `${pip} 'pip>=25.1' && ` : '';
    return `${newer}${[pip, ...before, ...project].join(' ')}${flags('--group', groups)}${after}`;
  };
  // Activated, so that tests find the project's own commands.
  const environment: Environment = {
    enter: (command) => `. ~/venv/bin/activate && ${command}`,
    pip,
    add: (lists) => install([], lists),
  };
  const lists = ['', '-dev', '_dev', '-test', '_test', '-tests', '/test', '/tests']
    .map((kind) => `requirements${kind}.txt`)
    .flatMap((name) => (files.has(name) ? `-r ${name}` : []));
  const setup = (before: string[], wanted: (name: string) => boolean): string =>
    `python3 -m venv ~/venv && ${install(before, own.lists(wanted), ' pytest')}`;
  return {
    setup: setup(lists, forTests),
    otherSetups: [setup([], (name) => name.startsWith('test'))],
    ...withPytest(files, environment),
    ...inEnvironment(files, own, environment),
  };
}

export async function poetryCommands(files: ProjectFiles): Promise<Commands> {
  const own = await pythonPackage(files);
  const environment: Environment = {
    enter: through('poetry run', '"$(poetry env info --path)/bin/activate"'),
    pip: 'poetry run pip install',
    add: ({ extras, groups }) =>
      `poetry install --no-interaction${flags('--extras', extras)}${flags('--with', groups)}`,
  };
  const common = {
    setup: environment.add(own.lists(forTests)),
    ...withPytest(files, environment),
    ...inEnvironment(files, own, environment),
  };
  if (/\bpytest\b/.test(await files.read('pyproject.toml'))) return common;
  const suite = 'poetry run python -m unittest';
  // Discovery goes only into packages.
  const outside = files.paths.some((path) => path.startsWith('tests/')) && !files.has('tests/__init__.py');
  return { ...common, suite: outside ? `${suite} discover -s tests` : suite, test: `${suite} tests/test_slugify.py` };
}
