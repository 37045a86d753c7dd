import { posix } from 'node:path';
import { shellWord } from '../../../workers/lib/shell.ts';
import { commandsIn, type Scripts, scriptsIn, watcherIn, watchFlag } from '../../project/package-scripts.ts';
import type { Commands, ProjectFiles } from './project-kind.ts';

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
  /** Where what is installed is all in node_modules. */
  lockFile?: string;
}

const exampleFile = 'test/slugify.test.js';

/** A runner that takes files, after any variables and wrappers. */
const runnerCall =
  /^((?:\w+=\S* |cross-env )*)(?:(?:c8|nyc) (?:--\S+ )*)?(?:npx )?(vitest(?: run)?|jest|mocha|ava|tape?|bun test|react-scripts test|(?:node|tsx)(?= (?:.* )?--test(?: |$)))(?= |$)(.*)$/;
const takesValue =
  /^(?:-[rcRtu]|--(?:require|import|(?:experimental-)?loader|preload|config|(?:test-)?reporter|timeout|ui|project|env(?:ironment)?|file|extension|root|dir|maxWorkers))$/;
const builds = /\b(?:build|compile|tsc(?!.*--noEmit))\b/;

export async function javascriptCommands(files: ProjectFiles, manager: PackageManager): Promise<Commands> {
  const manifest = await files.read('package.json');
  const scripts = scriptsIn(manifest);
  const own = testsOf(scripts, manager);
  const fallback = manager.everyPackage ?? manager.runner ?? 'node --test';
  const inPackage = manager.everyPackage && !own?.hasRunner ? await testInPackage(files, manager) : undefined;
  return {
    setup: manager.install,
    suite: own?.suite ?? fallback,
    test: inPackage ?? own?.test ?? `${manager.runner ?? 'node --test'} ${exampleFile}`,
    notes: own?.notes,
    guessed: !own && !inPackage && !files.paths.some((path) => /(^tests?\/.*|[.-]test)\.[cm]?[jt]s$/.test(path)),
    cache: cacheFor(files, manifest, manager),
  };
}

type Tests = Pick<Commands, 'suite' | 'test' | 'notes'> & { hasRunner: boolean };

function testsOf(scripts: Scripts, manager: PackageManager): Tests | undefined {
  // `npm init` writes a script that only fails.
  if (!scripts.test || scripts.test.includes('no test specified')) return undefined;
  const watcher = watcherIn(scripts.test, scripts);
  const commands = commandsIn(scripts.test, scripts).map((command) => command.replace(watchFlag, ''));
  const once = ['test:ci', 'test:run', 'test:once'].find((name) => scripts[name] && !watcherIn(scripts[name], scripts));
  const spelledOut = commands.map((command) => direct(command, manager)).join(' && ');
  const suite = !watcher ? manager.test : once ? `${manager.run} ${once}` : spelledOut;
  const notes = watcher ? [`The test script never ends, because of \`${watcher}\`. So \`suite\` is: ${suite}`] : [];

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
  if (!watcher && commands.length === 1 && single === commands[0])
    return { suite, notes, hasRunner: true, test: viaScript };
  const needed = [...commands.slice(0, at).filter((command) => builds.test(command)), `${single} ${exampleFile}`];
  return { suite, notes, hasRunner: true, test: needed.map((command) => direct(command, manager)).join(' && ') };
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

function cacheFor(
  files: ProjectFiles,
  manifest: string,
  { lockFile, everyPackage }: PackageManager,
): Commands['cache'] {
  const readsMore = /"(?:(?:pre|post)?(?:install|prepare)|patchedDependencies)"\s*:|"(?:file|link):/.test(manifest);
  if (!lockFile || everyPackage || readsMore || files.has('binding.gyp') || files.has('.pnpmfile.cjs'))
    return undefined;
  const settings = ['.npmrc', '.yarnrc', 'bunfig.toml', 'pnpm-workspace.yaml'].filter(files.has);
  return { paths: ['node_modules'], key: [lockFile, 'package.json', ...settings] };
}
