// What the programs on PATH need of the host, without the credentials that lie beside them.
import { type Dirent, existsSync, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { isWithin, isWithinAny, realPaths } from '../lib/files.ts';
import type { BackendRequest } from './backend.ts';
import { type Downloaded, findDownloaded, placeDownloaded } from './downloads.ts';
import { hostVariables } from './environment.ts';
import { isCompiled } from './private-files.ts';
import { launchersFolder, launchersFor, placeLaunchers, projectNodeBin } from './project-node.ts';

/**
 * Folders of installed toolchains. One is shown when PATH leads into it or holds its `program`.
 * `variable` moves it on the host, and finds it again under a private HOME.
 * Where PATH holds only shims, `versions` are the files that change when the shims lead elsewhere.
 */
const toolchainStores: { folder?: string; variable?: string; program?: string; versions?: string[] }[] = [
  { folder: '.rustup', variable: 'RUSTUP_HOME', program: 'rustup', versions: ['settings.toml', 'toolchains'] },
  { folder: '.pyenv', variable: 'PYENV_ROOT', versions: ['version', 'versions'] },
  { folder: '.rbenv', variable: 'RBENV_ROOT', versions: ['version', 'versions'] },
  { folder: '.nodenv', variable: 'NODENV_ROOT', versions: ['version', 'versions'] },
  { folder: '.asdf', variable: 'ASDF_DATA_DIR', versions: ['installs'] },
  { folder: '.volta', variable: 'VOLTA_HOME', versions: ['tools/user'] },
  { folder: '.local/share/mise', variable: 'MISE_DATA_DIR', versions: ['installs'] },
  { folder: '.local/share/pipx/venvs' },
  { folder: '.local/pipx/venvs' },
  { folder: '.local/share/uv/tools' },
  { folder: '.local/share/uv/python', program: 'uv' },
  // It updates itself while sandboxes are open, and removes old versions.
  { folder: '.local/share/claude/versions' },
  { folder: '.sdkman/candidates' },
  ...['.cargo/bin', '.deno/bin', '.jenv', '.goenv', '.local/share/pnpm', '.claude/local'].map((folder) => ({ folder })),
  { folder: '/home/linuxbrew/.linuxbrew' },
  { variable: 'JAVA_HOME', program: 'java' },
  { variable: 'GOROOT', program: 'go' },
];

/** With these a shell chooses among the versions in a store. */
const versionChoice = /^((PY|RB|NOD|J|GO)ENV_VERSION|RUSTUP_TOOLCHAIN|(ASDF|MISE)_[A-Z]+_VERSION)$/;

/** Installations, known by a file beside or in their `bin`, and the parts of them that are needed. */
const installations = [
  { sign: 'bin/node', parts: ['lib', 'include'] },
  { sign: 'bin/python3', parts: ['lib', 'lib64', 'include', 'pyvenv.cfg', 'ssl'] },
  { sign: 'conda-meta', parts: ['lib', 'libexec', 'include', 'share', 'ssl'] },
  { sign: 'bin/ruby', parts: ['lib', 'include'] },
  { sign: 'bin/rustc', parts: ['lib', 'libexec'] },
  { sign: 'bin/go', parts: ['api', 'lib', 'misc', 'pkg/tool', 'pkg/include', 'src', 'go.env', 'VERSION'] },
  { sign: 'bin/java', parts: ['conf', 'include', 'jmods', 'jre', 'lib', 'release'] },
  { sign: 'bin/mvn', parts: ['boot', 'conf/logging', 'lib'] },
  { sign: 'bin/gradle', parts: ['lib'] },
  { sign: 'codex-package.json', parts: ['codex-package.json', 'codex-path', 'codex-resources'] },
];

/** A folder that an installer made, known by its path. */
const installedPath = /\/(node_modules|versions|releases|[^/]*\d\.\d[^/]*)\//;

/** The distribution's own: they are large, and their links stay inside the system's folders. */
const packaged = ['/usr/bin', '/usr/sbin', '/bin', '/sbin'];

export interface Link {
  path: string;
  text: string;
}

export interface Toolchains {
  /** Files and folders to show read-only. */
  paths: string[];
  /** What lies in those and is the user's own, such as a script in ~/bin. */
  hidden: string[];
  /** The symbolic links that lead from PATH to those. */
  links: Link[];
  /** Files, and folders of files, that decide which programs run. */
  deciding: string[];
  /** PATH, and the variables that lead to the stores. */
  env: { PATH: string } & Record<string, string>;
  downloaded: Downloaded[];
  /** Scripts by name, where PATH now leads to the project's Node. */
  launchers: Record<string, string>;
}

/** Puts into a new HOME what it needs of them, and gives the variables. `seenAs` is that HOME as commands see it. */
export function placeToolchains(
  { env, downloaded, launchers }: Toolchains,
  { home, beside }: BackendRequest,
  seenAs: string,
): Record<string, string> {
  if (!beside) {
    placeDownloaded(downloaded, home);
    placeLaunchers(launchers, home);
  }
  const first = Object.keys(launchers).length > 0 ? `${join(seenAs, launchersFolder)}:` : '';
  return { ...env, PATH: first + env.PATH };
}

/** `mounted` are the real paths that the user has chosen to show. `workspace` may name a version of Node. */
export function findToolchains(maskedPaths: string[], mounted: string[] = [], workspace?: string): Toolchains {
  const home = realPaths([homedir()])[0] ?? homedir();
  const masked = realPaths(maskedPaths).filter((folder) => !isWithin(home, folder));
  const holdsMore = [home, ...['.local/share', '.config'].map((name) => join(home, name)), '/tmp', '/run', '/var'];
  const mayShow = (path: string): boolean =>
    realPaths([path]).some((real) => !isWithinAny(real, masked) && !holdsMore.some((each) => isWithin(each, real)));

  const usual = (process.env.PATH ?? '/usr/bin:/bin').split(':').flatMap((entry) => {
    if (!isAbsolute(entry)) return entry;
    return isWithinAny(resolve(entry), masked) || !mayShow(entry) ? [] : realPaths([entry]);
  });
  const usualFolders = usual.filter(isAbsolute);
  const projectNode = workspace && projectNodeBin(workspace, usualFolders);
  const entries = projectNode && mayShow(projectNode) ? [projectNode, ...usual] : usual;
  const folders = [...new Set(entries.filter(isAbsolute))];
  const linksIn = (folder: string): string[] => entriesIn(folder, (entry) => entry.isSymbolicLink());
  const onPathLinks = folders.filter((folder) => !packaged.includes(folder)).flatMap(linksIn);
  const linked = realPaths(onPathLinks);
  const reached = [...new Set([...folders, ...linked.map(dirname)])];

  const env: Toolchains['env'] = {
    ...hostVariables((name) => versionChoice.test(name)),
    PATH: [...new Set(entries)].join(':'),
  };
  const deciding = [...folders];
  const stores = toolchainStores.flatMap(({ folder, variable, program, versions = [] }) => {
    const root = (variable && process.env[variable]) || (folder && resolve(homedir(), folder));
    if (!root || !mayShow(root)) return [];
    const onPath = program !== undefined && folders.some((each) => existsSync(join(each, program)));
    if (!onPath && !reached.some((each) => isWithinAny(each, realPaths([root])))) return [];
    if (variable) env[variable] = root;
    deciding.push(...versions.map((name) => join(root, name)));
    return root;
  });
  // In the home folder itself, `src` and `lib` are the user's own.
  const prefixes = reached.filter((each) => each.endsWith('/bin') && dirname(each) !== home).map(dirname);
  const parts = prefixes.flatMap((prefix) =>
    installations
      .filter(({ sign }) => existsSync(join(prefix, sign)))
      .flatMap((installation) => ['bin', ...installation.parts])
      .map((part) => join(prefix, part)),
  );
  // The user's own scripts go there too, whatever else was installed with that prefix.
  const installed = [...stores, ...parts.filter((part) => part !== join(home, '.local/bin'))];
  const whole = realPaths([...installed, ...mounted]);
  const isToolchain = (path: string): boolean =>
    !isWithin(path, home) || isWithinAny(path, whole) || installedPath.test(`${path.slice(home.length)}/`);
  const isProgram = (path: string): boolean => isToolchain(path) || isCompiled(path);

  const hidden = folders
    .filter((folder) => !isToolchain(folder))
    .flatMap((folder) => entriesIn(folder, (entry) => !entry.isSymbolicLink()))
    .filter((path) => !isProgram(path));
  // A program from npm needs the packages around it.
  const programs = linked.filter(isProgram).map((path) => /^.*?\/node_modules(?=\/)/.exec(path)?.[0] ?? path);
  const downloaded = findDownloaded().filter(({ source }) => mayShow(source));
  const sources = downloaded.map(({ source }) => source);
  const paths = [...new Set([...folders, ...installed, ...programs, ...sources])].filter(mayShow);
  const passed = new Map(onPathLinks.flatMap((path) => linksOnTheWay(path).slice(1)).map((link) => [link.path, link]));
  const links = [...passed.values()].filter(({ path }) => !isWithinAny(path, masked));
  const launchers = entries === usual ? {} : launchersFor(usualFolders, usualFolders.flatMap(linksIn));
  return { paths, hidden, links, deciding, env, downloaded, launchers };
}

/** Each link that the system follows to resolve `path`, in order. Like the system, it gives up after 40. */
function linksOnTheWay(path: string, left = 40): Link[] {
  const names = path.split('/');
  const at = names.findIndex((_, index) => isLink(names.slice(0, index + 1).join('/')));
  if (at < 0 || left === 0) return [];
  const link = names.slice(0, at + 1).join('/');
  const text = readlinkSync(link);
  return [{ path: link, text }, ...linksOnTheWay(resolve(dirname(link), text, ...names.slice(at + 1)), left - 1)];
}

function isLink(path: string): boolean {
  return existsSync(path) && lstatSync(path).isSymbolicLink();
}

function entriesIn(folder: string, isWanted: (entry: Dirent) => boolean): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(isWanted)
      .map(({ name }) => join(folder, name));
  } catch {
    // PATH may name a file, or a folder that the user cannot list.
    return [];
  }
}
