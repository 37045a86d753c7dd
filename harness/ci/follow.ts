// Programs that run commands from another file, and what those commands are.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { scriptsIn } from '../project/package-scripts.ts';
import type { ProjectFiles } from '../project/project-files.ts';
import { bounded, isGlob } from './config.ts';
import { managerOf } from './hooks.ts';
import { jvmBuild } from './jvm.ts';
import { lintStaged } from './lint-staged.ts';
import { preCommitHooks } from './pre-commit.ts';
import { nox, tox } from './python.ts';
import { recipes } from './recipes.ts';
import { folderAt, unquoted } from './shell.ts';
import type { Called, Caller, Script } from './steps.ts';

type Follower = (caller: Caller) => Promise<Called | undefined>;

const followers: [RegExp, Follower][] = [
  [/^(?:npm|pnpm|yarn|bun|nr)$/, packageScript],
  [/^(?:run-[sp]|npm-run-all2?|concurrently)$/, severalScripts],
  [/^(?:turbo|nx|lerna)$/, (caller) => inPackages(caller, caller.words.slice(1))],
  [/^(?:make|just)$/, recipes],
  [/^tox$/, tox],
  [/^nox$/, nox],
  [/^(?:mvnw?|gradlew?)$/, jvmBuild],
  [/^(?:pre[-_]commit|prek)$/, preCommit],
  [/^lint-staged$/, async ({ files, folder }) => ({ scripts: await lintStaged(files, folder), apart: true })],
  [/^/, scriptFile],
];

export function follow(caller: Caller): Promise<Called | undefined> | undefined {
  return followers.find(([pattern]) => pattern.test(posix.basename(caller.words[0] ?? '')))?.[1](caller);
}

const scriptsAt = async (files: ProjectFiles, folder: string) =>
  scriptsIn(bounded(await files.read(posix.join(folder, 'package.json'))));

const executors: Record<string, string> = {
  npm: 'npx',
  nr: 'npx',
  pnpm: 'pnpm exec',
  yarn: 'yarn run',
  bun: 'bun run',
};
const needsNoExecutor =
  /^(?:(?:node|bunx?|npm|npx|pnpm|yarn|(?:ba)?sh|make|cargo|go|python3?|uv|git|test)(?: |$)|[.~])/;
const ownCommands = /^(?:|i|install|ci|add|remove|publish|pack|audit|version|config|info|why|store|cache|npm)$/;
const sideFolder = /(?:^|\/)(?:fixtures?|__\w+|examples?|templates?|playgrounds?|tests?)\//;
const mostPackages = 60;
const folderFlag = /^(?:--prefix|-C|--dir|--cwd)$/;
const packageFlag = /^(?:--filter|-F|--workspace|workspace|--include|--exclude|--from)$/;
const everyPackage = /^(?:-r|--recursive|--workspaces|-ws|workspaces|recursive|--filter=.*|--workspace=.*)$/;

async function packageScript(caller: Caller): Promise<Called | undefined> {
  const [manager = '', ...rest] = caller.words;
  let { folder, files } = caller;
  let elsewhere = false;
  let run = manager === 'nr';
  while (/^(?:-|(?:run|run-script|workspaces?|foreach|recursive)$)/.test(rest[0] ?? '')) {
    const flag = rest.shift() ?? '';
    const picks = packageFlag.test(flag) || (flag === '-w' && manager === 'npm');
    const value = picks || folderFlag.test(flag) ? rest.shift() : undefined;
    if (value && !picks) folder = folderAt(folder, unquoted(value));
    elsewhere ||= picks || everyPackage.test(flag);
    run ||= flag.startsWith('run');
  }
  const [given = '', ...after] = rest;
  const name = given === 't' ? 'test' : unquoted(given);
  const isOwn = manager === 'npm' ? name !== 'test' : manager === 'bun' || ownCommands.test(name);
  if (isOwn && !run) return undefined;
  // npm keeps the flags before `--` for itself.
  const split = manager === 'npm' ? [...after, '--'].indexOf('--') : after[0] === '--' ? 0 : -1;
  if (elsewhere || after.slice(0, Math.max(split, 0)).some((word) => /^(?:-ws?$|--workspace)/.test(word)))
    return inPackages(caller, [name, ...(split < 0 ? ['--'] : []), ...after]);

  const all = await scriptsAt(files, folder);
  if (!Object.hasOwn(all, name)) {
    if (after.includes('--if-present')) return { scripts: [{ text: 'true', folder }] };
    // Yarn and pnpm run a dependency's program by its name.
    return manager === 'npm' ? undefined : { scripts: [{ text: rest.join(' '), folder, wrap: executor(manager) }] };
  }
  const texts = [all[`pre${name}`], [all[name], ...after.slice(split + 1)].join(' '), all[`post${name}`]];
  return { name, scripts: texts.flatMap((text) => (text ? { text, folder, wrap: executor(manager) } : [])) };
}

/** The scripts of these names in each package. Of a call that picks some packages only the name is known. */
async function inPackages({ words, folder, files }: Caller, given: string[]): Promise<Called> {
  const split = [...given, '--'].indexOf('--');
  const names = given.slice(0, split).map(unquoted);
  const name = names.filter((word) => !/^-|[/@]/.test(word)).join(' ');
  const manifests = files.paths.filter(
    (path) =>
      path.startsWith(folder) &&
      /^[^/]+(?:\/[^/]+){0,2}\/package\.json$/.test(path.slice((folder && folder.length + 1) || 0)) &&
      !sideFolder.test(path),
  );
  const picks = words.some((word) =>
    /^(?:--filter|-F|--workspace|workspace|-w|--include|--scope|--projects?)(?:=|$)/.test(word),
  );
  const scripts: Script[] = [];
  for (const path of picks || manifests.length > mostPackages ? [] : manifests) {
    const own = await scriptsAt(files, posix.dirname(path));
    for (const each of names.filter((word) => Object.hasOwn(own, word)))
      scripts.push({
        text: [managerOf(files), 'run', each, ...given.slice(split)]
          .join(' ')
          .replace(/ --$|(?<=^(?!npm).*) --(?= )/, ''),
        folder: posix.dirname(path),
      });
  }
  return { name, scripts };
}

function executor(manager: string): Script['wrap'] {
  return (command) => (needsNoExecutor.test(command) ? command : `${executors[manager] ?? 'npx'} ${command}`);
}

async function severalScripts({ words: [program, ...rest], folder, files }: Caller): Promise<Called> {
  const names = Object.keys(await scriptsAt(files, folder));
  const slashed = (name: string): string => name.replaceAll(':', '/');
  const texts = rest.map(unquoted).flatMap((word) => {
    const pattern = program === 'concurrently' ? /^(?:npm|pnpm|yarn|bun):(.+)/.exec(word)?.[1] : word;
    if (!pattern) return word.includes(' ') ? word : [];
    return names
      .filter((name) => (isGlob(pattern) ? picomatch.isMatch(slashed(name), slashed(pattern)) : name === pattern))
      .map((name) => `npm run ${name}`);
  });
  return { scripts: texts.map((text) => ({ text, folder, wrap: executor('npm') })) };
}

async function preCommit({ words, files }: Caller): Promise<Called | undefined> {
  if (words[1] !== 'run') return undefined;
  const hooks = await preCommitHooks(files, words.includes('manual'));
  const named = hooks.filter(({ name }) => words.includes(name));
  return { scripts: (named.length > 0 ? named : hooks).flatMap(({ scripts }) => scripts), apart: true };
}

async function scriptFile({ words, folder, files }: Caller): Promise<Called | undefined> {
  const [first = '', ...rest] = words.map(unquoted);
  const interpreted = /^(?:(?:ba)?sh|node|tsx|ts-node|python3?)$/.test(first);
  if (/sh$/.test(first) && rest[0] === '-c') return { scripts: [{ text: rest[1] ?? '', folder }] };
  const path = folderAt(folder, interpreted ? (rest.find((word) => !word.startsWith('-')) ?? '') : first);
  if (!files.has(path) || (!interpreted && !first.includes('/'))) return undefined;
  const text = /\.(?!(?:ba)?sh$)\w+$/.test(path) ? '' : bounded(await files.read(path));
  if (!path.endsWith('.sh') && !/^#!.*\b(?:ba)?sh\b/.test(text)) return { name: path, scripts: [] };
  // Most scripts that change folder go to the root, by way of their own path.
  const plain = text
    .replace(/^\s*cd .*(?:dirname|\$\{0%|show-toplevel).*$/gm, '')
    .replace(/ "?\$(?:[@*]|\{[@*][^}]*\})"?/g, '');
  return { name: posix.basename(path), scripts: [{ text: plain, folder }] };
}
