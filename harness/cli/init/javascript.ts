import { posix } from 'node:path';
import { shellWord } from '../../../workers/lib/shell.ts';
import { commandsIn, type Scripts, scriptsIn, watcherIn, watchFlag } from '../../project/package-scripts.ts';
import type { ProjectFiles } from '../../project/project-files.ts';
import type { Commands } from './project-kind.ts';

export interface PackageManager {
  install: string;
  /** Runs the script `test`. */
  test: string;
  /** Go before the name of a script, and before the program of a dependency. */
  run: string;
  exec: string;
  /** For a project with no test script. */
  runner?: string;
  /** Runs the test script of each package, in a monorepo. */
  everyPackage?: string;
}

const exampleFile = 'test/slugify.test.js';

/** A runner that takes files, after any variables and wrappers. */
const runnerCall =
  /^((?:\w+=\S* |cross-env )*)(?:(?:c8|nyc) (?:--\S+ )*)?(?:npx )?(vitest(?: run)?|jest|mocha|ava|tape?|bun test|react-scripts test|(?:node|tsx)(?= (?:.* )?--test(?: |$)))(?= |$)(.*)$/;
const takesValue =
  /^(?:-[rcRtu]|--(?:require|import|(?:experimental-)?loader|preload|config|(?:test-)?reporter|timeout|ui|project|env(?:ironment)?|file|extension|root|dir|maxWorkers))$/;
const builds = /\b(?:build|compile|tsc(?!.*--noEmit))\b/;
const installsAll = /^(?:npm (?:ci|install|i)|(?:pnpm|bun) (?:install|i)|yarn(?: install)?)(?: -(?!g\b|-global)\S+)*$/;
/** Parts of a test script that cannot run in a sandbox. */
const cannotRun: [RegExp, string][] = [
  [installsAll, 'installs, which is for `setup`'],
  [/\b(?:cypress (?:run|open)|playwright test|karma start|wdio|testcafe|start-server-and-test)\b/, 'needs a browser'],
];

export async function javascriptCommands(files: ProjectFiles, manager: PackageManager): Promise<Commands> {
  const manifest = await files.read('package.json');
  const scripts = scriptsIn(manifest);
  const own = testsOf(scripts, manager);
  const fallback = manager.everyPackage ?? manager.runner ?? 'node --test';
  const inPackage = manager.everyPackage && !own?.hasRunner ? await testInPackage(files, manager) : undefined;
  const named = ['test:unit', 'unit', 'test:ci', 'test:run', 'test:node', 'tests', 'vitest', 'jest', 'mocha']
    .filter((name) => scripts[name] && !watcherIn(scripts[name], scripts))
    .map((name) => `${manager.run} ${name}`);
  const [suite = fallback, ...otherSuites] = [...(own ? [own.suite] : []), ...named, ...(own?.otherSuites ?? [])];
  return {
    setup: manager.install,
    // A script that installs git hooks or fetches a browser may fail here.
    otherSetups: [
      `${manager.install} ${manager.install.includes('--immutable') ? '--mode=skip-build' : '--ignore-scripts'}`,
    ],
    suite,
    otherSuites,
    build: scripts.build && !watcherIn(scripts.build, scripts) ? `${manager.run} build` : undefined,
    format: ['format', 'fmt'].filter((name) => scripts[name]).map((name) => `${manager.run} ${name}`)[0],
    adaptCheck: (command) => ({
      command: own && /^\w+ (?:run )?test$/.test(command) && own.notes?.length ? own.suite : command,
      installs: [],
    }),
    adaptInstall: (command) => (installsAll.test(command) ? [] : undefined),
    test: inPackage ?? own?.test ?? `${manager.runner ?? 'node --test'} ${exampleFile}`,
    notes: own?.notes,
    guessed:
      !own &&
      named.length === 0 &&
      !inPackage &&
      !files.paths.some((path) => /(^tests?\/.*|[.-]test)\.[cm]?[jt]s$/.test(path)),
  };
}

type Tests = Pick<Commands, 'suite' | 'otherSuites' | 'test' | 'notes'> & { hasRunner: boolean };

function testsOf(scripts: Scripts, manager: PackageManager): Tests | undefined {
  // `npm init` writes a script that only fails.
  if (!scripts.test || scripts.test.includes('no test specified')) return undefined;
  const watcher = watcherIn(scripts.test, scripts);
  const all = commandsIn([scripts.pretest, scripts.test].filter(Boolean).join(' && '), scripts);
  const obstacles = all.flatMap((command) =>
    cannotRun.flatMap(([pattern, why]) => (pattern.test(command) ? { command, why } : [])),
  );
  const commands = all
    .filter((command) => !obstacles.some((obstacle) => obstacle.command === command))
    .map((command) => command.replace(watchFlag, ''));
  const once = ['test:ci', 'test:run', 'test:once'].find((name) => scripts[name] && !watcherIn(scripts[name], scripts));
  const spelledOut = commands.map((command) => direct(command, manager)).join(' && ');
  const notes = [
    ...(watcher ? [`The test script is not used as it is: it never ends, because of \`${watcher}\`.`] : []),
    ...obstacles.map(({ command, why }) => `The test script is not used as it is: \`${command}\` ${why}.`),
  ];
  const suite = watcher && once ? `${manager.run} ${once}` : notes.length > 0 && spelledOut ? spelledOut : manager.test;

  const at = commands.findIndex((command) => runnerCall.test(command));
  const [, variables = '', runner, rest = ''] = runnerCall.exec(commands[at] ?? '') ?? [];
  const viaScript = `${manager.test}${manager.test.startsWith('npm') ? ' --' : ''} ${exampleFile}`;
  if (!runner) return { suite, notes, hasRunner: false, test: commands.length > 1 ? `node ${exampleFile}` : viaScript };

  const words: string[] = rest.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const flags = words.filter((word, n) =>
    word.startsWith('-') ? !word.startsWith('--coverage') : takesValue.test(words[n - 1] ?? ''),
  );
  const single = [`${variables}${runner}`, ...flags].join(' ');
  // A file that is passed to the script goes to its last command, beside the files that the script names.
  if (notes.length === 0 && commands.length === 1 && single === commands[0])
    return { suite, notes, hasRunner: true, test: viaScript };
  const alone = (last: string): string =>
    [...commands.slice(0, at).filter((command) => builds.test(command)), last]
      .map((command) => direct(command, manager))
      .join(' && ');
  const otherSuites = commands.length > 1 ? [alone(commands[at] ?? '')] : [];
  return { suite, otherSuites, notes, hasRunner: true, test: alone(`${single} ${exampleFile}`) };
}

/** A script's command as it must be written outside the script, where node_modules/.bin is not on PATH. */
function direct(command: string, { exec }: PackageManager): string {
  const [, variables = '', call = ''] = /^((?:\w+=\S* )*)(.*)$/s.exec(command) ?? [];
  return /^(?:node|bunx?|npm|npx|pnpm|yarn|cd|rm|mkdir|cp|echo|sh)\s|^\./.test(call)
    ? command
    : `${variables}${exec} ${call}`;
}

/** A filter that matches no package passes, so this goes into the package's folder. */
async function testInPackage(files: ProjectFiles, manager: PackageManager): Promise<string | undefined> {
  for (const path of files.paths.filter((path) => path.endsWith('/package.json') && !/fixture|example/.test(path))) {
    const tests = testsOf(scriptsIn(await files.read(path)), manager);
    if (tests) return `cd ${shellWord(posix.dirname(path))} && ${tests.test}`;
  }
  return undefined;
}
